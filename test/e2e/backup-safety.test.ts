// What becomes of backups and restores when things go wrong. All of it is the same for every engine, so Valkey stands in.
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { BACKUP_LABEL } from '../../src/api/backup-labels.ts';
import { Namespace, Pod, Secret } from '../../src/api/core.ts';
import { Backup, BackupRepo } from '../../src/api/kinds.ts';
import { ANNOTATION } from '../../src/api/labels.ts';
import { isRunning } from '../../src/api/pod-state.ts';
import type { Description } from '../../src/backup/format.ts';
import { repositorySpec, STORE } from '../../src/sandbox/object-store.ts';
import { valkey } from '../support/backup-samples.ts';
import {
  createBackup,
  createRepository,
  deleteBackup,
  importBackup,
  isStored,
  readStored,
  restore,
  startBackup,
  startRestore,
  takeBackup,
  untilBackup,
  untilCompleted,
  untilEnded,
  untilRestoreEnded,
  writeStored,
} from '../support/backups.ts';
import { useRepository } from '../support/backup-repository.ts';
import {
  accountOf,
  claimsOf,
  createCluster,
  deleteCluster,
  editCluster,
  podsOf,
  untilPhase,
} from '../support/clusters.ts';
import { expectPasswordsHidden } from '../support/credentials.ts';
import { useNamespace } from '../support/namespace.ts';
import { killOperator } from '../support/operator.ts';
import { deletePod } from '../support/pods.ts';
import { cli, membersOf, primaryOf } from '../support/redis.ts';
import { client, createNamespace, type Located, uniqueName } from '../support/sandbox.ts';
import { eventually } from '../support/wait.ts';

const repoName = useRepository();
const namespace = useNamespace('backup-safety');
const cluster = { namespace, name: 'db' };
const slow = test.runIf(process.env.KEELSON_TEST_LONG);

async function createSeeded(where: Located, replicas: number, fields = {}, repository = repoName): Promise<void> {
  await createCluster(where, {
    ...valkey.spec(replicas),
    backup: { method: 'datafile', repoName: repository },
    ...fields,
  });
  await untilPhase(where);
  await valkey.seed(where);
}

async function expectRestorable(backup: Backup, held: string[], replicas = 1): Promise<void> {
  const copy = { namespace, name: uniqueName('copy') };
  await restore(copy, valkey.spec(replicas), backup);
  expect(await valkey.survey(copy)).toEqual(held);
  await deleteCluster(copy);
}

async function setEverywhere(where: Located, setting: string, value: number): Promise<void> {
  for (const pod of await membersOf(where, 'valkey'))
    expect(await cli(pod, 'config', 'set', setting, String(value))).toBe('OK');
}

/** Returns while a server is sending its snapshot, which it does slowly this once. */
async function catchMidway(where: Located, pauseMs: number) {
  await setEverywhere(where, 'rdb-key-save-delay', pauseMs * 1000);
  const backup = await startBackup(where, 'valkey');
  const source = await eventually('a snapshot to be under way', async () => {
    for (const pod of await membersOf(where, 'valkey'))
      if (/rdb_bgsave_in_progress:1/.test(await cli(pod, 'info', 'persistence'))) return pod;
    return undefined;
  });
  await setEverywhere(where, 'rdb-key-save-delay', 0);
  return { backup, source };
}

const runningJobPod = (task: RegExp) =>
  eventually('a Job to run', async () =>
    (await client.list(Pod, { namespace, labelSelector: BACKUP_LABEL.task })).find(
      (pod) => isRunning(pod) && task.test(pod.metadata.name),
    ),
  );

beforeAll(() => createSeeded(cluster, 2));

test('a repository says why it is not ready', async () => {
  const name = uniqueName('mistyped');
  onTestFinished(() => client.delete(BackupRepo, { name }));
  const spec = repositorySpec();
  const { phase, message } = await createRepository(name, { ...spec, config: { ...spec.config, bucket: 'bakups' } });
  expect([phase, message]).toEqual(['Failed', expect.stringMatching(/bucket bakups at .*NoSuchBucket/)]);
});

test("a repository's keys go to no namespace that its Secret does not list", async () => {
  const [name, credential] = [uniqueName('private'), { ...STORE.credential, name: uniqueName('private') }];
  onTestFinished(() => Promise.all([client.delete(BackupRepo, { name }), client.delete(Secret, credential)]));
  const { data } = (await client.get(Secret, STORE.credential)) ?? {};
  await client.create(Secret, { apiVersion: 'v1', kind: 'Secret', metadata: credential, data });
  await client.create(BackupRepo, {
    apiVersion: BackupRepo.apiVersion,
    kind: BackupRepo.kind,
    metadata: { name },
    spec: { ...repositorySpec(), credential },
  });
  const backup = await createBackup({ namespace }, { importFrom: { backupRepoName: name, path: `/${namespace}/any` } });
  await untilBackup(backup, 'to be refused', ({ message }) => message?.includes(`must list "${namespace}"`));
  expect(await client.list(Secret, { namespace, labelSelector: BACKUP_LABEL.task })).toEqual([]);
  await deleteBackup(backup);
});

test('a backup reads a replica, shows no password, and outlives its Job being killed', async () => {
  const held = await valkey.survey(cluster);
  expect(held).toContainEqual(expect.stringMatching(/^0 text:2 string 4102444800002 /));
  const { backup, source } = await catchMidway(cluster, 200);
  expect(source).not.toEqual(await primaryOf(cluster));
  await expectPasswordsHidden(cluster, 'task.json');
  await deletePod((await runningJobPod(/-save-/)).metadata, { gracePeriodSeconds: 0 });
  await expectRestorable(await untilCompleted(backup), held, 3);
});

test('a truncated or altered backup starts no server, and its Cluster and the Backup can be deleted', async () => {
  const backup = await takeBackup(cluster, 'valkey');
  const { path = '' } = backup.status;
  const description = (await readStored(`${path}/backup.json`)).toString();
  expect(description).not.toContain((await accountOf(cluster, 'valkey', 'default')).password);
  const key = (JSON.parse(description) as { backup: Description }).backup.parts[0]?.files[0]?.key ?? '';
  const whole = await readStored(`${path}/${key}`);
  const damages = {
    'dump.rdb.zst has been truncated': whole.subarray(0, -1),
    'dump.rdb.zst has been altered': Buffer.from(whole).fill(7, 100, 104),
  };
  for (const [message, content] of Object.entries(damages)) {
    await writeStored(path, { [key]: content });
    const copy = { namespace, name: uniqueName('damaged') };
    await startRestore(copy, valkey.spec(1), backup);
    expect(await untilRestoreEnded(copy)).toMatchObject({ phase: 'Failed', message: expect.stringContaining(message) });
    expect((await podsOf(copy)).filter(({ metadata }) => !metadata.labels?.[BACKUP_LABEL.task])).toEqual([]);
    await deleteCluster(copy);
    expect(await claimsOf(copy)).toEqual([]);
  }
  await deleteBackup(backup);
  expect([await isStored(`${path}/backup.json`), await isStored(`${path}/${key}`)]).toEqual([false, false]);
});

test('the repository is enough, with the namespace, the Backup and the passwords gone', async () => {
  const lost = { namespace: uniqueName('backup-lost'), name: 'db' };
  await createNamespace(lost.namespace);
  await createSeeded(lost, 1);
  const held = await valkey.survey(lost);
  const { metadata, status } = await takeBackup(lost, 'valkey');
  await client.delete(Namespace, { name: lost.namespace });
  await eventually('the Backup to go', async () => !(await client.get(Backup, metadata)));

  expect((await importBackup(namespace, repoName, status.path ?? '')).status.failureReason).toMatch(
    /another namespace's/,
  );
  await client.patch(
    BackupRepo,
    { name: repoName },
    { metadata: { annotations: { [ANNOTATION.sharedWith]: namespace } } },
  );
  await expectRestorable(await importBackup(namespace, repoName, status.path ?? ''), held);
});

describe('at length', () => {
  slow('a claim serves as a repository', async () => {
    const name = uniqueName('claim');
    onTestFinished(() => client.delete(BackupRepo, { name }));
    expect(await createRepository(name, { storageProviderRef: 'pvc', volumeCapacity: '1Gi' })).toMatchObject({
      phase: 'Ready',
    });
    const other = { namespace, name: 'claimed' };
    await createSeeded(other, 1, {}, name);
    const [held, backup] = [await valkey.survey(other), await takeBackup(other, 'valkey')];
    expect(backup.status.backupRepoName).toBe(name);
    await deleteCluster(other);
    await expectRestorable(backup, held);
    await deleteBackup(backup);
  });

  slow('a backup is bound to the UID of its Cluster, and WipeOut takes only its own unretained ones', async () => {
    const twin = { namespace, name: 'twin' };
    await createSeeded(twin, 1);
    const earlier = await takeBackup(twin, 'valkey');
    const { backup: interrupted } = await catchMidway(twin, 1000);
    await deleteCluster(twin);
    await createSeeded(twin, 1, { terminationPolicy: 'WipeOut' });
    // The policy Delete removes a failed Backup, if it has failed by then.
    expect((await client.get(Backup, interrupted.metadata))?.status?.phase ?? 'Deleting').toMatch(/Failed|Deleting/);

    const [wiped, retained] = await Promise.all([
      takeBackup(twin, 'valkey'),
      takeBackup(twin, 'valkey', { deletionPolicy: 'Retain' }),
    ]);
    await deleteCluster(twin);
    await eventually('the Backup to go', async () => !(await client.get(Backup, wiped.metadata)));
    await deleteBackup(retained);
    const kept = await Promise.all(
      [earlier, wiped, retained].map(({ status }) => isStored(`${status.path}/backup.json`)),
    );
    expect(kept).toEqual([true, false, true]);
  });

  slow('a restore leaves the kept volumes of an earlier Cluster alone', async () => {
    const [backup, kept] = [await takeBackup(cluster, 'valkey'), { namespace, name: 'kept' }];
    const { componentSpecs = [], ...rest } = valkey.spec(1);
    const persistentVolumeClaimRetentionPolicy = { whenDeleted: 'Retain' } as const;
    const spec = {
      ...rest,
      componentSpecs: componentSpecs.map((one) => ({ ...one, persistentVolumeClaimRetentionPolicy })),
    };
    await createCluster(kept, spec);
    await untilPhase(kept);
    await cli(await primaryOf(kept), 'set', 'only', 'here');
    await deleteCluster(kept);

    await startRestore(kept, spec, backup);
    expect((await untilRestoreEnded(kept)).message).toMatch(/never overwrites data/);
    await editCluster(kept, (edited) => delete edited.restore);
    await untilPhase(kept);
    expect(await cli(await primaryOf(kept), 'keys', '*')).toBe('only');
    await deleteCluster(kept);
  });

  slow('a schedule takes backups, which expire, except for the last good one', async () => {
    const timed = { namespace, name: 'timed' };
    const backup = { enabled: true, method: 'datafile', repoName, cronExpression: '* * * * *', retentionPeriod: '1m' };
    await createSeeded(timed, 1, { backup });
    const completed = async () =>
      (await client.list(Backup, { namespace, labelSelector: BACKUP_LABEL.automatic })).filter(
        ({ status }) => status?.phase === 'Completed',
      );
    const [first] = await eventually('two backups', async () => (await completed()).length >= 2 && completed(), {
      seconds: 240,
    });
    await deleteCluster(timed);

    await expect
      .poll(async () => (await completed()).map(({ status }) => status?.message))
      .toEqual(['It has expired, and is kept until there is a newer good backup']);
    await expect.poll(() => isStored(`${first?.status?.path}/backup.json`)).toBe(false);
    expect(await isStored(`${(await completed())[0]?.status?.path}/backup.json`)).toBe(true);
  });

  slow('a backup outlives the operator being killed', async () => {
    const { backup } = await catchMidway(cluster, 50);
    await killOperator();
    await expectRestorable(await untilCompleted(backup), await valkey.survey(cluster));
  });

  slow(
    'a backup whose store is killed between two parts of an upload is not Completed unless it restores',
    async () => {
      const script = `for n = 1, 400 do
      local words = {}
      for w = 1, 2500 do words[w] = redis.sha1hex(n .. ' ' .. w) end
      redis.call('set', 'bulk:' .. n, table.concat(words))
    end`;
      await cli(await primaryOf(cluster), 'eval', script, '0');
      const { backup } = await catchMidway(cluster, 50);
      await eventually(
        'a part to be stored',
        async () => Number((await client.get(Backup, backup.metadata))?.status?.dataSize) > 20e6,
      );
      await deletePod(STORE.pod, { gracePeriodSeconds: 0 });
      const ended = await untilEnded(backup);
      await eventually('the store to be back', () => isStored('nothing').then(() => true));
      if (ended.status.phase === 'Completed') await expectRestorable(ended, await valkey.survey(cluster));
      else expect(await isStored(`${ended.status.path}/backup.json`)).toBe(false);
    },
  );
});
