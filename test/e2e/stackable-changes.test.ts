// The slower changes to a ZookeeperCluster of three servers. Each test starts where the last one ended.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Claim, Pod, Secret, Service } from '../../src/api/core.ts';
import { Backup, BackupPolicy, BackupRepo } from '../../src/api/kinds.ts';
import { ZookeeperCluster } from '../../src/api/stackable-kinds.ts';
import { textOf } from '../../src/controllers/tls/secrets.ts';
import { restricted } from '../../src/engines/built-in.ts';
import { repositorySpec, startStore } from '../../src/sandbox/object-store.ts';
import { claimsOf, claimTemplate, incarnationsOf, podsOf, rolesOf, waitOn } from '../support/clusters.ts';
import { useNamespace } from '../support/namespace.ts';
import { deletePod } from '../support/pods.ts';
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

const QUICK = QUICK_JVM.split(' ');
const specOf = (replicas, productVersion = '3.9.5') => ({
  image: { productVersion },
  servers: { jvmArgumentOverrides: { add: QUICK }, roleGroups: { a: { replicas } } },
});

describe.runIf(process.env.KEELSON_TEST_LONG)('under a writing client', () => {
  const namespace = useNamespace('stackable-changes');
  const classes = useClasses(namespace);
  const at = (name) => ({ namespace, name });
  const zk = at('zk');
  const NAMES = [0, 1, 2].map((ordinal) => `zk-server-a-${ordinal}`);
  const [first, , last] = NAMES.map(at);
  const address = `zk-server.${namespace}.svc.cluster.local:2282`;
  const requests = requestsFor(client, zk);
  let writer;

  beforeAll(async () => {
    const clusterConfig = { tls: { serverSecretClass: classes.clients } };
    await create(ZookeeperCluster, zk, { spec: { ...specOf(3, '3.9.4'), clusterConfig } });
    await untilConditions(zk);
    const certificate = await client.get(Secret, at('zk-server-tls-certs'));
    const files = { 'ca.crt': textOf(certificate, 'ca.crt'), 'tls.pem': textOf(certificate, 'tls.pem') };
    writer = await startWriterTo(namespace, address, tlsFlags('/writer/ca.crt', '/writer/tls.pem'), files);
  });

  afterAll(() => client.delete(BackupRepo, { name: namespace }));

  test('an upgrade that also turns authentication on loses nothing', async () => {
    const authentication = [{ authenticationClass: classes.authentication }];
    await change(zk, { image: { productVersion: '3.9.5' }, clusterConfig: { authentication } });
    expect((await podsOf(zk)).map(({ spec }) => spec.containers[0].image)).toEqual(
      NAMES.map(() => 'docker.io/library/zookeeper:3.9.5'),
    );
    expect(await isServed(first, address)).toBe(false);
    await expectNoWriteLost(writer, first);
  });

  test('the quorum moves to another CA, and the Service to a NodePort, with no restart', async () => {
    const before = await incarnationsOf(zk);
    const clusterConfig = { tls: { quorumSecretClass: classes.server } };
    await change(zk, { clusterConfig, servers: { roleConfig: { listenerClass: 'external-unstable' } } });
    expect((await certificateAt(first, `${last.name}.zk-server-a-headless:3888`)).issuer).toContain(classes.server);

    const [{ status }, { spec }] = [await client.get(Pod, first), await client.get(Service, at('zk-server'))];
    const outside = `${status.hostIP}:${spec.ports[0].nodePort}`;
    expect(await dataOf(zk)).toMatchObject({ ZOOKEEPER: outside, ZOOKEEPER_CLIENT_PORT: '2282' });
    const flags = tlsFlags('/stackable/server_tls/ca.crt', '/stackable/server_tls/tls.pem');
    // In that mode, the client looks for the name that DNS has for an address, and not for the address.
    expect(await isServed(first, outside, `${flags} -Dzookeeper.fips-mode=false`)).toBe(true);

    const [instanceName] = Object.entries(await rolesOf(zk)).find(([, role]) => role === 'leader');
    await requests.run({ type: 'Switchover', switchover: [{ componentName: 'server', instanceName }] });
    await untilConditions(zk);
    expect(await incarnationsOf(zk)).toEqual(before);
  });

  test('a setting that a server cannot start with reaches only one, and taking it back heals that one', async () => {
    const before = await incarnationsOf(zk);
    const withLimit = (maxClientCnxns) => ({ servers: { configOverrides: { 'zoo.cfg': { maxClientCnxns } } } });
    await change(zk, withLimit('many'), { Degraded: 'True', Available: 'False' });
    await writer.untilWriting();
    await change(zk, { servers: { configOverrides: null } });
    const after = await incarnationsOf(zk);
    expect(NAMES.filter((name) => after[name] !== before[name])).toHaveLength(1);
  });

  test('a server is rebuilt from the others, and the volumes grow', async () => {
    const rebuildFrom = [{ componentName: 'server', inPlace: true, instances: [{ name: last.name }] }];
    await requests.run({ type: 'RebuildInstance', rebuildFrom });
    await expectNoWriteLost(writer, last);
    await change(zk, { servers: { config: { resources: { storage: { data: { capacity: '2Gi' } } } } } });
    expect((await claimsOf(zk)).map(({ status }) => status.capacity.storage)).toEqual(['2Gi', '2Gi', '2Gi']);
  });

  test('servers that left come back on their old claims, and catch up', async () => {
    await change(zk, { servers: { roleGroups: { a: { replicas: 1 } } } });
    await writer.untilWriting();
    await change(zk, { servers: { roleGroups: { a: { replicas: 3 } } } });
    expect(await membershipOf(last)).toEqual(voters(...NAMES));
    await expectNoWriteLost(writer, last);
  });

  test('a backup is restored into a new ZookeeperCluster', async () => {
    await startStore();
    await create(BackupRepo, { name: namespace }, { spec: repositorySpec(namespace) });
    const policy = at('zk-server-backup-policy');
    await client.patch(BackupPolicy, policy, { spec: { backupRepoName: namespace } });
    const writes = await writer.stop();
    await create(Backup, at('saved'), { spec: { backupPolicyName: policy.name, backupMethod: 'datafile' } });
    await expect.poll(async () => (await client.get(Backup, at('saved'))).status).toMatchObject({ phase: 'Completed' });

    const copy = { ...at('copy'), annotations: { 'keelson.dev/restore-from': 'saved' } };
    await create(ZookeeperCluster, copy, { spec: specOf(1) });
    await untilConditions(copy);
    expect(await writer.missingOn(at('copy-server-a-0'), writes)).toEqual([]);
    expect(await membershipOf(at('copy-server-a-0'))).toEqual(voters('copy-server-a-0'));
    await client.delete(ZookeeperCluster, copy);
    await client.delete(Backup, at('saved'));
  });

  test("clients' TLS is turned off by a rollout", async () => {
    const off = { op: 'replace', path: '/spec/clusterConfig', value: { tls: { serverSecretClass: null } } };
    await client.patch(ZookeeperCluster, zk, [off], { type: 'json' });
    await untilConditions(zk);
    expect(await isServed(first, address.replace('2282', '2181'))).toBe(true);
    await expect.poll(() => client.get(Secret, at('zk-server-tls-certs'))).toBeUndefined();
  });

  test('one of the same name picks the claims up again', async () => {
    await client.delete(ZookeeperCluster, zk);
    await waitOn(zk, 'its pods to go', async () => (await podsOf(zk)).length === 0);
    const spec = specOf(3);
    spec.servers.config = { resources: { storage: { data: { capacity: '2Gi' } } } };
    await create(ZookeeperCluster, zk, { spec });
    await untilConditions(zk);
    expect(await childrenOf(last, '/')).toContain(writer.pod.name);
  });
});

describe.runIf(process.env.KEELSON_TEST_LONG)("a claim from Stackable's operator", () => {
  const namespace = useNamespace('stackable-moved');
  const at = (name) => ({ namespace, name });
  afterAll(() => client.delete(ZookeeperCluster, at('zk')));

  test('is picked up with its data, and the ensemble can then grow', async () => {
    // A stock server, alone and with both of its folders on the claim, as Stackable's would be.
    const [stock, claim] = [at('stock'), at('data-zk-server-a-0')];
    const { pod, container } = restricted(1000);
    const variables = {
      ZOO_DATA_DIR: '/stackable/data',
      ZOO_DATA_LOG_DIR: '/stackable/data',
      ZOO_CONF_DIR: '/tmp',
      ZOOCFGDIR: '/tmp',
      ZK_LOCAL_PORT: '2181',
    };
    const server = {
      ...container,
      name: 'zookeeper',
      image: 'docker.io/library/zookeeper:3.9.5',
      env: Object.entries(variables).map(([name, value]) => ({ name, value })),
      volumeMounts: [
        { name: 'data', mountPath: '/stackable/data' },
        { name: 'tmp', mountPath: '/tmp' },
      ],
    };
    const volumes = [
      { name: 'data', persistentVolumeClaim: { claimName: claim.name } },
      { name: 'tmp', emptyDir: {} },
    ];
    await create(Claim, claim, { spec: claimTemplate('data').spec });
    await create(Pod, stock, { spec: { ...pod, containers: [server], volumes } });
    await expect.poll(() => zkCli(stock, 'create /before', 'ls /'), { timeout: 300_000 }).toContain('[before');
    await deletePod(stock);

    await create(ZookeeperCluster, at('zk'), { spec: specOf(1) });
    await untilConditions(at('zk'));
    await change(at('zk'), { servers: { roleGroups: { a: { replicas: 2 } } } });
    expect(await childrenOf(at('zk-server-a-1'), '/')).toEqual(['before', 'zookeeper']);
  });
});
