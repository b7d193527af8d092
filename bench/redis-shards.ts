// Rows 1, 2 and 6 for Redis shards: create, scale and restart a sharding, and drain one shard of four.
import { Component } from '../src/api/kinds.ts';
import {
  type ClusterSpec,
  createCluster,
  deleteCluster,
  podsOf,
  untilPhase,
  waitOn,
} from '../test/support/clusters.ts';
import { historyOf } from '../test/support/history.ts';
import { runInPod } from '../test/support/pods.ts';
import { editSharding, setShards, shardedSpec, startClient } from '../test/support/redis-cluster.ts';
import { cli } from '../test/support/redis.ts';
import type { Located } from '../test/support/sandbox.ts';
import { floorOf } from './floor.ts';
import { measureLifecycle, type Workload } from './lifecycle.ts';
import { type Bench, repeat, timed } from './measure.ts';
import type { Result, Sample } from './report.ts';

const SERVERS = [
  { title: 'Redis 7.2, key by key', flavour: 'redis', version: '7.2.4' },
  { title: 'Redis 8, atomic', flavour: 'redis', version: '8.6.3' },
  { title: 'Valkey 9, atomic', flavour: 'valkey', version: '9.1.0' },
] as const;

type Server = (typeof SERVERS)[number];

function specOf({ flavour, version }: Server, shards: number): ClusterSpec {
  const spec = shardedSpec(`${flavour}-cluster`, version, shards);
  // The sandbox lowers any request for CPU to this, and KubeBlocks would replace the changed pods for ever.
  const fields = { name: flavour, disableExporter: true, resources: { requests: { cpu: '1m' } } };
  for (const { template } of spec.shardings ?? []) Object.assign(template, fields);
  return spec;
}

/** The floor's three and five members stand for as many shards, and `extra` more. */
const floorFor = (server: Server, cluster: Located, extra = 0) =>
  floorOf(
    {
      component: 'shard',
      spec: ({ replicas = 3 } = {}) => specOf(server, replicas + extra),
      logs: { serving: /Ready to accept connections/ },
    },
    cluster,
  );

const threeShards: Workload = {
  title: 'Redis shards',
  podsEach: 2,
  create: (cluster) => createCluster(cluster, specOf(SERVERS[0], 3)),
  annotate: (cluster, annotations) => editSharding(cluster, ({ template }) => (template.annotations = annotations)),
  resize: setShards,
  async serves(cluster, shards) {
    const reports = await Promise.all(
      (await podsOf(cluster)).map(({ metadata: { name } }) => cli({ ...cluster, name }, 'cluster', 'info')),
    );
    return reports.every(
      (report) => report.includes('cluster_state:ok') && report.includes(`cluster_size:${shards}\r`),
    );
  },
  // Its servers only start. They never meet, and no slot moves.
  floor: (cluster) => floorFor(SERVERS[0], cluster),
  restartFloor: async (floor) => async () => {
    await floor.replace((pod) => pod.endsWith('-1'));
    return floor.replace((pod) => pod.endsWith('-0'));
  },
};

export async function* redisShards(bench: Bench): AsyncGenerator<Result> {
  const { rows, repeats, namespace, keys } = bench;
  if (rows.includes(1) || rows.includes(2)) yield* measureLifecycle(bench, threeShards);
  for (const [index, server] of rows.includes(6) ? SERVERS.entries() : []) {
    const rounds = await repeat(repeats, async (round) => ({
      drained: await drain(server, { namespace, name: `drained-${index}-${round}` }, keys),
      rebalanced: await rebalance(server, { namespace, name: `by-hand-${index}-${round}` }, keys),
    }));
    yield {
      row: 6,
      work: `${server.title}: drain one shard of four, ${keys} keys in all`,
      samples: rounds.map(({ drained }) => drained),
      beside: { name: '`--cluster rebalance`', samples: rounds.map(({ rebalanced }) => rebalanced) },
    };
  }
}

/** Times `work` under a client's writes, and fails if it loses a key. */
async function withKeys(cluster: Located, keys: number, work: () => Promise<number>): Promise<Sample> {
  const client = await startClient(cluster, keys);
  const sample = await timed(work);
  const missing = await client.missing();
  if (missing.length > 0) throw new Error(`${cluster.name} lost ${missing.length} keys`);
  await client.stop();
  return sample;
}

/** From the edit until the shard, shown to be empty, is deleted. */
async function drain(server: Server, cluster: Located, keys: number): Promise<Sample> {
  await createCluster(cluster, specOf(server, 4));
  await untilPhase(cluster);
  const fieldSelector = `metadata.name=${cluster.name}-shard-003`;
  using history = await historyOf(Component, { namespace: cluster.namespace, fieldSelector });
  const sample = await withKeys(cluster, keys, async () => {
    await setShards(cluster, 3);
    return (await history.first('the shard to go', ({ object }) => object.metadata.deletionTimestamp)).at;
  });
  await deleteCluster(cluster);
  return sample;
}

/** On the same pods, with no operator to undo what the server's own tool does. */
async function rebalance(server: Server, cluster: Located, keys: number): Promise<Sample> {
  const floor = floorFor(server, cluster, 1);
  await floor.create();
  const pods = await waitOn(cluster, 'addresses', async () => {
    const found = await podsOf(cluster);
    return found.every(({ status }) => status?.podIP) && found;
  });
  // The tool makes primaries of those that come first.
  const addresses = ['-0', '-1'].flatMap((ordinal) =>
    pods.filter(({ metadata }) => metadata.name.endsWith(ordinal)).map(({ status }) => `${status?.podIP}:6379`),
  );
  const last = { namespace: cluster.namespace, name: `${cluster.name}-shard-003-0` };
  await cli(last, '--cluster', 'create', ...addresses, '--cluster-replicas', '1', '--cluster-yes');
  await waitOn(cluster, 'the nodes to agree', () => cli(last, '--cluster', 'check', '127.0.0.1:6379'));
  const weight = `${await cli(last, 'cluster', 'myid')}=0`;
  const sample = await withKeys(cluster, keys, async () => {
    const command = [`${server.flavour}-cli`, '--cluster', 'rebalance', '127.0.0.1:6379', '--cluster-weight', weight];
    await runInPod(last, command, { seconds: 1800 });
    return Date.now();
  });
  await floor.remove();
  return sample;
}
