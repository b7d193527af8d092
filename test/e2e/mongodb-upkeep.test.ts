// The slower MongoDB cases, most of which roll every server. They run with KEELSON_TEST_LONG=1.
import { beforeAll, describe, expect, test } from 'vitest';
import { Claim, Pod, Secret } from '../../src/api/core.ts';
import {
  changeComponent,
  claimsOf,
  createCluster,
  editCluster,
  incarnationsOf,
  partsOf,
  uidsOf,
  untilMessage,
  untilPhase,
  waitOn,
} from '../support/clusters.ts';
import { historyOf, isDeletion, orderOf } from '../support/history.ts';
import {
  command,
  compatibilityOf,
  evaluate,
  memberOf,
  type MongoWriter,
  primaryOf,
  replicaSetSpec,
  shardedSpec,
  shardsOf,
  startMongoWriter,
  votesOf,
} from '../support/mongodb.ts';
import { useNamespace } from '../support/namespace.ts';
import { deletePod, runInPod } from '../support/pods.ts';
import { requestsFor } from '../support/requests.ts';
import { client } from '../support/sandbox.ts';

const IS_LONG = process.env.KEELSON_TEST_LONG !== undefined;
const PATIENTLY = { seconds: 500 };

describe.runIf(IS_LONG)('a replica set', () => {
  const namespace = useNamespace('mongodb-upkeep');
  const cluster = { namespace, name: 'rs' };
  const member = (ordinal: number) => memberOf(cluster, ordinal);
  const reconfigure = (key: string, value: string, phase?: 'Failed') =>
    requestsFor(client, cluster).run(
      { type: 'Reconfiguring', reconfigures: [{ componentName: 'mongodb', parameters: [{ key, value }] }] },
      phase,
    );
  let writer: MongoWriter;

  beforeAll(async () => {
    await createCluster(cluster, replicaSetSpec({ tls: true }));
    await untilPhase(cluster, 'Running', PATIENTLY);
    writer = await startMongoWriter(cluster);
  });

  test('a new certificate is served with no restart', async () => {
    const handshake = 'openssl s_client -connect localhost:27017 </dev/null 2>/dev/null | openssl x509 -noout -serial';
    const served = () => Promise.all([0, 1, 2].map((ordinal) => runInPod(member(ordinal), ['bash', '-c', handshake])));
    const [before, [old]] = await Promise.all([incarnationsOf(cluster), served()]);
    await changeComponent(cluster, { issuer: { lifetime: '30d' } });
    await expect.poll(served).not.toContain(old);
    expect(await incarnationsOf(cluster)).toEqual(before);
  });

  test('a value with which the server does not start reaches one secondary, and is taken back', async () => {
    const [primary, before] = await Promise.all([primaryOf(cluster), incarnationsOf(cluster)]);
    await reconfigure('setParameter.noSuchThing', '1', 'Failed');
    await untilPhase(cluster);
    const restarted = Object.entries(await incarnationsOf(cluster)).filter(([name, now]) => now !== before[name]);
    expect(restarted).toHaveLength(1);
    expect(restarted[0]).not.toContain(primary.name);
  });

  test('a member that loses its volume copies the data and gets its vote back', async () => {
    const before = uidsOf(await claimsOf(cluster));
    await client.delete(Claim, { namespace, name: `data-${member(0).name}` });
    await expect
      .poll(async () => uidsOf(await claimsOf(cluster)).filter((uid) => !before.includes(uid)))
      .toHaveLength(1);
    await waitOn(cluster, 'three votes', async () => Object.values(await votesOf(member(0))).join() === '1,1,1');
    await untilPhase(cluster);
    await writer.expectNothingLostOn(await primaryOf(cluster));
  });

  test('a deleted primary hands over', async () => {
    await deletePod(await primaryOf(cluster));
    await untilPhase(cluster);
    await writer.expectNothingLostOn(await primaryOf(cluster));
  });

  test('a new key and a new password roll the secondaries first', async () => {
    const primary = await primaryOf(cluster);
    using pods = await historyOf(Pod, partsOf(cluster));
    const secretOf = (account: string) => ({ namespace, name: `rs-mongodb-account-${account}` });
    await client.patch(Secret, secretOf('keyfile'), { stringData: { password: 'AnotherKey0123456789' } });
    await client.patch(Secret, secretOf('root'), { stringData: { password: 'a "new" $one' } });
    await pods.first(
      'the primary to restart',
      (change) => isDeletion(change) && change.object.metadata.name === primary.name,
    );
    await untilPhase(cluster, 'Running', PATIENTLY);
    expect(orderOf(pods, isDeletion).indexOf(primary.name)).toBe(2);

    const writes = await writer.acknowledged();
    const now = await primaryOf(cluster);
    expect(await evaluate(now, 'process.env.MONGODB_ROOT_PASSWORD')).toBe('a "new" $one');
    expect(await writer.missingOn(now, writes)).toEqual([]);
  });
});

describe.runIf(IS_LONG)('a sharded cluster', () => {
  const namespace = useNamespace('mongos-upkeep');
  const cluster = { namespace, name: 'sh' };
  const router = memberOf(cluster, 0, 'mongos');
  const editSharding = (fields: object) =>
    editCluster(cluster, ({ shardings = [] }) => Object.assign(shardings[0]!, fields));
  async function setShards(shards: number, offline?: string[]): Promise<void> {
    await editSharding({ shards, offline });
    await untilPhase(cluster, 'Running', PATIENTLY);
    expect(await shardsOf(router)).toHaveLength(shards);
  }
  let writer: MongoWriter;

  beforeAll(async () => {
    await createCluster(
      cluster,
      shardedSpec(1, {
        serviceVersion: '7.0.28',
        tls: true,
        persistentVolumeClaimRetentionPolicy: { whenScaled: 'Retain' },
      }),
    );
    await untilPhase(cluster, 'Running', PATIENTLY);
    writer = await startMongoWriter(cluster);
  });

  test('an upgrade takes the config servers, the shards, the routers, and then the compatibility version', async () => {
    using pods = await historyOf(Pod, partsOf(cluster));
    const components = ['mongos', 'shard', 'config-server'].map((componentName) => ({
      componentName,
      serviceVersion: '8.0.17',
    }));
    await requestsFor(client, cluster).run({ type: 'Upgrade', upgrade: { components } });
    expect(await compatibilityOf(memberOf(cluster, 0, 'shard-000'))).toEqual({ version: '8.0' });
    expect(orderOf(pods, isDeletion)).toEqual(['sh-config-server-0', 'sh-shard-000-0', 'sh-mongos-0']);
    await writer.expectNothingLostOn(router);
  });

  test('an unsharded collection that was placed on a new shard leaves it with the shard', async () => {
    await setShards(2);
    await command(router, { shardCollection: 'app.spread', key: { _id: 'hashed' } });
    // By default a move lasts at least five minutes.
    await command(memberOf(cluster, 0, 'config-server'), {
      setParameter: 1,
      reshardingMinimumOperationDurationMillis: 0,
    });
    await command(router, { moveCollection: 'app.notes', toShard: 'sh-shard-001' });
    await setShards(1);
    await writer.expectNothingLostOn(router);
  });

  test("a removed shard's kept volumes are not taken back, and the status gives a way out", async () => {
    await editSharding({ shards: 2 });
    await untilMessage(cluster, /those of a removed shard; list it in `offline`/);
    await setShards(2, ['sh-shard-001']);
    expect(await shardsOf(router)).toEqual(['sh-shard-000', 'sh-shard-002']);
  });

  test('it comes back from a stop', async () => {
    const requests = requestsFor(client, cluster);
    await requests.run({ type: 'Stop' });
    await requests.run({ type: 'Start' });
    await writer.expectNothingLostOn(router);
  });
});
