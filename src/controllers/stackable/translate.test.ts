import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { readConfig } from '../../config/edit.ts';
import { resolveCluster } from '../cluster/resolve.ts';
import { catalogueOf } from '../definitions/catalogue.ts';
import { merged } from '../merge.ts';
import { renderCluster } from '../render.ts';
import { judgeZookeeper } from './judge.ts';

const catalogue = catalogueOf([]);
const object = (name, spec) => ({ apiVersion: 'v1', kind: 'Class', metadata: { name }, spec });
const autoTls = (name) => object(name, { backend: { autoTls: { ca: { secret: { name, namespace: 'pki' } } } } });
const CLASSES = {
  mine: autoTls('mine'),
  searching: object('searching', { backend: { k8sSearch: { searchNamespace: { name: 'x' } } } }),
  certificates: object('certificates', { provider: { tls: { clientCertSecretClass: 'mine' } } }),
  ldap: object('ldap', { provider: { ldap: { hostname: 'x' } } }),
};

function judge(
  { role = {}, group = {}, groups = {}, ...spec } = {},
  { name = 'zk', annotations, ...referents } = {},
  existing,
) {
  const servers = { ...role, roleGroups: { a: { replicas: 3, ...group }, ...groups } };
  return judgeZookeeper(
    {
      apiVersion: 'zookeeper.stackable.tech/v1alpha1',
      kind: 'ZookeeperCluster',
      metadata: { name, namespace: 'demo', uid: 'uid', annotations },
      spec: { image: { productVersion: '3.9.5' }, servers, ...spec },
    },
    {
      secretClass: (one) => CLASSES[one],
      authenticationClass: (one) => CLASSES[one],
      configValue: (map) => (map === 'absent' ? undefined : 'text'),
      ...referents,
    },
    catalogue,
    existing,
  );
}

function made(spec, referents) {
  const { problems, value } = judge(spec, referents);
  expect(problems).toBeUndefined();
  const all = [...value.objects, ...renderCluster(value.resolved, 'cluster.local')];
  const find = (kind, name) => all.find((one) => one.kind === kind && (!name || one.metadata.name === name));
  const pod = find('Pod');
  const files = find('ConfigMap').data;
  const read = (file) => Object.fromEntries(readConfig(files[file], { format: 'properties' }));
  return {
    ...value,
    find,
    pod,
    files,
    zoo: read('zoo.cfg'),
    security: read('security.properties'),
    component: value.cluster.spec.componentSpecs[0],
    env: Object.fromEntries(pod.spec.containers[0].env.map(({ name, value }) => [name, value])),
    revision: pod.metadata.annotations['keelson.dev/revision'],
  };
}

const zoo = (settings) => ({ configOverrides: { 'zoo.cfg': settings } });
const logging = (containers, enableVectorAgent) => ({ config: { logging: { containers, enableVectorAgent } } });
const override = (kind, name, fields, apiVersion = 'v1') =>
  merged({ apiVersion, kind, metadata: { name, namespace: 'demo' } }, fields);

test("the defaults are Stackable's", () => {
  const { zoo, security, pod, env, find } = made();
  expect(zoo).toMatchObject({
    tickTime: '3000',
    initLimit: '5',
    syncLimit: '2',
    clientPort: '2282',
    dataDir: '/stackable/data',
    'admin.serverPort': '8080',
    'metricsProvider.httpPort': '7000',
    sslQuorum: 'true',
    'ssl.quorum.hostnameVerification': 'true',
  });
  expect(security).toEqual({ 'networkaddress.cache.ttl': '5', 'networkaddress.cache.negative.ttl': '0' });
  expect(pod.metadata).toMatchObject({
    name: 'zk-server-a-0',
    labels: { 'app.kubernetes.io/component': 'server', 'app.kubernetes.io/role-group': 'a' },
    annotations: { 'keelson.dev/member-id': '1' },
  });
  expect(pod.spec.containers[0].resources).toEqual({
    requests: { cpu: '200m', memory: '512Mi' },
    limits: { cpu: '800m', memory: '512Mi' },
  });
  expect(env.ZK_SERVER_HEAP).toBe('409');
  expect(find('PodDisruptionBudget').spec.minAvailable).toBe(2);
});

describe('precedence', () => {
  const level = (value) => ({
    config: { tickTime: value, resources: { cpu: { max: value } }, affinity: { nodeSelector: { [`k${value}`]: 'v' } } },
    configOverrides: { 'zoo.cfg': { key: `${value}` }, 'security.properties': { key: `${value}` } },
    envOverrides: { KEY: `${value}` },
    podOverrides: { spec: { priorityClassName: `p${value}` } },
  });

  test.each([
    ['the role', { role: level(1) }, 1],
    ['a group', { group: level(2) }, 2],
    ['a group over the role', { role: level(1), group: level(2) }, 2],
  ])('each setting takes effect from %s', (_, spec, value) => {
    const { zoo, security, env, pod } = made(spec);
    const seen = [zoo.tickTime, zoo.key, security.key, env.KEY, pod.spec.containers[0].resources.limits.cpu];
    expect(seen.map(Number)).toEqual(Array(5).fill(value));
    expect(pod.spec.priorityClassName).toBe(`p${value}`);
    expect(pod.spec.nodeSelector).toEqual({ [`k${value}`]: 'v' });
  });
  test("the role's override beats a group's typed setting", () => {
    expect(made({ role: zoo({ tickTime: '1' }), group: { config: { tickTime: 2 } } }).zoo.tickTime).toBe('1');
  });
  test('each level drops JVM flags before it adds its own', () => {
    const role = { jvmArgumentOverrides: { add: ['-Da=1', '-Db=1', '-Dc=1'], removeRegex: ['-Djava.*'] } };
    const group = { jvmArgumentOverrides: { add: ['-Da=2'], remove: ['-Db=1'], removeRegex: ['-Da=.', 'Dc'] } };
    expect(made({ role, group }).env.SERVER_JVMFLAGS.split(' ').slice(1)).toEqual(['-Dc=1', '-Da=2']);
  });
  test('a removeRegex that would stall a backtracking engine is answered', () => {
    const flag = `-D${'a'.repeat(99)}=1`;
    const [role, group] = [{ add: [flag] }, { removeRegex: ['-D(a+)+'] }].map((jvmArgumentOverrides) => ({
      jvmArgumentOverrides,
    }));
    expect(made({ role, group }).env.SERVER_JVMFLAGS).toContain(flag);
  });
  test('a memory limit in podOverrides leaves the heap alone', () => {
    const containers = [{ name: 'zookeeper', resources: { limits: { memory: '2Gi' } } }];
    const { pod, env } = made({ group: { podOverrides: { spec: { containers } } } });
    expect([pod.spec.containers[0].resources.limits.memory, env.ZK_SERVER_HEAP]).toEqual(['2Gi', '409']);
  });
  test("object overrides come last, in order, and a StatefulSet's reaches the pods", () => {
    const { find, pod } = made({
      group: { podOverrides: { metadata: { labels: { team: 'a' } } } },
      objectOverrides: [
        override('Service', 'zk-server', { spec: { type: 'LoadBalancer' } }),
        override('Service', 'zk-server', { spec: { type: 'NodePort', ports: [{ port: 2282, nodePort: 30000 }] } }),
        override(
          'StatefulSet',
          'zk-server-a',
          { spec: { template: { metadata: { labels: { team: 'b' } } } } },
          'apps/v1',
        ),
      ],
    });
    expect(find('Service', 'zk-server').spec).toMatchObject({
      type: 'NodePort',
      ports: [{ name: 'zk', nodePort: 30000 }],
    });
    expect(pod.metadata.labels.team).toBe('b');
  });
});

test("a user's line break adds no setting", () => {
  const { zoo: settings } = made({ group: zoo({ note: 'x\nskipACL=yes' }) });
  expect([settings.note, settings.skipACL]).toEqual(['x\nskipACL=yes', undefined]);
});

test.each([
  [{}, 2282, 'secret-provisioner-tls-ca', 'want'],
  [{ tls: { serverSecretClass: 'mine' } }, 2282, 'mine', 'want'],
  [{ tls: { serverSecretClass: null } }, 2181],
  [{ tls: null }, 2181],
  [{ tls: null, authentication: [{ authenticationClass: 'certificates' }] }, 2282, 'mine', 'need'],
])('with %j, clients come to port %d', (clusterConfig, port, authority, clientAuth) => {
  const { find, component, zoo } = made({ clusterConfig });
  expect(find('Service', 'zk-server').spec.ports[0].port).toBe(port);
  expect([component.issuer?.authorityRef.name, zoo['ssl.clientAuth']]).toEqual([authority, clientAuth]);
  expect('ssl.keyStore.location' in zoo).toBe(port === 2282);
  expect(component.peerIssuer.authorityRef).toEqual({ name: 'secret-provisioner-tls-ca', namespace: 'demo' });
});

describe('logging', () => {
  test('levels reach logback.xml, and a custom ConfigMap takes its place', () => {
    const role = logging({ zookeeper: { console: { level: 'FATAL' }, loggers: { 'a.b': { level: 'NONE' } } } });
    expect(made({ role }).files['logback.xml']).toMatch(/<level>ERROR<.*<level>INFO<.*"a.b" level="OFF"/s);
    const { files, pod } = made({ role, group: logging({ zookeeper: { custom: { configMap: 'own' } } }) });
    expect(Object.keys(files)).toEqual(['zoo.cfg', 'security.properties']);
    expect(pod.spec.volumes).toContainEqual({ name: 'log-config', configMap: { name: 'own' } });
  });
  test("Vector's container has every variable that its file names, and each input exists", () => {
    const { files, pod } = made({
      role: { ...logging({}, true), envOverrides: { MINE: 'x' } },
      clusterConfig: { vectorAggregatorConfigMapName: 'aggregator' },
    });
    const variables = pod.spec.containers[1].env.map(({ name }) => name);
    expect(variables).toEqual(expect.arrayContaining(files['vector.yaml'].match(/(?<=\$\{)\w+/g)));
    expect(variables).not.toContain('MINE');
    const { sources, transforms, sinks } = parse(files['vector.yaml']);
    const inputs = Object.values({ ...transforms, ...sinks }).flatMap((one) => one.inputs);
    expect(new Set(inputs)).toEqual(new Set(Object.keys({ ...sources, ...transforms })));
  });
});

test.each([
  [
    { groups: { b: { config: { myidOffset: 3 } } } },
    'roleGroups.b.config.myidOffset: its ids from 3 overlap those of "a"',
  ],
  [{ group: { replicas: 0 } }, 'roleGroups: there is no server'],
  [{ groups: { record: { config: { myidOffset: 9 } } } }, 'roleGroups.record: Keelson has another use'],
  [{ image: { productVersion: '3.4.0' } }, 'spec.image.productVersion: "3.4.0" is not offered'],
  [{ role: { roleConfig: { listenerClass: 'mine' } } }, 'listenerClass: "mine" is not supported'],
  [{ role: { cliOverrides: { a: 'b' } } }, 'spec.servers.cliOverrides: not supported'],
  [{ role: zoo({ 'server.1': 'x' }) }, 'spec.servers.configOverrides.zoo.cfg.server.1: Keelson depends'],
  [{ group: zoo({ clientPort: '1' }) }, 'roleGroups.a.configOverrides.zoo.cfg.clientPort: Keelson depends'],
  [{ group: zoo({ 'metricsProvider.httpPort': 'x' }) }, 'write a port number'],
  [{ group: { envOverrides: { ZOO_DATA_DIR: '/tmp' } } }, 'roleGroups.a.envOverrides: ZOO_DATA_DIR cannot be set'],
  [{ group: { jvmArgumentOverrides: { add: ['-Xmx1g'] } } }, 'add[0]: set the heap through the memory limit'],
  [{ group: { jvmArgumentOverrides: { removeRegex: ['('] } } }, 'removeRegex[0]: '],
  [
    { group: { config: { resources: { memory: { limit: '100Mi' } } } } },
    'a.config.resources.memory.limit: 100Mi is too little',
  ],
  [{ group: { podOverrides: { spec: { hostNetwork: true } } } }, 'roleGroups.a.podOverrides: the pod must pass'],
  [{ group: { podOverrides: { spec: { containers: 'x' } } } }, 'not in the shape'],
  [{ role: logging({}, true) }, 'vectorAggregatorConfigMapName: is required'],
  [{ role: logging({ zookeeper: { custom: { configMap: 'absent' } } }) }, 'there is no ConfigMap "absent"'],
  [{ role: logging({ zookeeper: { loggers: { '"/><x': {} } } }) }, 'write the name of a Java package'],
  [{ clusterConfig: { tls: { quorumSecretClass: 'none' } } }, 'quorumSecretClass: there is no SecretClass "none"'],
  [{ clusterConfig: { tls: { serverSecretClass: 'searching' } } }, 'k8sSearch: not supported'],
  [{ clusterConfig: { authentication: [{ authenticationClass: 'ldap' }] } }, 'must have the tls provider'],
  [
    { objectOverrides: [override('Service', 'other', {})] },
    'objectOverrides[0]: v1 Service demo/other matches nothing',
  ],
  [
    { objectOverrides: [override('Service', 'zk-server', { spec: { externalIPs: ['192.0.2.1'] } })] },
    'externalIPs: cannot',
  ],
  [{ objectOverrides: [override('Service', 'zk-server', { metadata: { namespace: 'x' } })] }, 'matches nothing'],
  [
    { objectOverrides: [override('ConfigMap', 'zk', { metadata: { ownerReferences: [] } })] },
    'ownerReferences: cannot',
  ],
  [
    { objectOverrides: [override('RoleBinding', 'zk-rolebinding', { roleRef: {} }, 'rbac.authorization.k8s.io/v1')] },
    'objectOverrides[0].roleRef: cannot be overridden',
  ],
  [
    { objectOverrides: [override('StatefulSet', 'zk-server-a', { spec: { replicas: 9 } }, 'apps/v1')] },
    'spec.replicas: Keelson makes no StatefulSet',
  ],
])('%j is refused', (spec, problem) => {
  expect(judge(spec).problems).toEqual([expect.stringContaining(problem)]);
});

test("a long group's name is cut, and ends in a digest", () => {
  const { pod } = made({ group: { replicas: 0 }, groups: { ['g'.repeat(50)]: {} } });
  expect(pod.metadata.name).toMatch(/^zk-server-g{35}-[0-9a-f]{6}-0$/);
});

describe('a restore', () => {
  const from = (reference, cluster) => ({ annotations: { 'keelson.dev/restore-from': reference }, cluster });

  test('is of the Backup that the annotation names, for as long as that is there', () => {
    const { cluster } = made({}, from('other/nightly'));
    expect(cluster.spec.restore.source).toMatchObject({ namespace: 'other', name: 'nightly' });
    expect(made({}, from('other/nightly', cluster)).cluster).toEqual(cluster);
    expect(made({}, { cluster }).cluster.spec.restore).toBeUndefined();
  });
  test('cannot be asked of a cluster that runs, or of what is not a name', () => {
    expect(judge({}, from('nightly', made().cluster)).problems).toEqual([expect.stringContaining('cannot be added')]);
    expect(judge({}, from('a/b/c')).problems).toEqual([expect.stringContaining('write the name of a Backup')]);
  });
  test("into a copy of the Cluster is refused, as that would lack the groups' files and Services", () => {
    const copy = { ...made().cluster, metadata: { name: 'copy', namespace: 'demo' } };
    expect(resolveCluster(copy, catalogue).problems).toEqual([
      expect.stringContaining('runs only under a ZookeeperCluster'),
    ]);
  });
});

describe('a running cluster', () => {
  test('its pods roll for their own files, and for no change of size', () => {
    const { revision } = made();
    const other = { b: { config: { myidOffset: 9 }, ...zoo({ key: '1' }) } };
    expect(made({ group: { replicas: 5 }, groups: other }).revision).toBe(revision);
    expect(made({ group: zoo({ key: '1' }) }).revision).not.toBe(revision);
  });
  test('what a later Keelson must not change, lest it restart every server', () => {
    expect(made().component.instances[0].env.at(-1)).toEqual({ name: 'FILES_REVISION', value: '38ab68d39e7b' });
  });

  const before = made({ groups: { b: { config: { myidOffset: 9 } } } });
  const [{ component }] = before.resolved.components;

  test("a group's myidOffset stays", () => {
    const { problems } = judge(
      { groups: { b: { config: { myidOffset: 8 } } } },
      {},
      { components: [component], claims: [] },
    );
    expect(problems).toEqual([expect.stringContaining('roleGroups.b: has servers, so its myidOffset must stay')]);
  });
  test('a deleted group stays until its members have left', () => {
    const emptying = made({}, { cluster: before.cluster, component });
    expect([emptying.departing, emptying.component.instances[1].replicas]).toEqual([['b'], 0]);
    const departing = (...names) => {
      const status = { members: names.map((name) => ({ name })) };
      const [{ component: told }] = emptying.resolved.components;
      return made({}, { cluster: emptying.cluster, component: { ...told, status } }).departing;
    };
    expect([departing('zk-server-a-0', 'zk-server-b-0'), departing('zk-server-a-0')]).toEqual([['b'], []]);
  });
  test('a group that only kept claims know of gets what its servers need to run and leave', () => {
    const keptClaims = ['a', 'old'].map((name) => ({
      metadata: { labels: { 'apps.kubeblocks.io/instance-template': name } },
    }));
    const {
      component: { instances },
      find,
    } = made({}, { keptClaims });
    expect(instances.map(({ name, replicas }) => `${name} ${replicas}`)).toEqual(['a 3', 'old 0']);
    expect(find('Service', 'zk-server-old-headless')).toBeDefined();
  });
  test("a Restart request's mark is carried over", () => {
    const annotations = { 'kubeblocks.io/restart': 'now' };
    const cluster = { spec: { componentSpecs: [{ annotations }] } };
    expect(made({}, { cluster }).component.annotations).toEqual(annotations);
  });
});
