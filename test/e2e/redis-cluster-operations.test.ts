// OpsRequests on a whole sharding, and a drain that runs out of time. The server is Redis 8, whose migration is atomic.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ShardingDefinition } from '../../src/api/kinds.ts';
import { ANNOTATION } from '../../src/api/labels.ts';
import {
  createCluster,
  deleteCluster,
  incarnationsOf,
  namesOf,
  podsOf,
  uidsOf,
  untilMessage,
  untilPhase,
} from '../support/clusters.ts';
import { expectPasswordsHidden } from '../support/credentials.ts';
import { useNamespace } from '../support/namespace.ts';
import {
  checkOf,
  type Client,
  FOUR_SHARDS,
  rolesIn,
  setShards,
  shardedSpec,
  startClient,
  THREE_SHARDS,
} from '../support/redis-cluster.ts';
import { cli, cliAs } from '../support/redis.ts';
import { requestsFor } from '../support/requests.ts';
import { client as api } from '../support/sandbox.ts';

const namespace = useNamespace('shard-operations');
const cluster = { namespace, name: 'redis' };
const definition = { name: `impatient-${namespace}` };
const requests = requestsFor(api, cluster);
const componentName = 'shard';
let client: Client;

const setBudget = (timeoutSeconds: number) =>
  api.apply(ShardingDefinition, {
    apiVersion: ShardingDefinition.apiVersion,
    kind: ShardingDefinition.kind,
    metadata: { ...definition, annotations: { [ANNOTATION.mutable]: 'true' } },
    spec: {
      template: { compDef: 'redis-cluster-8' },
      provisionStrategy: 'Parallel',
      updateStrategy: 'Parallel',
      lifecycleActions: { shardRemove: { timeoutSeconds } },
    },
  });

beforeAll(async () => {
  await setBudget(3);
  await createCluster(cluster, shardedSpec(definition.name, '8.4.0'));
  await untilPhase(cluster);
  client = await startClient(cluster, 10_000);
});
afterAll(async () => {
  await deleteCluster(cluster);
  await api.delete(ShardingDefinition, definition);
});

const switchover = (instanceName: string, candidateName: string) => ({
  type: 'Switchover' as const,
  switchover: [{ componentName, instanceName, candidateName }],
});

test("a Switchover under the sharding's name moves the primary of one shard, and loses no write", async () => {
  const [{ primary, replica }, other] = await Promise.all([rolesIn(cluster, 1), rolesIn(cluster, 2)]);
  const status = await requests.run(switchover(primary.name, replica.name));
  expect(Object.keys(status.components ?? {})).toEqual([componentName]);
  expect(await rolesIn(cluster, 1)).toEqual({ primary: replica, replica: primary });
  expect(await rolesIn(cluster, 2)).toEqual(other);
  expect(await client.missing()).toEqual([]);
});

test('a candidate from another shard is refused', async () => {
  const [own, other] = await Promise.all([rolesIn(cluster, 0), rolesIn(cluster, 2)]);
  const { message } = await requests.run(switchover(own.primary.name, other.replica.name), 'Failed');
  expect(message).toContain(`candidateName: ${other.replica.name}`);
  expect(message).toContain(`choose ${own.replica.name}`);
});

test('a Reconfiguring reaches every member without a restart', async () => {
  const before = await incarnationsOf(cluster);
  const parameters = [{ key: 'maxmemory-policy', value: 'volatile-lfu' }];
  await requests.run({ type: 'Reconfiguring', reconfigures: [{ componentName, parameters }] });
  for (const name of Object.keys(before)) {
    expect(await cli({ namespace, name }, 'config', 'get', 'maxmemory-policy')).toContain('volatile-lfu');
  }
  expect(await incarnationsOf(cluster)).toEqual(before);
});

test('a Restart replaces every pod, and loses no write', async () => {
  const before = uidsOf(await podsOf(cluster));
  await requests.run({ type: 'Restart', restart: [{ componentName }] });
  expect(uidsOf(await podsOf(cluster)).filter((uid) => before.includes(uid))).toEqual([]);
  expect(await client.missing()).toEqual([]);
});

test('a HorizontalScaling with `shards` ends when the new shard has its share', async () => {
  await requests.run({ type: 'HorizontalScaling', horizontalScaling: [{ componentName, shards: 4 }] });
  expect(await checkOf(cluster)).toEqual(FOUR_SHARDS);
  expect(await cli((await rolesIn(cluster, 3)).primary, 'cluster', 'migration', 'status', 'all')).toContain(
    'completed',
  );
  expect(await client.missing()).toEqual([]);
});

test('the new shard has the parameters that were set before it came', async () => {
  expect(await cli((await rolesIn(cluster, 3)).primary, 'config', 'get', 'maxmemory-policy')).toContain('volatile-lfu');
});

test('a drain that runs out of time leaves the shard and says why, and goes on with a longer budget', async () => {
  const { primary } = await rolesIn(cluster, 3);
  await cli(primary, 'config', 'set', 'rdb-key-save-delay', '200000');
  await setShards(cluster, 3);
  await untilMessage(cluster, /redis-shard-003 was not emptied within 3 s and stays, with 4096 slots/);
  await untilPhase(cluster, 'Abnormal');
  expect(namesOf(await podsOf(cluster, 'shard-003'))).toHaveLength(2);
  expect(await checkOf(cluster)).toEqual(FOUR_SHARDS);

  await cli(primary, 'config', 'set', 'rdb-key-save-delay', '0');
  await setBudget(3600);
  await untilPhase(cluster);
  expect(await checkOf(cluster)).toEqual(THREE_SHARDS);
  expect(await client.missing()).toEqual([]);
});

test('a shard asks for a password, and none is in an argument list, a log, an event, a status or a ConfigMap', async () => {
  expect(await cliAs((await rolesIn(cluster, 0)).primary, 'default', 'guess', 'ping')).toMatch(/NOAUTH/);
  await expectPasswordsHidden(cluster, 'redis-server');
});
