// A Cluster of ZooKeeper with `tls: true`. Each test starts where the last one ended.
import { beforeAll, describe, expect, test } from 'vitest';
import { Secret } from '../../src/api/core.ts';
import { createCluster, editComponent, incarnationsOf, untilPhase, waitOn } from '../support/clusters.ts';
import { useNamespace } from '../support/namespace.ts';
import { client } from '../support/sandbox.ts';
import { dataOf, isServed, tlsFlags, voters } from '../support/stackable.ts';
import { childrenOf, membershipOf, serverOf, zkCli, zookeeperSpec } from '../support/zookeeper.ts';

const namespace = useNamespace('zookeeper-tls');
const cluster = { namespace, name: 'zk' };
const [first, second] = [0, 1].map((ordinal) => serverOf(cluster, ordinal));
const ADDRESS = 'zk-zookeeper-readable:2181';
const [CA, OWN] = ['/keelson/tls/ca.crt', '/keelson/tls/tls.pem'];
const patiently = { seconds: 500 };

beforeAll(async () => {
  await createCluster(cluster, zookeeperSpec({ replicas: 1, tls: true }));
  await untilPhase(cluster, 'Running', patiently);
});

test('clients are served only over TLS', async () => {
  expect(await Promise.all([isServed(first, ADDRESS, tlsFlags(CA)), isServed(first, ADDRESS)])).toEqual([true, false]);
});

describe.runIf(process.env.KEELSON_TEST_LONG)('changes', () => {
  test('a new CA restarts no server, and a new server joins under it', async () => {
    await zkCli(first, 'create /before');
    const before = await incarnationsOf(cluster);
    const trust = async () => (await dataOf({ namespace, name: 'zk-ca' }))['ca.crt'];
    const former = await trust();
    await client.delete(Secret, { namespace, name: 'zk-ca-key' });
    await waitOn(cluster, 'the old CA to be dropped', async () => !(await trust()).includes(former));

    await editComponent(cluster, { replicas: 2 });
    await untilPhase(cluster, 'Running', patiently);
    expect(await membershipOf(second)).toEqual(voters(first.name, second.name));
    expect(await incarnationsOf(cluster)).toMatchObject(before);
  });

  test('with ssl.clientAuth at need, a client must show a certificate', async () => {
    await editComponent(cluster, { configs: [{ name: 'zookeeper-config', variables: { 'ssl.clientAuth': 'need' } }] });
    await untilPhase(cluster, 'Running', patiently);
    const served = (key) => isServed(first, ADDRESS, tlsFlags(CA, key));
    expect([await served(OWN), await served(undefined)]).toEqual([true, false]);
  });

  test('TLS is turned off across a stop, and the data stays', async () => {
    await editComponent(cluster, { stop: true });
    await untilPhase(cluster, 'Stopped');
    await editComponent(cluster, { stop: false, tls: false });
    await untilPhase(cluster, 'Running', patiently);
    expect(await isServed(first, ADDRESS)).toBe(true);
    expect(await childrenOf(second, '/')).toContain('before');
  });
});
