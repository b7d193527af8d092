// A sharded cluster keeps its data through crashes, lost volumes and a full stop.
import { beforeAll, expect, test } from 'vitest';
import { Claim } from '../../src/api/core.ts';
import { claimsOf, createCluster, namesOf, podsOf, untilMessage, untilPhase, waitOn } from '../support/clusters.ts';
import { useNamespace } from '../support/namespace.ts';
import { deletePod, runInPod } from '../support/pods.ts';
import {
  checkOf,
  type Client,
  editSharding,
  membersOf,
  rolesIn,
  shardedSpec,
  startClient,
  THREE_SHARDS,
} from '../support/redis-cluster.ts';
import { cli, crashServer } from '../support/redis.ts';
import { blockNewPods, client as api, type Located } from '../support/sandbox.ts';

const cluster = { namespace: useNamespace('shard-healing'), name: 'valkey' };
let client: Client;

beforeAll(async () => {
  await createCluster(cluster, shardedSpec('valkey-cluster', '9.1.0'));
  await untilPhase(cluster);
  client = await startClient(cluster, 3000);
});

async function untilLedBy(shard: number, heir: Located): Promise<void> {
  await waitOn(cluster, `${heir.name} to lead`, async () => (await rolesIn(cluster, shard)).primary.name === heir.name);
  await untilPhase(cluster);
}

async function loseVolume(pod: Located): Promise<void> {
  const claim = (await claimsOf(cluster)).find(({ metadata }) => metadata.name === `data-${pod.name}`);
  await api.delete(Claim, claim!.metadata);
  await deletePod(pod, { gracePeriodSeconds: 0 });
}

test('a primary that comes back empty before anyone misses it does not wipe its replica', async () => {
  const { primary, replica } = await rolesIn(cluster, 0);
  await runInPod(primary, ['rm', '-rf', '/data/appendonlydir', '/data/dump.rdb']);
  await crashServer(primary);
  await untilLedBy(0, replica);
  expect(await client.missing()).toEqual([]);
});

test("a primary's lost volume is filled again, and its old node is forgotten", async () => {
  const { primary, replica } = await rolesIn(cluster, 1);
  const id = await cli(primary, 'cluster', 'myid');
  await loseVolume(primary);
  await untilLedBy(1, replica);
  await expect.poll(() => checkOf(cluster)).toEqual(THREE_SHARDS);
  expect(await cli(replica, 'cluster', 'nodes')).not.toContain(`${id} `);
  expect(await client.missing()).toEqual([]);
});

test('after a stop and a start, the nodes find each other at their new addresses', async () => {
  const addresses = async () => (await podsOf(cluster)).map(({ status }) => status?.podIP);
  const before = await addresses();
  await editSharding(cluster, ({ template }) => (template.stop = true));
  await untilPhase(cluster, 'Stopped');
  await editSharding(cluster, ({ template }) => (template.stop = undefined));
  await untilPhase(cluster);
  expect((await addresses()).filter((address, index) => address === before[index])).toEqual([]);
  expect(await checkOf(cluster)).toEqual(THREE_SHARDS);
  expect(await client.missing()).toEqual([]);
});

test('a primary that is scaled away hands over first and is forgotten, and new replicas join', async () => {
  expect((await rolesIn(cluster, 0)).primary.name).toBe('valkey-shard-000-1');
  await editSharding(cluster, ({ template }) => (template.replicas = 1));
  await untilPhase(cluster);
  const survivor = { ...cluster, name: 'valkey-shard-000-0' };
  await expect.poll(() => cli(survivor, 'cluster', 'info')).toContain('cluster_known_nodes:3');
  await editSharding(cluster, ({ template }) => (template.replicas = 2));
  await untilPhase(cluster);
  expect(await checkOf(cluster)).toEqual(THREE_SHARDS);
  expect(await client.missing()).toEqual([]);
});

test('the slots of a shard that has lost every copy stay unserved until they are assigned by hand', async () => {
  const allowPods = await blockNewPods(cluster.namespace);
  await Promise.all((await membersOf(cluster, 2)).map(loseVolume));
  await allowPods();
  await untilMessage(cluster, /No shard has the data of 5461 slots, starting with 10923-16383/);
  const { primary } = await rolesIn(cluster, 2);
  expect(await cli(primary, 'cluster', 'nodes')).toMatch(/myself,master .* connected$/m);

  const table = await cli((await rolesIn(cluster, 0)).primary, 'cluster', 'nodes');
  const [, lost = ''] = /^(\w+) .* 10923-16383$/m.exec(table) ?? [];
  const pods = namesOf(await podsOf(cluster)).map((name) => ({ ...cluster, name }));
  await Promise.all(pods.map((pod) => cli(pod, 'cluster', 'forget', lost)));
  expect(await cli(primary, 'cluster', 'addslotsrange', '10923', '16383')).toBe('OK');
  await untilPhase(cluster);
  expect(await checkOf(cluster)).toEqual(THREE_SHARDS);
});
