// Sharded Valkey, Redis and FalkorDB for tests, looked at through the servers' own clients.
import type { ShardingSpec } from '../../src/api/cluster.ts';
import { accountOf, claimTemplate, type ClusterSpec, editCluster, podsOf, untilPhase, waitOn } from './clusters.ts';
import { NODE_PROGRAM, startNodeWriter } from './node-writer.ts';
import { runInPod } from './pods.ts';
import { cli } from './redis.ts';
import type { Located } from './sandbox.ts';

export function shardedSpec(shardingDef: string, serviceVersion: string, shards = 3): ClusterSpec {
  // Without a request for CPU, a server on a busy node is silent for long enough to count as failed.
  const resources = { requests: { cpu: '50m' } };
  const template = { serviceVersion, replicas: 2, resources, volumeClaimTemplates: [claimTemplate('data')] };
  return { shardings: [{ name: 'shard', shardingDef, shards, template }] };
}

/** Returns at once. */
export function editSharding(cluster: Located, edit: (sharding: ShardingSpec) => unknown) {
  return editCluster(cluster, ({ shardings = [] }) => shardings.forEach(edit));
}

export const setShards = (cluster: Located, shards: number) => editSharding(cluster, (spec) => (spec.shards = shards));

export async function reshard(cluster: Located, shards: number): Promise<void> {
  await setShards(cluster, shards);
  await untilPhase(cluster);
}

/** Shard 2 is `shard-002`. */
export async function membersOf(cluster: Located, shard: number) {
  const pods = await podsOf(cluster, `shard-00${shard}`);
  return pods.map(({ metadata: { name } }) => ({ namespace: cluster.namespace, name }));
}

/** Asks the servers, not the labels. */
export function rolesIn(cluster: Located, shard: number): Promise<{ primary: Located; replica: Located }> {
  return waitOn(cluster, `a primary and a replica in shard ${shard}`, async () => {
    const members = await membersOf(cluster, shard);
    const roles = await Promise.all(members.map((pod) => cli(pod, 'role')));
    const [primary, replica] = [/^master/, /^slave[^]*connected/].map((role) =>
      members.find((_, index) => role.test(roles[index] ?? '')),
    );
    return primary && replica && { primary, replica };
  });
}

/** What the engine's own check finds, from the first shard: each primary's slots, and how many nodes there are. */
export async function checkOf(cluster: Located) {
  const { primary } = await rolesIn(cluster, 0);
  const findings = await cli(primary, '--cluster', 'check', '127.0.0.1:6379');
  return {
    slots: [...findings.matchAll(/\| (\d+) slots \|/g)].map(([, slots]) => Number(slots)).sort((a, b) => a - b),
    nodes: (await cli(primary, 'cluster', 'nodes')).split('\n').length,
  };
}

export const THREE_SHARDS = { slots: [5461, 5461, 5462], nodes: 6 };
export const FOUR_SHARDS = { slots: [4096, 4096, 4096, 4096], nodes: 8 };

/** Enough to store or read a million keys on a busy machine. */
const seconds = 600;

/** Stores `keys` keys, and then writes more without pause. With `ca`, it expects a certificate for db.example.com. */
export async function startClient(cluster: Located, keys: number, ca?: string, pod = `${cluster.name}-client`) {
  const { namespace, name } = cluster;
  const writer = await startNodeWriter({ namespace, name: pod }, 'redis-cluster-client.ts', {
    SEEDS: [0, 1, 2].map((shard) => `${name}-shard-00${shard}-headless`).join(' '),
    PASSWORD: (await accountOf(cluster, 'shard-000', 'default')).password,
    CA: ca,
  });
  await runInPod(writer.pod, [...NODE_PROGRAM, 'fill', String(keys)], { seconds });

  /** The stored keys and acknowledged writes that cannot be read back. */
  async function missing(): Promise<string[]> {
    await writer.untilWriting();
    const input = (await writer.acknowledged()).map(({ key }) => key).join(' ');
    return (await runInPod(writer.pod, [...NODE_PROGRAM, 'missing', String(keys)], { input, seconds }))
      .split('\n')
      .filter(Boolean);
  }
  return { ...writer, missing };
}

export type Client = Awaited<ReturnType<typeof startClient>>;
