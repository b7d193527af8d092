// Takes a shard out of a sharded cluster while the official driver writes at majority.
import { beforeAll, expect, test } from 'vitest';
import { claimsOf, createCluster, editCluster, untilMessage, untilPhase } from '../support/clusters.ts';
import { expectPasswordsHidden } from '../support/credentials.ts';
import {
  command,
  evaluate,
  memberOf,
  type MongoWriter,
  shardedSpec,
  shardsOf,
  startMongoWriter,
} from '../support/mongodb.ts';
import { useNamespace } from '../support/namespace.ts';
import { killOperator } from '../support/operator.ts';
import { tryInPod } from '../support/pods.ts';

const namespace = useNamespace('mongos');
const cluster = { namespace, name: 'sh' };
const router = memberOf(cluster, 0, 'mongos');
let writer: MongoWriter;
const [keeper, leaver] = ['sh-shard-000', 'sh-shard-001'];

const CHUNKS = `client.db('config').collection('chunks')`;
const SPREAD = `(await client.db('config').collection('collections').findOne({ _id: 'app.spread' })).uuid`;

const setShards = (shards: number) =>
  editCluster(cluster, ({ shardings = [] }) => Object.assign(shardings[0]!, { shards }));

beforeAll(async () => {
  await createCluster(cluster, shardedSpec(2));
  await untilPhase(cluster);
  await command(router, { enableSharding: 'app', primaryShard: leaver });
  await command(router, { balancerStop: 1 });
  // Both chunks start on the database's primary shard, and the writer's keys fall on both sides of the split.
  await command(router, { shardCollection: 'app.spread', key: { _id: 1 } });
  await command(router, { split: 'app.spread', middle: { _id: 'spread/5' } });
  writer = await startMongoWriter(cluster, ['spread', 'whole']);
});

test('a stopped balancer is named, and undoing the scale-in keeps the shard', async () => {
  await setShards(1);
  await untilMessage(cluster, /The balancer is stopped.*holds \d+ chunks and 1 database/);
  await setShards(2);
  await untilPhase(cluster);
  expect(await shardsOf(router)).toEqual([keeper, leaver]);
});

test('a router asks for a password, and none is in an argument list, a log, an event, a status or a ConfigMap', async () => {
  const { output } = await tryInPod(router, ['mongoexport', '--db=app', '--collection=whole', '--limit=1']);
  expect(output).toMatch(/requires authentication/);
  await expectPasswordsHidden(cluster, '--configdb');
});

test('a jumbo chunk is named, and holds the drain half-way', async () => {
  await setShards(1);
  await untilMessage(cluster, /The balancer is stopped/);
  await evaluate(router, `${CHUNKS}.updateOne({ shard: '${leaver}', uuid: ${SPREAD} }, { $set: { jumbo: true } })`);
  await command(router, { balancerStart: 1 });
  await untilMessage(cluster, /A jumbo chunk of app.spread cannot leave .*holds 1 chunk and 1 database/);
});

test("with the operator killed in mid-drain, a shard that holds chunks and is a database's primary leaves", async () => {
  await evaluate(
    router,
    `${CHUNKS}.findOne({ jumbo: true }).then(({ min, max }) => client.db('admin').command({ clearJumboFlag: 'app.spread', bounds: [min, max] }))`,
  );
  await killOperator();
  await untilPhase(cluster);

  expect(await shardsOf(router)).toEqual([keeper]);
  expect(await evaluate(router, `client.db('config').collection('databases').distinct('primary')`)).toEqual([keeper]);
  await expect.poll(async () => (await claimsOf(cluster)).length).toBe(2);
  const writes = await writer.stop();
  expect(new Set(writes.map(({ key }) => key.split('/')[0]))).toEqual(new Set(['spread', 'whole']));
  expect(await writer.missingOn(router, writes)).toEqual([]);
});
