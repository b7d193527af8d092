// A sharded MongoDB whose shards have three members, behind one router and one config server that are never harmed.
import { isDeepStrictEqual } from 'node:util';
import { createCluster, untilPhase, waitOn } from '../../../test/support/clusters.ts';
import {
  command,
  evaluate,
  memberOf,
  primaryOf,
  shardedSpec,
  shardsOf,
  startMongoWriter,
  statesOf,
} from '../../../test/support/mongodb.ts';
import { reshard, setShards } from '../../../test/support/redis-cluster.ts';
import { type Located, uniqueName } from '../../../test/support/sandbox.ts';
import type { Write } from '../../../test/support/writer.ts';
import type { Scene, Subject } from '../subject.ts';

const [KEEPER, SPARE] = ['shard-000', 'shard-001'];
/** Of a kilobyte each, which is enough for their move to outlast the aiming of a fault. */
const DOCUMENTS = 20_000;

const routerOf = (cluster: Located) => memberOf(cluster, 0, 'mongos');

/** The upper half of a new collection is put on the shard. It has the stored documents, and half of the client's. */
async function aimAt(cluster: Located, shard: string): Promise<Scene> {
  const [router, name] = [routerOf(cluster), uniqueName('spread')];
  const [collection, middle] = [`app.${name}`, { _id: `${name}/5` }];
  const commands = [
    { enableSharding: 'app', primaryShard: `${cluster.name}-${KEEPER}` },
    { shardCollection: collection, key: { _id: 1 } },
    { split: collection, middle },
    // The range cannot come back until its old owner has cleaned up, which would otherwise be in 15 minutes.
    { moveChunk: collection, find: middle, to: `${cluster.name}-${shard}`, _waitForDelete: true },
  ];
  for (const document of commands) await command(router, document);
  const stored = `client.db('app').collection('${name}')`;
  const documents = `Array.from({ length: ${DOCUMENTS} }, (_, n) => ({ _id: '${name}/stored/' + n, text: 'x'.repeat(1000) }))`;
  await evaluate(router, `${stored}.insertMany(${documents}, { writeConcern: { w: 'majority' } }).then(() => {})`);

  const [writer, victim] = await Promise.all([startMongoWriter(cluster, [name]), primaryOf(cluster, shard)]);
  async function missingOf(writes: readonly Write[]) {
    const count = await evaluate<number>(router, `${stored}.countDocuments({ text: { $exists: true } })`);
    if (count !== DOCUMENTS) throw new Error(`${count} of the ${DOCUMENTS} stored documents are left`);
    return writer.missingOn(router, writes);
  }
  return { victim, follower: { ...writer, missingOf } };
}

async function withSpare(cluster: Located): Promise<Scene> {
  await reshard(cluster, 2);
  const scene = await aimAt(cluster, SPARE);
  const untilSending = `{
    const started = async () => (await client.db('admin').command({ serverStatus: 1 })).shardingStatistics.countDonorMoveChunkStarted;
    while (!(await started())) await timers.promises.setTimeout(20);
  }`;
  async function removeShard() {
    await Promise.all([evaluate(scene.victim, untilSending), setShards(cluster, 1)]);
    return { ...cluster, name: `${cluster.name}-${SPARE}` };
  }
  return { ...scene, removeShard };
}

export const mongodbShards: Subject = {
  title: 'MongoDB shards',
  targets: [
    { title: 'Primary', component: 'shard', faults: ['kill'], setScene: (cluster) => aimAt(cluster, KEEPER) },
    { title: 'Sending primary', component: 'shard', faults: ['drain-kill', 'drain-operator'], setScene: withSpare },
  ],
  create(cluster) {
    const spec = shardedSpec(1);
    for (const { template } of spec.shardings ?? []) template.replicas = 3;
    return createCluster(cluster, spec);
  },
  async untilWhole(cluster, seconds) {
    const isWhole = async () =>
      Object.values(await statesOf(cluster, KEEPER))
        .toSorted()
        .join() === 'PRIMARY,SECONDARY,SECONDARY' &&
      isDeepStrictEqual(await shardsOf(routerOf(cluster)), [`${cluster.name}-${KEEPER}`]);
    await untilPhase(cluster, 'Running', { seconds });
    await waitOn(cluster, 'one whole shard', isWhole, { seconds, intervalMs: 500 });
  },
};
