// Each kind of engine gives back all that it held, under another name and at another size.
import { describe, expect, test } from 'vitest';
import { falkordbShards, mongodbSet, mongodbShards, type Sample, zookeeper } from '../support/backup-samples.ts';
import { restore, startBackup, takeBackup, untilBackup, untilCompleted } from '../support/backups.ts';
import { useRepository } from '../support/backup-repository.ts';
import { createCluster, deleteCluster, untilPhase } from '../support/clusters.ts';
import { command, evaluate, memberOf, settingOf } from '../support/mongodb.ts';
import { useNamespace } from '../support/namespace.ts';
import { cli } from '../support/redis.ts';
import type { Located } from '../support/sandbox.ts';
import { membershipOf, serverOf, zkCli } from '../support/zookeeper.ts';

const repoName = useRepository();
const namespace = useNamespace('backup-engines');
const isLong = Boolean(process.env.KEELSON_TEST_LONG);

async function seeded(name: string, sample: Sample, size: number) {
  const original = { namespace, name };
  await createCluster(original, { ...sample.spec(size), backup: { method: sample.method, repoName } });
  await untilPhase(original);
  await sample.seed(original);
  return { original, copy: { namespace, name: `${name}-copy` } };
}

test('ZooKeeper keeps its ACLs, versions and sequence counters, and has its own members', async () => {
  const { original, copy } = await seeded('zk', zookeeper, 1);
  const held = await zookeeper.survey(original);
  expect(held).toEqual(expect.arrayContaining(['hidden', 'dataVersion = 1', "'ip,'10.0.0.0/8"]));
  const backup = await takeBackup(original, 'zookeeper');
  await deleteCluster(original);

  await restore(copy, zookeeper.spec(3), backup);
  expect(await zookeeper.survey(copy)).toEqual(held);
  const output = await zkCli(serverOf(copy, 2), 'get /app/secret', 'create -s /app/queue/item three');
  expect(output).toMatch(/Insufficient permission : \/app\/secret[^]*Created \/app\/queue\/item0000000002/);
  expect(Object.keys(await membershipOf(serverOf(copy, 1)))).toEqual([0, 1, 2].map((n) => serverOf(copy, n).name));
  await deleteCluster(copy);
});

test("FalkorDB's shards keep their graphs, indexes and expiry times, and spread over one more", async () => {
  const { original, copy } = await seeded('graphs', falkordbShards, 3);
  const held = await falkordbShards.survey(original);
  expect(held.filter((line) => line.startsWith('- index'))).toHaveLength(24);
  const backup = await takeBackup(original, 'shard');
  await deleteCluster(original);

  await restore(copy, falkordbShards.spec(4), backup);
  // MIGRATE sends the time that a key has left, so one that goes on to the new shard expires later by its journey.
  const roughly = (line: string) => (/^\d+$/.test(line) ? Math.floor(Number(line) / 60_000) : line);
  expect((await falkordbShards.survey(copy)).map(roughly)).toEqual(held.map(roughly));
  const check = await cli({ namespace, name: `${copy.name}-shard-000-0` }, '--cluster', 'check', '127.0.0.1:6379');
  expect(check.match(/\| 4096 slots \|/g)).toHaveLength(4);
  await deleteCluster(copy);
});

describe('MongoDB', () => {
  /** More than one answer or one insert holds, and one document of nearly the largest size. */
  const addBulk = (pod: Located) =>
    evaluate(
      pod,
      `client.db('logs').collection('bulk').insertMany(
        Array.from({ length: 2000 }, (_, _id) => ({ _id, bytes: require('crypto').randomBytes(_id === 500 ? 16e6 : 4000) }))
      ).then(() => true)`,
    );

  test('a replica set keeps its types, indexes, options, views and users', async () => {
    const { original, copy } = await seeded('set', mongodbSet, 1);
    await addBulk(memberOf(original, 0));
    const held = await mongodbSet.survey(original);
    expect(held).toContain('alice reads orders: 300, and odd: Unauthorized');
    // With no history, the moment of the backup would be forgotten as it is read.
    await command(memberOf(original, 0), { setParameter: 1, minSnapshotHistoryWindowInSeconds: 0 });
    const backup = await takeBackup(original, 'mongodb');
    expect(await settingOf(memberOf(original, 0), 'minSnapshotHistoryWindowInSeconds')).toBe(0);
    await deleteCluster(original);

    await restore(copy, mongodbSet.spec(2), backup);
    expect(await mongodbSet.survey(copy)).toEqual(held);
    await deleteCluster(copy);
  });

  test.runIf(isLong)('shards are read as of one moment with the balancer stopped, and keep their keys', async () => {
    const { original, copy } = await seeded('shards', mongodbShards, 2);
    const router = memberOf(original, 0, 'mongos');
    const balancer = async () => (await command<{ mode: string }>(router, { balancerStatus: 1 })).mode;
    await addBulk(router);
    const held = await mongodbShards.survey(original);
    expect(held).toContain('logs.events: sharded by {"_id":"hashed"}');

    const started = await startBackup(original, 'shard');
    await untilBackup(started, 'to read', ({ dataSize }) => Number(dataSize) > 0);
    expect(await balancer()).toBe('off');
    const backup = await untilCompleted(started);
    await expect.poll(balancer).toBe('full');
    await deleteCluster(original);

    await restore(copy, mongodbShards.spec(1), backup);
    expect(await mongodbShards.survey(copy)).toEqual(held);
    await deleteCluster(copy);
  });
});
