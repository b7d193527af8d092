import { describe, expect, test } from 'vitest';
import { catalogueOf } from '../definitions/catalogue.ts';
import { renderCluster } from '../render.ts';
import { resolveCluster } from './resolve.ts';

const claim = (name, storage = '1Gi', storageClassName = '') => ({
  name,
  spec: { storageClassName, resources: { requests: { storage } } },
});
const clusterOf = (component = {}, spec = {}, name = 'db') => ({
  apiVersion: 'apps.kubeblocks.io/v1',
  kind: 'Cluster',
  metadata: { name, namespace: 'demo' },
  spec: {
    terminationPolicy: 'Delete',
    componentSpecs: [
      { name: 'zk', componentDef: 'zookeeper', replicas: 3, volumeClaimTemplates: [claim('data')], ...component },
    ],
    ...spec,
  },
});
const builtIn = catalogueOf([]);
const render = (cluster, kind) =>
  renderCluster(resolveCluster(cluster, builtIn).value, 'cluster.local').filter((object) => object.kind === kind);
const names = (cluster, kind) => render(cluster, kind).map(({ metadata }) => metadata.name);

describe('an invalid Cluster names its field', () => {
  test.each([
    [{ serviceVersion: '3.9' }, 'serviceVersion: "3.9" is not offered; choose 3.8.4, 3.8.6, 3.9.2, 3.9.4 or 3.9.5'],
    [{ componentDef: 'zookeper' }, 'componentDef: no ComponentDefinition matches "zookeper"'],
    [{ replicas: 0 }, 'replicas: 0 is outside the 1 to 99'],
    [{ replicas: 1e6 }, 'replicas: Too big'],
    [{ volumeClaimTemplates: [claim('date')] }, 'volumeClaimTemplates: the definition mounts no volume "date"'],
    [{ resources: { limits: { memory: '1GB' } } }, 'resources.limits.memory: write a quantity'],
    [
      { resources: { requests: { cpu: 2 }, limits: { cpu: '500m' } } },
      'resources.requests.cpu: 2 is more than the limit of 500m',
    ],
    [{ labels: { team: 'data platform' } }, 'labels.team: a label holds at most 63'],
    [{ annotations: { 'a b': '' } }, 'annotations.a b: is not a valid key'],
    [{ configs: [{ name: 'zookeeper-config', variables: { voters: '0x5' } }] }, 'configs: voters'],
    [{ network: { hostNetwork: true } }, 'network.hostNetwork: not supported'],
    [{ instances: [{ name: 'big', replicas: 4 }] }, 'instances: the templates ask for 4 replicas'],
    [{ offlineInstances: ['zk-1'] }, 'offlineInstances[0]: "zk-1" is not the name of a pod'],
    [{ systemAccounts: [{ name: 'admin', disabled: true }] }, 'systemAccounts[0].disabled: the engine needs "admin"'],
    [{ configs: [{ name: 'zookeeper-config', variables: { syncLimit: 'abc' } }] }, 'configs: syncLimit'],
    [{ configs: [{ name: 'zookeeper-config', variables: { skipACL: 'yes' } }] }, 'configs: skipACL'],
  ])('%j', (component, problem) => {
    expect(resolveCluster(clusterOf(component), builtIn).problems[0]).toContain(`spec.componentSpecs[0].${problem}`);
  });

  test.each([
    ['name', { name: '$(id)' }],
    ['instances[0].name', { instances: [{ name: '$(id)' }] }],
    ['systemAccounts[0].name', { componentDef: 'valkey-9', systemAccounts: [{ name: '$(id)' }] }],
    ['volumeClaimTemplates', { volumeClaimTemplates: [claim('$(id)')] }],
    ['offlineInstances[0]', { offlineInstances: ['$(id)'] }],
    ['serviceVersion', { serviceVersion: '$(id)' }],
  ])('a command in %s is refused, and so reaches no script', (field, component) => {
    expect(resolveCluster(clusterOf(component), builtIn).problems[0]).toContain(`spec.componentSpecs[0].${field}`);
  });

  test('two components cannot name the same pod', () => {
    const componentSpecs = [
      { name: 'a', componentDef: 'zookeeper', instances: [{ name: 'big' }] },
      { name: 'a-big', componentDef: 'zookeeper' },
    ];
    expect(resolveCluster(clusterOf({}, { componentSpecs }), builtIn).problems[0]).toContain('a pod named db-a-big-0');
  });

  test('a definition whose pod spec has the wrong shape is unavailable', () => {
    const spec = { runtime: { containers: [{ name: 'main', ports: { http: 80 } }] } };
    const catalogue = catalogueOf([{ apiVersion: '', kind: 'ComponentDefinition', metadata: { name: 'odd' }, spec }]);
    expect(resolveCluster(clusterOf({ componentDef: 'odd' }), catalogue).problems[0]).toContain(
      'unavailable: spec.runtime.containers[0].ports',
    );
  });

  test('a name that would be too long for a Service is refused', () => {
    expect(resolveCluster(clusterOf({}, {}, 'x'.repeat(55)), builtIn).problems[0]).toContain('longer than 63');
  });
});

describe('what a Cluster is made of', () => {
  test("objects have KubeBlocks' names", () => {
    expect(names(clusterOf(), 'Service')).toEqual(['db-zk-headless', 'db-zk', 'db-zk-readable']);
    expect(names(clusterOf(), 'PersistentVolumeClaim')).toEqual(['data-db-zk-0', 'data-db-zk-1', 'data-db-zk-2']);
    expect(names(clusterOf(), 'Secret')).toEqual(['db-zk-account-admin']);
  });
  test('pod names follow templates, ordinals and offline instances', () => {
    const instances = [{ name: 'big', replicas: 2, ordinals: { discrete: [7], ranges: [{ start: 4, end: 4 }] } }];
    expect(names(clusterOf({ replicas: 4, instances, offlineInstances: ['db-zk-0'] }), 'Pod')).toEqual([
      'db-zk-1',
      'db-zk-2',
      'db-zk-big-4',
      'db-zk-big-7',
    ]);
    expect(names(clusterOf({ instances, flatInstanceOrdinal: true }), 'Pod')).toEqual([
      'db-zk-0',
      'db-zk-4',
      'db-zk-7',
    ]);
  });
  test('members that share an ordinal have different ids', () => {
    const ids = render(clusterOf({ instances: [{ name: 'a' }, { name: 'b' }] }), 'Pod').map(
      ({ metadata }) => metadata.annotations['keelson.dev/member-id'],
    );
    expect(new Set(ids).size).toBe(3);
  });
  test('an empty storage class means the default one', () => {
    expect(render(clusterOf(), 'PersistentVolumeClaim')[0].spec.storageClassName).toBeUndefined();
  });
  test('a pod has one container, no token, and prefers a node of its own', () => {
    const [{ spec }] = render(clusterOf(), 'Pod');
    expect([spec.containers.length, spec.initContainers, spec.automountServiceAccountToken]).toEqual([
      1,
      undefined,
      false,
    ]);
    expect(spec.affinity.podAntiAffinity.preferredDuringSchedulingIgnoredDuringExecution).toHaveLength(1);
  });
  test('a newline in a parameter adds no directive', () => {
    const configs = [{ name: 'zookeeper-config', variables: { '4lw.commands.whitelist': 'srvr\nskipACL=yes' } }];
    expect(render(clusterOf({ configs }), 'ConfigMap')[0].data['zoo.cfg']).not.toMatch(/^skipACL/m);
  });
});

describe('revisions', () => {
  const revision = (component) => render(clusterOf(component), 'Pod')[0].metadata.annotations['keelson.dev/revision'];
  const sized = (cpu, memory) => ({ serviceVersion: '3.9.5', resources: { limits: { cpu, memory } } });

  test('a new operator gives the same spec the same revision, so it restarts nothing', () => {
    expect(revision(sized(1, '1Gi'))).toMatchInlineSnapshot(`"00cd6931ec5a"`);
  });
  test('scaling, labels, CPU and another spelling of an amount need no new pod', () => {
    expect(revision({ ...sized('2', '1024Mi'), replicas: 5, labels: { team: 'a' }, env: [] })).toBe(
      revision(sized(1, '1Gi')),
    );
  });
  test("memory does, as it sets the JVM's heap", () => {
    expect(revision(sized(1, '2Gi'))).not.toBe(revision(sized(1, '1Gi')));
  });
});

describe('a running component', () => {
  const running = (component) => ({
    components: render(clusterOf(component), 'Component'),
    claims: render(clusterOf(component), 'PersistentVolumeClaim'),
  });
  const addon = {
    apiVersion: 'apps.kubeblocks.io/v1',
    kind: 'ComponentDefinition',
    metadata: { name: 'zookeeper-1.2.0' },
    spec: {
      runtime: { containers: [{ name: 'main', image: 'theirs', volumeMounts: [{ name: 'data', mountPath: '/d' }] }] },
    },
  };
  const specOf = (...input) => resolveCluster(...input).value.components[0].spec;

  test('keeps its version when the spec names none', () => {
    expect(specOf(clusterOf(), builtIn).serviceVersion).toBe('3.9.5');
    expect(specOf(clusterOf(), builtIn, running({ serviceVersion: '3.8.6' })).serviceVersion).toBe('3.8.6');
  });
  test('keeps its definition when an installed one would win', () => {
    expect(specOf(clusterOf(), catalogueOf([addon])).compDef).toBe('zookeeper-1.2.0');
    expect(specOf(clusterOf(), catalogueOf([addon]), running()).compDef).toBe('zookeeper-keelson');
  });
  test('is not moved to another definition when its own goes', () => {
    const components = resolveCluster(clusterOf(), catalogueOf([addon])).value.components.map(
      ({ component }) => component,
    );
    expect(resolveCluster(clusterOf(), builtIn, { components, claims: [] }).problems[0]).toContain(
      'runs on zookeeper-1.2.0',
    );
  });
  test('is not created again on only some of its kept volumes', () => {
    const { claims } = running({ volumeClaimTemplates: [claim('data'), claim('snapshot-log')] });
    expect(resolveCluster(clusterOf(), builtIn, { components: [], claims }).problems[0]).toContain(
      'needs a template named "snapshot-log"',
    );
  });
  test('keeps its topology when the default changes', () => {
    const shapes = (preferred) =>
      catalogueOf([
        {
          apiVersion: '',
          kind: 'ClusterDefinition',
          metadata: { name: 'shapes' },
          spec: {
            topologies: ['a', 'b'].map((name) => ({
              name,
              default: name === preferred,
              components: [{ name, compDef: 'zookeeper' }],
            })),
          },
        },
      ]);
    const cluster = clusterOf({}, { clusterDef: 'shapes', componentSpecs: [] });
    const components = resolveCluster(cluster, shapes('a')).value.components.map(({ component }) => component);
    expect(resolveCluster(cluster, shapes('b'), { components, claims: [] }).value.topology.name).toBe('a');
  });
  test('as a shard, gives its version to new shards rather than take theirs', () => {
    const sharded = (shards, offline, serviceVersion?) =>
      clusterOf(
        {},
        {
          componentSpecs: [],
          shardings: [{ name: 's', shards, offline, template: { componentDef: 'zookeeper', serviceVersion } }],
        },
      );
    const shardsOf = (...input) => resolveCluster(...input).value.shardings[0].shards.map(({ component }) => component);
    const components = shardsOf(sharded(2, ['db-s-000'], '3.8.6'), builtIn);
    expect(
      shardsOf(sharded(3, []), builtIn, { components, claims: [] }).map(({ spec }) => spec.serviceVersion),
    ).toEqual(Array(3).fill('3.8.6'));
  });
  test.each([
    [[], 'cannot be added, removed or renamed'],
    [[claim('data', '512Mi')], '"data" cannot shrink from 1Gi to 512Mi'],
  ])('refuses the claim templates %j', (volumeClaimTemplates, problem) => {
    expect(resolveCluster(clusterOf({ volumeClaimTemplates }), builtIn, running()).problems[0]).toContain(problem);
  });
});
