// Three shards of Valkey or Redis, each a primary and a replica, with stored keys besides those that the clients write.
import { isDeepStrictEqual } from 'node:util';
import slotOf from 'cluster-key-slot';
import { createCluster, untilPhase, waitOn } from '../../../test/support/clusters.ts';
import { runInPod } from '../../../test/support/pods.ts';
import {
  checkOf,
  reshard,
  rolesIn,
  setShards,
  shardedSpec,
  startClient,
  THREE_SHARDS,
} from '../../../test/support/redis-cluster.ts';
import { cli, startSetWriter } from '../../../test/support/redis.ts';
import { type Located, uniqueName } from '../../../test/support/sandbox.ts';
import { LEADER_FAULTS } from '../faults.ts';
import type { Client, Scene, Subject, Target } from '../subject.ts';

const KEYS = 60_000;
const SPARE = 3;

/**
 * Scripts for the primary of the shard that is to go. Left alone, a drain of this size is over before a fault can land. So
 * each slows it down, and ends once slots are on the move.
 */
const BRAKES = {
  atomic: `valkey-cli config set rdb-key-save-delay 400
    until valkey-cli cluster getslotmigrations | grep -qx snapshotting; do sleep 0.02; done`,
  keyByKey: `most=$(($(redis-cli dbsize) * 9 / 10))
    until [ "$(redis-cli dbsize)" -lt $most ] && redis-cli cluster nodes | grep -qe '->-'; do :; done
    redis-cli client pause 2000 write`,
};

async function startFollower(cluster: Located): Promise<Client> {
  const client = await startClient(cluster, KEYS, undefined, uniqueName('writer'));
  async function missingOf() {
    const missing = await client.missing();
    const stored = missing.filter((key) => key.startsWith('filled:'));
    if (stored.length > 0) throw new Error(`${stored.length} of the ${KEYS} stored keys are lost`);
    return missing;
  }
  return { ...client, missingOf };
}

/** A hash tag that puts a key in this primary's first range of slots. */
async function tagFor(primary: Located): Promise<string> {
  const range = /myself,master .* connected.*? (\d+)-(\d+)/.exec(await cli(primary, 'cluster', 'nodes'));
  if (!range) throw new Error(`${primary.name} has no range of slots`);
  for (let number = 0; ; number++) {
    const slot = slotOf(String(number));
    if (slot >= Number(range[1]) && slot <= Number(range[2])) return `{${number}}`;
  }
}

async function startLoyalist(cluster: Located, shard: number, primary: Located): Promise<Client> {
  const prefix = `${cluster.name}-shard-00${shard}`;
  const writer = await startSetWriter(cluster, prefix, `${primary.name}.${prefix}-headless`, await tagFor(primary));
  return { ...writer, missingOf: async (writes) => writer.missingOn((await rolesIn(cluster, 0)).primary, writes) };
}

async function aimAt(cluster: Located, shard: number): Promise<Scene> {
  const { primary: victim } = await rolesIn(cluster, shard);
  const [follower, loyalist] = await Promise.all([startFollower(cluster), startLoyalist(cluster, shard, victim)]);
  return { victim, follower, loyalist };
}

function drainTargets(brake: string): Target[] {
  const withSpare = (shard: number) => async (cluster: Located) => {
    await reshard(cluster, SPARE + 1);
    const { primary } = await rolesIn(cluster, SPARE);
    async function removeShard() {
      await Promise.all([runInPod(primary, ['timeout', '60', 'sh', '-c', brake]), setShards(cluster, SPARE)]);
      return { ...cluster, name: `${cluster.name}-shard-00${SPARE}` };
    }
    return { ...(await aimAt(cluster, shard)), removeShard };
  };
  const component = 'shard';
  return [
    { title: 'Sending primary', component, faults: ['drain-kill', 'drain-operator'], setScene: withSpare(SPARE) },
    { title: 'Receiving primary', component, faults: ['drain-kill'], setScene: withSpare(0) },
  ];
}

const shared = {
  // A primary pings within half of `cluster-node-timeout`, and stops when a whole one has passed with no answer. That is
  // 7.5 s, and it notices each on a timer.
  lossBoundMs: 8000,
  async untilWhole(cluster: Located, seconds: number) {
    const isWhole = async () => {
      await Promise.all([0, 1, 2].map((shard) => rolesIn(cluster, shard)));
      return isDeepStrictEqual(await checkOf(cluster), THREE_SHARDS);
    };
    await untilPhase(cluster, 'Running', { seconds });
    await waitOn(cluster, 'the nodes to agree on three shards', isWhole, { seconds, intervalMs: 500 });
  },
};

export const valkeyShards: Subject = {
  ...shared,
  title: 'Valkey 9 shards',
  targets: [
    { title: 'Primary', component: 'shard', faults: LEADER_FAULTS, setScene: (cluster) => aimAt(cluster, 1) },
    ...drainTargets(BRAKES.atomic),
  ],
  create: (cluster) => createCluster(cluster, shardedSpec('valkey-cluster', '9.1.0')),
};

/** Here for its other way of moving slots. */
export const redisShards: Subject = {
  ...shared,
  title: 'Redis 7.2 shards',
  targets: drainTargets(BRAKES.keyByKey),
  create: (cluster) => createCluster(cluster, shardedSpec('redis-cluster', '7.2.4')),
};
