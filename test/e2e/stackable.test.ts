// One ZookeeperCluster goes through what Stackable's own suites check, and more. Each test starts where the last one ended.
import { beforeAll, expect, test } from 'vitest';
import { ConfigMap, defineKind, DisruptionBudget, RoleBinding, Service, ServiceAccount } from '../../src/api/core.ts';
import { ZookeeperCluster, ZookeeperZnode } from '../../src/api/stackable-kinds.ts';
import { claimsOf, incarnationsOf, namesOf, partsOf, podsOf, rolesOf } from '../support/clusters.ts';
import { useNamespace } from '../support/namespace.ts';
import { runInPod } from '../support/pods.ts';
import { requestsFor } from '../support/requests.ts';
import { client } from '../support/sandbox.ts';
import {
  certificateAt,
  change,
  create,
  dataOf,
  isServed,
  tlsFlags,
  untilConditions,
  useClasses,
  voters,
} from '../support/stackable.ts';
import { expectNoWriteLost } from '../support/zookeeper-checks.ts';
import { childrenOf, membershipOf, QUICK_JVM, startWriterTo, zkCli } from '../support/zookeeper.ts';

const LimitRange = defineKind('v1', 'LimitRange', 'limitranges');

const namespace = useNamespace('stackable');
const classes = useClasses(namespace);
const at = (name) => ({ namespace, name });
const zk = at('zk');
const SERVERS = ['zk-server-primary-0', 'zk-server-primary-1', 'zk-server-secondary-0'];
const [first, , custom] = SERVERS.map(at);
const hostOf = ({ name }) => `${name}.${name.replace(/\d+$/, 'headless')}`;
const service = `zk-server.${namespace}.svc.cluster.local`;
const shell = (pod, script, container) => runInPod(pod, ['bash', '-c', script], { container });
let writer;

const CUSTOM_LOGBACK = `<configuration>
  <appender name="mine" class="ch.qos.logback.core.FileAppender">
    <file>/stackable/log/zookeeper/mine.log</file><encoder><pattern>mine %m%n</pattern></encoder>
  </appender>
  <root level="INFO"><appender-ref ref="mine"/></root>
</configuration>`;

/** The sandbox has no Vector, so a shell takes its place and shows what it would be given. */
const IDLE_VECTOR = {
  name: 'vector',
  image: 'docker.io/library/zookeeper:3.9.5',
  command: ['bash', '-c', 'trap exit TERM; sleep infinity & wait'],
};

beforeAll(async () => {
  await create(ConfigMap, at('my-logback'), { data: { 'logback.xml': CUSTOM_LOGBACK } });
  await create(ConfigMap, at('aggregator'), { data: { ADDRESS: 'aggregator:6123' } });
  const primary = {
    replicas: 2,
    config: { myidOffset: 10 },
    envOverrides: { COMMON: 'group' },
    configOverrides: { 'zoo.cfg': { maxClientCnxns: '77' } },
  };
  const secondary = {
    config: {
      myidOffset: 20,
      resources: { storage: { data: { capacity: '2Gi' } } },
      logging: { enableVectorAgent: true, containers: { zookeeper: { custom: { configMap: 'my-logback' } } } },
    },
    podOverrides: {
      spec: { containers: [{ name: 'zookeeper', resources: { limits: { cpu: '1500m' } } }, IDLE_VECTOR] },
    },
  };
  const servers = {
    config: { resources: { cpu: { max: '2' } } },
    envOverrides: { COMMON: 'role', ROLE: 'role' },
    configOverrides: { 'zoo.cfg': { maxClientCnxns: '66' } },
    jvmArgumentOverrides: { add: QUICK_JVM.split(' ') },
    roleGroups: { primary, secondary },
  };
  const clusterConfig = { tls: { serverSecretClass: classes.server }, vectorAggregatorConfigMapName: 'aggregator' };

  // It admits no container that lacks a request or a limit. The sandbox shrinks requests for CPU to 1m.
  const limits = [{ type: 'Container', maxLimitRequestRatio: { cpu: 2000, memory: 1 } }];
  await create(LimitRange, at('ratio'), { spec: { limits } });
  await create(ZookeeperCluster, zk, { spec: { image: { productVersion: '3.9.5' }, clusterConfig, servers } });
  for (const name of ['app', 'moved']) await create(ZookeeperZnode, at(name), { spec: { clusterRef: { name: 'zk' } } });
  await untilConditions(zk);
  await client.delete(LimitRange, at('ratio'));
});

test("the pods and claims have Stackable's names and labels, and their groups' sizes", async () => {
  const pods = await podsOf(zk);
  expect(namesOf(pods)).toEqual(SERVERS);
  expect(pods.map(({ spec }) => spec.containers[0].resources.limits.cpu)).toEqual(['2', '2', '1500m']);
  expect(pods[0].spec).toMatchObject({ serviceAccountName: 'zk-serviceaccount', terminationGracePeriodSeconds: 120 });
  expect(pods[0].metadata.labels).toMatchObject({
    'app.kubernetes.io/name': 'zookeeper',
    'app.kubernetes.io/component': 'server',
    'app.kubernetes.io/role-group': 'primary',
    'stackable.tech/vendor': 'Stackable',
  });
  expect((await claimsOf(zk)).map(({ metadata, status }) => `${metadata.name} ${status.capacity.storage}`)).toEqual([
    'data-zk-server-primary-0 1Gi',
    'data-zk-server-primary-1 1Gi',
    'data-zk-server-secondary-0 2Gi',
  ]);
});

test("the other objects have Stackable's names and ports, and belong to the ZookeeperCluster", async () => {
  const owned = async (kind) =>
    (await client.list(kind, partsOf(zk)))
      .filter(({ metadata }) => metadata.ownerReferences?.[0].kind === ZookeeperCluster.kind)
      .map(({ metadata, spec }) => [metadata.name, ...(spec?.ports?.map(({ port }) => port) ?? [])].join(' '));
  expect(await Promise.all([Service, ConfigMap, ServiceAccount, RoleBinding].map(owned))).toEqual([
    [
      'zk-server 2282',
      'zk-server-primary-headless 2888 3888',
      'zk-server-primary-metrics 7000',
      'zk-server-secondary-headless 2888 3888',
      'zk-server-secondary-metrics 7000',
    ],
    ['zk', 'zk-server-primary', 'zk-server-secondary'],
    ['zk-serviceaccount'],
    ['zk-rolebinding'],
  ]);
  await expect
    .poll(async () => (await client.get(DisruptionBudget, at('zk-server'))).status)
    .toMatchObject({ currentHealthy: 3, disruptionsAllowed: 1 });
  expect(Object.keys(await dataOf(at('zk-server-primary')))).toEqual(['logback.xml', 'security.properties', 'zoo.cfg']);
  expect(await dataOf(zk)).toEqual({
    ZOOKEEPER: `${service}:2282`,
    ZOOKEEPER_HOSTS: `${service}:2282`,
    ZOOKEEPER_CHROOT: '/',
    ZOOKEEPER_CLIENT_PORT: '2282',
  });
});

test('the servers run with their ids, heap and overrides, and serve the admin port and metrics', async () => {
  const facts = 'echo $COMMON $ROLE $(</stackable/data/myid) $(grep -zo "^-Xmx.*" /proc/1/cmdline | tr -d "\\0")';
  expect([await shell(first, facts), await shell(custom, facts)]).toEqual([
    'group role 10 -Xmx409m\n',
    'role role 20 -Xmx409m\n',
  ]);
  const ask = async (pod, command) =>
    JSON.parse(await shell(first, `wget -qO- ${hostOf(pod)}:8080/commands/${command}`));
  expect([await ask(first, 'conf'), await ask(custom, 'conf')]).toMatchObject([
    { max_client_cnxns: 77, tick_time: 3000 },
    { max_client_cnxns: 66, tick_time: 3000 },
  ]);
  expect(await ask(custom, 'ruok')).toEqual({ command: 'ruok', error: null });
  expect(await shell(first, 'wget -qO- zk-server-secondary-metrics:7000/metrics')).toMatch(/^znode_count /m);
});

test("the logs are where Vector looks for them, and its container has its file and the aggregator's address", async () => {
  expect(await shell(first, 'cd /stackable/log; head -qn 3 prepare/*.stdout.log zookeeper/*.log4j.xml')).toMatch(
    /^Copied zoo.cfg.*\n<log4j:event logger="org.apache.zookeeper/,
  );
  const seen =
    'echo $VECTOR_AGGREGATOR_ADDRESS; test -r $VECTOR_CONFIG_YAML -a -w $DATA_DIR && head -qn 1 $LOG_DIR/*/*';
  expect(await shell(custom, seen, 'vector')).toMatch(/^aggregator:6123\nCopied zoo.cfg.*\nmine .*\n$/);
});

test('a ZookeeperZnode gets a chroot, and takes its data with it, but for what ACLs guard at a path that it was given', async () => {
  const [app, moved] = ['app', 'moved'].map(at);
  const pathOf = async (znode) => `/znode-${(await client.get(ZookeeperZnode, znode)).metadata.uid}`;
  const [own, abandoned] = [await pathOf(app), await pathOf(moved)];
  await expect.poll(async () => (await dataOf(app))?.ZOOKEEPER).toBe(`${service}:2282${own}`);
  await expect.poll(async () => (await dataOf(moved))?.ZOOKEEPER_CHROOT).toBe(abandoned);
  await client.patch(ZookeeperZnode, moved, { status: { znodePath: '/restored' } }, { subresource: 'status' });
  await expect.poll(async () => (await dataOf(moved)).ZOOKEEPER_CHROOT).toBe('/restored');
  const guard = (root) => [`create ${root}/a`, `create ${root}/a/b`, `setAcl ${root}/a world:anyone:ra`];
  expect(await zkCli(first, ...[own, '/restored'].flatMap(guard))).toContain(`Created ${own}/a/b`);

  await Promise.all([app, moved].map((znode) => client.delete(ZookeeperZnode, znode)));
  await expect.poll(() => client.get(ZookeeperZnode, app)).toBeUndefined();
  await expect
    .poll(async () => (await client.get(ZookeeperZnode, moved)).status.conditions[0].message)
    .toContain('an ACL forbids it');
  await zkCli(first, 'setAcl /restored/a world:anyone:cdrwa');
  await expect.poll(() => client.get(ZookeeperZnode, moved)).toBeUndefined();
  expect(await childrenOf(first, '/')).toEqual([abandoned.slice(1), 'zookeeper']);
});

test('3 to 5 to 3 servers, by replicas and by a group that comes and goes, restarts none', async () => {
  // All that this client has is the CA, from a ConfigMap.
  writer = await startWriterTo(namespace, `${service}:2282`, tlsFlags('/writer/ca.crt'), await dataOf(at('zk-ca')));
  const before = await incarnationsOf(zk);
  const { discoveryHash } = (await client.get(ZookeeperCluster, zk)).status;

  await change(zk, { servers: { roleGroups: { primary: { replicas: 3 }, extra: {} } } });
  expect(await membershipOf(first)).toEqual(voters(...SERVERS, 'zk-server-primary-2', 'zk-server-extra-0'));
  const { status } = await change(zk, { servers: { roleGroups: { primary: { replicas: 2 }, extra: null } } });
  expect(await membershipOf(first)).toEqual(voters(...SERVERS));
  await expect.poll(() => incarnationsOf(zk)).toEqual(before);
  await expect.poll(() => client.get(Service, at('zk-server-extra-headless'))).toBeUndefined();
  expect(status.discoveryHash).toBe(discoveryHash);
});

test('renewed certificates are served with no restart, a switchover works on them, and no write was lost', async () => {
  const before = await incarnationsOf(zk);
  await change(zk, { servers: { config: { requestedSecretLifetime: '2h' } } });
  const hoursLeft = async (port) => {
    const { validTo } = await certificateAt(first, `${hostOf(custom)}:${port}`);
    return Math.round((Date.parse(validTo) - Date.now()) / 3_600_000);
  };
  expect(await Promise.all([2282, 3888].map(hoursLeft))).toEqual([2, 2]);

  const [instanceName] = Object.entries(await rolesOf(zk)).find(([, role]) => role === 'leader');
  await requestsFor(client, zk).run({ type: 'Switchover', switchover: [{ componentName: 'server', instanceName }] });
  await expectNoWriteLost(writer, first);
  expect(await incarnationsOf(zk)).toEqual(before);
  await writer.stop();
});

test('a request that would edit the spec says to edit the ZookeeperCluster', async () => {
  const refusalOf = async (spec) => (await requestsFor(client, zk).run(spec, 'Failed')).message;
  expect(await refusalOf({ type: 'Stop' })).toContain('edit the ZookeeperCluster instead');
  const rebuildFrom = [{ componentName: 'server', instances: [{ name: first.name }] }];
  expect(await refusalOf({ type: 'RebuildInstance', rebuildFrom })).toContain('set inPlace');
});

test('plaintext is served beside TLS until there is an AuthenticationClass, and then only the right certificate is', async () => {
  const address = `${service}:2282`;
  await change(zk, { servers: { roleGroups: { primary: { replicas: 1 }, secondary: null } } });
  expect(await isServed(first, address)).toBe(true);

  await change(zk, { clusterConfig: { authentication: [{ authenticationClass: classes.authentication }] } });
  const served = (key) => isServed(first, address, tlsFlags('/stackable/server_tls/ca.crt', key));
  const [right, quorum, none, plaintext] = await Promise.all([
    served('/stackable/server_tls/tls.pem'),
    served('/stackable/quorum_tls/tls.pem'),
    served(undefined),
    isServed(first, address),
  ]);
  expect({ right, quorum, none, plaintext }).toEqual({ right: true, quorum: false, none: false, plaintext: false });
  const open = `for port in 2181 8080 2282; do nc -z ${hostOf(first)} $port 2>/dev/null && echo $port; done`;
  expect(await shell(first, open)).toBe('2282\n');
});

test('it stops, stays stopped while paused, and comes back with its data, on 2181 once TLS is off', async () => {
  const idle = { Available: 'False', Progressing: 'False' };
  await change(zk, { clusterOperation: { stopped: true } }, { ...idle, Stopped: 'True' });
  const clusterOperation = { stopped: false, reconciliationPaused: true };
  const paused = await change(zk, { clusterOperation }, { ...idle, ReconciliationPaused: 'True' });
  expect(await podsOf(zk)).toEqual([]);

  // In a merge patch, null would remove the field.
  const off = { op: 'replace', path: '/spec/clusterConfig', value: { tls: { serverSecretClass: null } } };
  await client.patch(ZookeeperCluster, zk, [off], { type: 'json' });
  const { status } = await change(zk, { clusterOperation: null });
  expect((await dataOf(zk)).ZOOKEEPER).toBe(`${service}:2181`);
  expect(status.discoveryHash).not.toBe(paused.status.discoveryHash);
  expect(await shell(first, 'ls /stackable')).not.toContain('server_tls');
  expect(await zkCli(first, `connect ${service}:2181`, 'ls /')).toContain(writer.pod.name);
});
