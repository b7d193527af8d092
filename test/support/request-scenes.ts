// A running Cluster as plain data, for the pure parts of the OpsRequest controller.
import { LABEL } from '../../src/api/labels.ts';
import { resolveCluster } from '../../src/controllers/cluster/resolve.ts';
import { catalogueOf } from '../../src/controllers/definitions/catalogue.ts';
import { withEdits } from '../../src/controllers/operations/edits.ts';
import { nextStep } from '../../src/controllers/operations/machine.ts';
import { dependenciesOf } from '../../src/controllers/operations/queue.ts';
import { statusWith } from '../../src/controllers/operations/status.ts';
import { renderCluster } from '../../src/controllers/render.ts';

const catalogue = catalogueOf([
  {
    apiVersion: 'apps.kubeblocks.io/v1',
    kind: 'ComponentDefinition',
    metadata: { name: 'plain' },
    spec: {
      runtime: { containers: [{ name: 'main', image: 'plain', volumeMounts: [{ name: 'data', mountPath: '/data' }] }] },
    },
  },
]);
export const volumeClaimTemplates = [{ name: 'data', spec: { resources: { requests: { storage: '2Gi' } } } }];

/** A ZooKeeper ensemble. */
export function worldOf(fields = {}) {
  const entry = { name: 'zk', componentDef: 'zookeeper', serviceVersion: '3.9.4', replicas: 3, volumeClaimTemplates };
  return worldWith(
    { componentSpecs: [{ ...entry, ...fields }] },
    (index) => ['leader', 'follower', 'follower'][index] ?? 'observer',
  );
}

/** Members that have no roles, and know nothing of each other. */
export function plainWorld() {
  return worldWith(
    { componentSpecs: [{ name: 'zk', componentDef: 'plain', replicas: 3, volumeClaimTemplates }] },
    () => undefined,
  );
}

/** Three shards of two members. The sharding has the name that `requestTo` uses. */
export function shardedWorld(fields = {}) {
  const template = { serviceVersion: '8.4.0', replicas: 2, volumeClaimTemplates };
  const shardings = [{ name: 'zk', shardingDef: 'redis-cluster', shards: 3, template, ...fields }];
  return worldWith({ shardings }, (index) => (index === 0 ? 'primary' : 'secondary'));
}

function worldWith(clusterSpec, roleOf) {
  const partOf = (objects, { metadata }) =>
    objects.filter((object) => `db-${object.metadata.labels[LABEL.component]}` === metadata.name);
  const world = {
    now: Date.parse('2030-01-01T00:00:00Z'),
    cluster: {
      apiVersion: 'apps.kubeblocks.io/v1',
      kind: 'Cluster',
      metadata: { name: 'db', namespace: 'demo', uid: 'db', generation: 1 },
      spec: { terminationPolicy: 'Delete', ...clusterSpec },
    },
    requests: [],
    backups: [],
    policies: [],
    get component() {
      return world.components[0];
    },
    get overrides() {
      return world.allOverrides[0];
    },
    spec: () => world.cluster.spec.componentSpecs[0],

    /** Stands in for the other controllers: they have seen the spec, and every member is as `memberOf` says. */
    report(phase = 'Running', memberOf = () => ({}), message?) {
      const { generation } = world.cluster.metadata;
      const objects = renderCluster(resolveCluster(world.cluster, catalogue).value, 'cluster.local');
      const all = (kind) =>
        objects
          .filter((object) => object.kind === kind)
          .map((object) => ({ ...object, metadata: { ...object.metadata, uid: object.metadata.name, generation } }));
      Object.assign(world, { pods: all('Pod'), claims: all('PersistentVolumeClaim') });
      world.allOverrides ??= all('ComponentParameter');
      world.components = all('Component').map((component, place) => {
        const members = partOf(world.pods, component).map(({ metadata: { name } }, index) => ({
          name,
          role: roleOf(index),
          serving: true,
          upToDate: true,
          ...memberOf(index, place),
        }));
        const annotations = {
          ...world.components?.[place]?.metadata.annotations,
          'keelson.dev/cluster-generation': `${generation}`,
        };
        const conditions = [{ type: 'Available', status: 'True' }];
        return {
          ...component,
          metadata: { ...component.metadata, annotations },
          status: { observedGeneration: generation, phase, members, message, conditions },
        };
      });
      const upToDate = world.components.every(({ status }) => status.members.every((member) => member.upToDate));
      const summaries = { zk: { phase, observedGeneration: generation, upToDate } };
      world.cluster.status = {
        observedGeneration: generation,
        phase,
        [clusterSpec.shardings ? 'shardings' : 'components']: summaries,
      };
      return world;
    },

    add(spec, metadata = {}) {
      const name = `r${world.requests.length}`;
      const request = {
        apiVersion: 'operations.kubeblocks.io/v1alpha1',
        kind: 'OpsRequest',
        metadata: {
          name,
          uid: name,
          resourceVersion: `${world.requests.length}`,
          creationTimestamp: new Date(world.now).toISOString(),
          ownerReferences: [{ uid: 'db' }],
          ...metadata,
        },
        spec: { clusterName: 'db', ...spec },
      };
      world.requests.push(request);
      return request;
    },

    /** Takes one step of a request, and returns it. */
    step(request) {
      const { cluster, components, now, requests: siblings } = world;
      const requestNamed = (name) => siblings.find(({ metadata }) => metadata.name === name);
      const scene = {
        request,
        cluster,
        catalogue,
        now,
        components,
        podsOf: (component) => partOf(world.pods, component),
        claimsOf: (component) => partOf(world.claims, component),
        overridesOf: (component) => partOf(world.allOverrides, component)[0],
        serviceNamed: () => undefined,
        backupNamed: (name) => world.backups.find(({ metadata }) => metadata.name === name),
        backupPolicies: () => world.policies,
      };
      const dependents = siblings.filter((other) => dependenciesOf(other).includes(request.metadata.name));
      const step = nextStep({ request, siblings, dependents, requestNamed }, scene, now);
      for (const { object, edits } of step.writes ?? []) {
        const edited = structuredClone(withEdits(object, edits));
        if (object.kind !== 'Component') edited.metadata.generation++;
        Object.assign(object, edited);
      }
      // Through JSON, as a restarted operator would read it.
      if (step.status) request.status = JSON.parse(JSON.stringify(statusWith(request, step.status)));
      return step;
    },

    /** Takes steps until there is none left to take. */
    settle(seconds = 0) {
      world.now += seconds * 1000;
      const state = () => JSON.stringify([world.requests, world.cluster, world.components, world.allOverrides]);
      for (let before; before !== state(); world.requests.forEach((request) => world.step(request))) before = state();
    },

    run(spec, metadata?) {
      const request = world.add(spec, metadata);
      world.settle();
      return request;
    },
  };
  return world.report();
}

const componentName = 'zk';
export const requestTo = {
  restart: (fields?) => ({ type: 'Restart', restart: [{ componentName }], ...fields }),
  scale: (entry, fields?) => ({
    type: 'HorizontalScaling',
    horizontalScaling: [{ componentName, ...entry }],
    ...fields,
  }),
  resize: (entry, fields?) => ({ type: 'VerticalScaling', verticalScaling: [{ componentName, ...entry }], ...fields }),
  upgrade: (entry) => ({ type: 'Upgrade', upgrade: { components: [{ componentName, ...entry }] } }),
  switchOver: (entry) => ({ type: 'Switchover', switchover: [{ componentName, instanceName: 'db-zk-0', ...entry }] }),
  reconfigure: (...parameters) => ({ type: 'Reconfiguring', reconfigures: [{ componentName, parameters }] }),
  rebuild: (entry) => ({ type: 'RebuildInstance', rebuildFrom: [{ componentName, ...entry }] }),
  expose: (service) => ({ type: 'Expose', expose: [{ componentName, switch: 'Enable', services: [service] }] }),
  expand: (name, storage) => ({
    type: 'VolumeExpansion',
    volumeExpansion: [{ componentName, volumeClaimTemplates: [{ name, storage }] }],
  }),
};

export const addTwo = (fields?) => requestTo.scale({ scaleOut: { replicaChanges: 2 } }, fields);
export const moreCpu = (fields?) => requestTo.resize({ limits: { cpu: 2 } }, fields);
export const phasesOf = (world) => world.requests.map(({ status }) => status.phase);
export const crashing = (world, ordinal, fields = {}) =>
  world.report('Failed', (index) => (index === ordinal ? { serving: false, ...fields } : { upToDate: false }), {
    [`Pod/db-zk-${ordinal}`]: 'exited with code 1: no such option',
  });
