// Adds and removes shards under a client's writes, with each way of moving slots.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { claimsOf, createCluster, deleteCluster, podsOf, uidsOf, untilPhase, waitOn } from '../support/clusters.ts';
import { useNamespace } from '../support/namespace.ts';
import { killOperator } from '../support/operator.ts';
import { runInPod } from '../support/pods.ts';
import {
  checkOf,
  type Client,
  FOUR_SHARDS,
  reshard,
  rolesIn,
  setShards,
  shardedSpec,
  startClient,
  THREE_SHARDS,
} from '../support/redis-cluster.ts';
import { cli, crashServer } from '../support/redis.ts';
import type { Located } from '../support/sandbox.ts';

const namespace = useNamespace('resharding');

/** Keeps a drain of the fourth shard from ending, until `lift`. `bites` says when it is stuck in the middle of a move. */
type Brake = (cluster: Located) => Promise<{ bites(): Promise<boolean>; lift(): Promise<unknown> }>;

const slowSnapshot: Brake = async (cluster) => {
  const { primary } = await rolesIn(cluster, 3);
  await cli(primary, 'config', 'set', 'rdb-key-save-delay', '200000');
  return {
    bites: async () => /waiting-to-snapshot|\nsnapshotting/.test(await cli(primary, 'cluster', 'getslotmigrations')),
    lift: () => cli(primary, 'config', 'set', 'rdb-key-save-delay', '0'),
  };
};

/** Some keys get a twin in their slot that the second receiver refuses, so a slot is left with keys at both ends. */
const choosyReceiver: Brake = async (cluster) => {
  const [{ primary }, source] = await Promise.all([rolesIn(cluster, 1), rolesIn(cluster, 3)]);
  const keys = (await cli(source.primary, 'scan', '0', 'count', '200')).match(/\S+/g)!.slice(1);
  const input = keys.filter((key) => !key.startsWith('{')).map((key) => `SET {${key}}twin 1\n`);
  await runInPod(source.primary, ['redis-cli', '-c'], { input: input.join('') });
  await cli(primary, 'acl', 'setuser', 'keelson', 'resetkeys', '~[^{]*');
  return {
    bites: async () => (await cli(primary, 'cluster', 'nodes')).includes('-<-'),
    lift: () => cli(primary, 'acl', 'setuser', 'keelson', 'allkeys'),
  };
};

describe.each([
  { way: 'atomically', name: 'valkey', version: '9.1.0', brake: slowSnapshot, command: 'cluster|migrateslots' },
  { way: 'key by key', name: 'redis', version: '7.2.4', brake: choosyReceiver, command: 'migrate' },
])('$name $version, $way', ({ name, version, brake, command }) => {
  const cluster = { namespace, name };
  let client: Client;

  beforeAll(async () => {
    await createCluster(cluster, shardedSpec(`${name}-cluster`, version));
    await untilPhase(cluster);
    client = await startClient(cluster, 30_000);
  });
  afterAll(async () => {
    await client.stop();
    await deleteCluster(cluster);
  });

  async function stuckInMidDrain() {
    const stuck = await brake(cluster);
    await setShards(cluster, 3);
    await waitOn(cluster, 'the drain to be under way', () => stuck.bites());
    return stuck;
  }

  test('a fourth shard gets a quarter of the slots', async () => {
    expect(await checkOf(cluster)).toEqual(THREE_SHARDS);
    await reshard(cluster, 4);
    expect(await checkOf(cluster)).toEqual(FOUR_SHARDS);
    expect(await cli((await rolesIn(cluster, 0)).primary, 'info', 'commandstats')).toContain(`cmdstat_${command}:`);
    expect(await client.missing()).toEqual([]);
  });

  test('a scale-in that is undone in mid-drain leaves the shard with its pods and its share', async () => {
    const pods = uidsOf(await podsOf(cluster));
    const stuck = await stuckInMidDrain();
    await setShards(cluster, 4);
    await stuck.lift();
    await untilPhase(cluster);
    expect(await checkOf(cluster)).toEqual(FOUR_SHARDS);
    expect(uidsOf(await podsOf(cluster))).toEqual(pods);
    expect(await client.missing()).toEqual([]);
  });

  test('a drain outlives the operator and the primaries at both ends, and only then does the shard go', async () => {
    const [source, receiver] = await Promise.all([rolesIn(cluster, 3), rolesIn(cluster, 1)]);
    await stuckInMidDrain();
    expect(await claimsOf(cluster, 'shard-003')).toHaveLength(2);
    await killOperator();
    await crashServer(source.primary);
    await crashServer(receiver.primary);
    await untilPhase(cluster);
    expect(await checkOf(cluster)).toEqual(THREE_SHARDS);
    await expect.poll(() => claimsOf(cluster, 'shard-003')).toEqual([]);
    expect(await client.missing()).toEqual([]);
  });
});
