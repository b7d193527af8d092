// A running ZooKeeper Cluster as plain data, for the pure parts of the OpsRequest controller.
import { resolveCluster } from '../../src/controllers/cluster/resolve.ts';
import { catalogueOf } from '../../src/controllers/definitions/catalogue.ts';
import { withEdits } from '../../src/controllers/operations/edits.ts';
import { nextStep } from '../../src/controllers/operations/machine.ts';
import { statusWith } from '../../src/controllers/operations/status.ts';
import { renderCluster } from '../../src/controllers/render.ts';

const catalogue = catalogueOf([]);
const ROLES = ['leader', 'follower', 'follower'];

export function worldOf(fields = {}) {
  const volumeClaimTemplates = [{ name: 'data', spec: { resources: { requests: { storage: '2Gi' } } } }];
  const entry = { name: 'zk', componentDef: 'zookeeper', serviceVersion: '3.9.4', replicas: 3, volumeClaimTemplates };
  const world = {
    now: Date.parse('2030-01-01T00:00:00Z'),
    cluster: {
      apiVersion: 'apps.kubeblocks.io/v1',
      kind: 'Cluster',
      metadata: { name: 'db', namespace: 'demo', uid: 'db', generation: 1 },
      spec: { terminationPolicy: 'Delete', componentSpecs: [{ ...entry, ...fields }] },
    },
    requests: [],
    spec: () => world.cluster.spec.componentSpecs[0],

    /** Stands in for the other controllers: they have seen the spec, and every member is as `memberOf` says. */
    report(phase = 'Running', memberOf = () => ({}), message?) {
      const { generation } = world.cluster.metadata;
      const objects = renderCluster(resolveCluster(world.cluster, catalogue).value, 'cluster.local');
      const all = (kind) =>
        objects
          .filter((object) => object.kind === kind)
          .map((object) => ({ ...object, metadata: { ...object.metadata, uid: object.metadata.name, generation } }));
      const [component] = all('Component');
      Object.assign(world, { pods: all('Pod'), claims: all('PersistentVolumeClaim') });
      world.overrides ??= all('ComponentParameter')[0];
      const members = world.pods.map(({ metadata: { name } }, index) => ({
        name,
        role: ROLES[index] ?? 'observer',
        serving: true,
        upToDate: true,
        ...memberOf(index),
      }));
      const annotations = {
        ...world.component?.metadata.annotations,
        'keelson.dev/cluster-generation': `${generation}`,
      };
      const conditions = [{ type: 'Available', status: 'True' }];
      world.component = {
        ...component,
        metadata: { ...component.metadata, annotations },
        status: { observedGeneration: generation, phase, members, message, conditions },
      };
      const summary = { phase, observedGeneration: generation, upToDate: members.every(({ upToDate }) => upToDate) };
      world.cluster.status = { observedGeneration: generation, phase, components: { zk: summary } };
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
      const { cluster, component, now, requests: siblings } = world;
      const requestNamed = (name) => siblings.find(({ metadata }) => metadata.name === name);
      const scene = {
        request,
        cluster,
        catalogue,
        now,
        components: [component],
        podsOf: () => world.pods,
        claimsOf: () => world.claims,
        overridesOf: () => world.overrides,
        serviceNamed: () => undefined,
      };
      const step = nextStep({ request, siblings, requestNamed }, scene, now);
      for (const { object, edits } of step.writes ?? []) {
        const edited = structuredClone(withEdits(object, edits));
        if (object.kind !== 'Component') edited.metadata.generation++;
        world[{ Cluster: 'cluster', Component: 'component', ComponentParameter: 'overrides' }[object.kind]] = edited;
      }
      // Through JSON, as a restarted operator would read it.
      if (step.status) request.status = JSON.parse(JSON.stringify(statusWith(request, step.status)));
      return step;
    },

    /** Takes steps until there is none left to take. */
    settle(seconds = 0) {
      world.now += seconds * 1000;
      const state = () => JSON.stringify([world.requests, world.cluster, world.component, world.overrides]);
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
