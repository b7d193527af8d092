// Backups beside shard moves, dead Jobs and deleted Clusters. No Job runs here: the tests say how each one ends.
import { beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { Pod } from '../../src/api/core.ts';
import { Backup, BackupRepo, BackupSchedule, Cluster } from '../../src/api/kinds.ts';
import { Job } from '../../src/controllers/backup/job.ts';
import { ownedBy } from '../../src/controllers/store.ts';
import { wait } from '../../src/engines/engine.ts';
import { ENGINES } from '../../src/engines/engines.ts';
import { eventually } from '../support/wait.ts';
import { groups, sharded } from './model.ts';
import { useWorld } from './world.ts';

const startTrial = useWorld();
const [backupMethod, repoName] = ['copy', 'main'];

/** How many more slots the engine will move before it stalls. */
let movesLeft;
beforeEach(() => void (movesLeft = Infinity));

beforeAll(() => {
  vi.stubEnv('KEELSON_IMAGE', 'unused');
  const engine = ENGINES.find(({ name }) => name === 'slots');
  const sharder = engine.shard();
  function converge(shards) {
    const move = sharder.converge(shards);
    if (move.kind !== 'step') return move;
    return movesLeft > 0 ? { ...move, run: () => (movesLeft--, move.run()) } : wait('Stalled');
  }
  const archivist = { methods: [backupMethod], consistency: 'any', claims: [] };
  Object.assign(engine, { archivist, shard: () => ({ ...sharder, converge }) });
});

/** A trial whose Cluster has three shards. */
async function prepare() {
  const trial = await startTrial();
  const { client, namespace } = trial;
  const objectOf = ({ apiVersion, kind }, metadata, spec) => ({ apiVersion, kind, metadata, spec });
  const ref = { namespace, name: 'nightly' };
  const repository = { storageProviderRef: 'pvc', volumeCapacity: '1Gi' };
  await client.apply(BackupRepo, objectOf(BackupRepo, { name: repoName }, repository));
  const setShards = (shards) => trial.apply({ ...sharded(shards), backup: { method: backupMethod, repoName } });
  await setShards(3).then(trial.settle);

  const jobs = () => client.list(Job, { namespace });
  const status = async () => (await client.get(Backup, ref))?.status;
  const job = (attempt = 1) =>
    eventually(`attempt ${attempt}`, async () => (await jobs())[attempt - 1], {
      seconds: 30,
      explain: async () => JSON.stringify(await status()),
    });
  return Object.assign(trial, {
    setShards,
    jobs,
    job,
    status,
    slots: () => [...groups].filter(([key]) => key.startsWith(`${namespace}/`)).map(([, { slots }]) => slots),
    message: async () => (await client.get(Cluster, { namespace, name: 'db' })).status.message,
    backUp: (backupPolicyName = 'db-shard-backup-policy') =>
      client.create(Backup, objectOf(Backup, ref, { backupPolicyName, backupMethod, deletionPolicy: 'Retain' })),
    async succeed(started) {
      const { metadata, spec } = started.spec.template;
      const head = { ...started.metadata, uid: undefined, resourceVersion: undefined, managedFields: undefined };
      const pod = objectOf(Pod, { ...head, labels: metadata.labels, ownerReferences: ownedBy(started) }, spec);
      await client.create(Pod, pod);
      await expect.poll(async () => (await client.get(Pod, head)).status.phase).toBe('Running');
      const [{ contents, path }, now] = [await status(), new Date().toISOString()];
      const summary = { contents, path, startedAt: now, completedAt: now, checksum: '', size: 1, dataSize: 1 };
      const terminated = { exitCode: 0, message: JSON.stringify({ summary, peakMemory: 1 }) };
      const containerStatuses = [{ name: 'save', state: { terminated } }];
      await client.patch(Pod, head, { status: { phase: 'Succeeded', containerStatuses } }, { subresource: 'status' });
    },
    async kill({ metadata }) {
      const conditions = [{ type: 'FailureTarget', status: 'True' }];
      await client.patch(Job, metadata, { status: { conditions } }, { subresource: 'status' });
    },
  });
}

const held = (trial) => trial.slots().filter(Boolean).toSorted(Intl.Collator().compare).join();

test.each([
  [2, '3,3'],
  [6, '1,1,1,1,1,1'],
])('no slot moves toward %i shards until a running backup has ended, under a new operator too', async (shards, end) => {
  await using trial = await prepare();
  await trial.backUp();
  const job = await trial.job();
  await trial.setShards(shards);
  await expect.poll(trial.message).toBe('Waiting for Backup nightly to end');
  await trial.restart({ lagMs: 60 });
  await trial.quiet(1000);
  expect(held(trial)).toBe('2,2,2');

  await trial.succeed(job);
  await trial.settle();
  expect([(await trial.status()).phase, held(trial), trial.harms()]).toEqual(['Completed', end, []]);
});

test('a backup that is asked for in mid-move starts only when the move has ended', async () => {
  await using trial = await prepare();
  movesLeft = 1;
  await trial.setShards(2);
  await expect.poll(() => held(trial)).toBe('1,2,3');
  await trial.backUp();
  await expect.poll(trial.status).toMatchObject({ phase: 'New', message: expect.stringContaining('are changing') });
  await trial.quiet(1000);
  expect(await trial.jobs()).toEqual([]);

  movesLeft = Infinity;
  await trial.restart();
  await trial.job();
  expect(held(trial)).toBe('3,3');
  await expect.poll(trial.status).toMatchObject({ phase: 'Running', contents: { shards: 2 } });
});

test('of a backup and a move that are asked for at once, under caches that lag, one goes first and both end', async () => {
  await using trial = await prepare();
  await trial.restart({ lagMs: 60 });
  await trial.quiet();
  await Promise.all([trial.backUp(), trial.setShards(2)]);
  const job = await trial.job();
  const atStart = held(trial);
  await trial.quiet(1000);
  expect([atStart, held(trial)]).toEqual([expect.stringMatching(/^(2,2,2|3,3)$/), atStart]);
  await trial.succeed(job);
  await trial.settle();
  await expect.poll(trial.status).toMatchObject({ phase: 'Completed' });
  expect(held(trial)).toBe('3,3');
});

test('a backup whose Jobs all die fails, and one whose Job has died holds up no move', async () => {
  await using trial = await prepare();
  await trial.backUp();
  const first = await trial.job();
  await trial.setShards(2);
  await expect.poll(trial.message).toBe('Waiting for Backup nightly to end');
  await trial.kill(first);
  await trial.settle();
  expect(held(trial)).toBe('3,3');
  for (const attempt of [2, 3]) await trial.kill(await trial.job(attempt));
  await expect.poll(trial.status).toMatchObject({ phase: 'Failed', failureReason: expect.stringContaining('3 times') });
});

test('a backup whose Cluster is replaced by another of the same name fails, and stays failed', async () => {
  await using trial = await prepare();
  await trial.backUp();
  await trial.job();
  const { contents } = await trial.status();
  await trial.remove().then(trial.settle);
  await trial.setShards(3).then(trial.settle);
  await trial.restart();
  await trial.quiet(1000);
  expect(await trial.status()).toMatchObject({
    phase: 'Failed',
    failureReason: 'Cluster db was deleted before its backup was complete',
    contents,
  });
  expect(await trial.jobs()).toEqual([]);
});

test('a backup of HBase is refused, and its ZooKeeper is not offered in its place', async () => {
  await using trial = await startTrial();
  const { client, namespace } = trial;
  const configs = [{ name: 'hbase-config', variables: { 'hbase.rootdir': 'hdfs://namenode/hbase' } }];
  const componentSpecs = [{ name: 'master', configs }, { name: 'regionserver', configs }, { name: 'zookeeper' }];
  const spec = { clusterDef: 'hbase', componentSpecs: componentSpecs.map((one) => ({ ...one, stop: true })) };
  await trial.apply(spec);
  await trial.settle();
  const { metadata } = await client.create(Backup, {
    apiVersion: Backup.apiVersion,
    kind: Backup.kind,
    metadata: { namespace, name: 'nightly' },
    spec: { backupPolicyName: 'db-master-backup-policy', backupMethod },
  });
  await expect
    .poll(async () => (await client.get(Backup, metadata)).status)
    .toMatchObject({
      phase: 'Failed',
      failureReason: expect.stringMatching(/^backups of master \(hbase-master\) are not supported; they exist for/),
    });

  await trial.apply({ ...spec, backup: { enabled: true, method: 'zoocreeper' } });
  await expect
    .poll(async () => (await client.get(Cluster, { namespace, name: 'db' })).status.message)
    .toMatch(/^spec\.backup: backups of master \(hbase-master\) are not supported/);
  await trial.quiet();
  const schedules = await client.list(BackupSchedule, { namespace });
  expect(schedules.map((schedule) => schedule.spec.schedules[0].enabled)).toEqual([false]);
});
