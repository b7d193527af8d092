import { afterAll, beforeAll, expect, test } from 'vitest';
import { Claim, Pod, Secret } from '../../src/api/core.ts';
import { Cluster, Component } from '../../src/api/kinds.ts';
import { shardedCluster, startSimulation } from '../support/simulation.ts';

let simulation;
beforeAll(async () => {
  simulation = await startSimulation();
});
afterAll(() => simulation?.stop());

const of = (kind, name) => simulation.client.list(kind, { labelSelector: `app.kubernetes.io/instance=${name}` });
const names = async (kind, name) => (await of(kind, name)).map(({ metadata }) => metadata.name);

async function settle(name, sharding, template?) {
  const { client } = simulation;
  const { metadata } = await client.apply(Cluster, shardedCluster(name, sharding, template));
  const status = async () => (await client.get(Cluster, metadata)).status;
  await expect.poll(status).toMatchObject({
    phase: 'Running',
    observedGeneration: metadata.generation,
    shardings: { shard: { upToDate: true } },
  });
  return status();
}

test('scaling in drops the shards that sort last, with their volumes', async () => {
  await settle('scaled', { shards: 4 });
  const status = await settle('scaled', { shards: 2 });
  expect(await names(Component, 'scaled')).toEqual(['scaled-shard-000', 'scaled-shard-001']);
  expect(await of(Claim, 'scaled')).toHaveLength(6);
  expect(status.shardings.shard).toMatchObject({ shards: 2, readyShards: 2, drainingShards: 0 });
});

test('an offline shard is the one that goes, and its name is not used again', async () => {
  await settle('gap', { shards: 3 });
  await settle('gap', { shards: 3, offline: ['gap-shard-001'] });
  expect(await names(Component, 'gap')).toEqual(['gap-shard-000', 'gap-shard-002', 'gap-shard-003']);
});

test('a shard template changes its own shards, and can take over an existing one', async () => {
  await settle('mixed', { shards: 3 });
  await settle('mixed', { shards: 4, shardTemplates: [{ name: 'big', shards: 2, shardIDs: ['001'], replicas: 5 }] });
  const shards = (await of(Component, 'mixed')).map(({ metadata, spec }) => [metadata.name.slice(-3), spec.replicas]);
  expect(shards).toEqual([
    ['000', 3],
    ['001', 5],
    ['002', 3],
    ['003', 5],
  ]);
});

test('shards share one password, and follow a change to it', async () => {
  await settle('shared', { shards: 3 });
  const passwords = async () => new Set((await of(Secret, 'shared')).map(({ data }) => data.password));
  expect(await names(Secret, 'shared')).toContain('shared-shard-default');
  expect((await passwords()).size).toBe(1);
  await simulation.client.patch(Secret, { name: 'shared-shard-default' }, { stringData: { password: 'rotated' } });
  await expect.poll(passwords).toEqual(new Set([btoa('rotated')]));
});

test('kept volumes keep their shared password, and the same name picks both up', async () => {
  const kept = { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain' } };
  const identities = async () =>
    [...(await of(Claim, 'kept')), ...(await of(Secret, 'kept'))].map(({ metadata }) => metadata.uid);
  await settle('kept', { shards: 2 }, kept);
  const before = await identities();
  await simulation.client.delete(Cluster, { name: 'kept' });
  await expect.poll(() => simulation.client.get(Cluster, { name: 'kept' })).toBeUndefined();
  await settle('kept', { shards: 2 }, kept);
  expect(await identities()).toEqual(before);
});

test('a Cluster is no larger with many shards than with few, and a new operator replaces none of its pods', async () => {
  const few = JSON.stringify(await settle('wide', { shards: 3 })).length;
  expect(JSON.stringify(await settle('wide', { shards: 70 })).length).toBeLessThan(few + 10);
  const pods = async () => (await of(Pod, 'wide')).map(({ metadata }) => metadata.uid);
  const before = await pods();
  await simulation.restartOperator();
  await settle('wide', { shards: 71 });
  expect((await pods()).slice(0, 210)).toEqual(before);
});

test('a shard whose Component is deleted by hand comes back under its name, on its volumes', async () => {
  await settle('undone', { shards: 3, offline: ['undone-shard-000'] });
  await settle('undone', { shards: 3, offline: [] });
  const claims = await of(Claim, 'undone');
  const { metadata } = await simulation.client.delete(Component, { name: 'undone-shard-002' });
  const successor = async () =>
    (await of(Component, 'undone')).find(
      (shard) => shard.metadata.name === metadata.name && shard.metadata.uid !== metadata.uid,
    );
  await expect.poll(successor).toMatchObject({ status: { phase: 'Running' } });
  expect(await of(Claim, 'undone')).toEqual(claims);
});

test('a claim that was never bound follows a corrected storage class', async () => {
  const inClass = (storageClassName) => ({
    volumeClaimTemplates: [{ name: 'data', spec: { storageClassName, resources: { requests: { storage: '1Gi' } } } }],
  });
  await settle('typo', { shards: 1 }, inClass('fats'));
  await settle('typo', { shards: 1 }, inClass('fast'));
  await expect
    .poll(async () => (await of(Claim, 'typo')).map(({ spec }) => spec.storageClassName))
    .toEqual(Array(3).fill('fast'));
});

test('under DoNotTerminate, renaming a sharding deletes none of its volumes', async () => {
  const guarded = (name) => {
    const cluster = shardedCluster('guarded', { name, shards: 1 });
    return simulation.client.apply(Cluster, {
      ...cluster,
      spec: { ...cluster.spec, terminationPolicy: 'DoNotTerminate' },
    });
  };
  await guarded('old');
  await expect.poll(() => of(Pod, 'guarded')).toHaveLength(3);
  await guarded('new');
  await expect.poll(() => names(Component, 'guarded')).toEqual(['guarded-new-000']);
  expect(await names(Claim, 'guarded')).toContain('data-guarded-old-000-0');
});
