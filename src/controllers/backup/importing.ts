// Makes a Backup stand for one that a repository already holds.
import { isSharedWith } from '../../api/consent.ts';
import { keepsData } from '../../api/backup-labels.ts';
import type { Backup } from '../../api/kinds.ts';
import { ANNOTATION } from '../../api/labels.ts';
import { summarise } from '../../api/problems.ts';
import { keyIn } from '../../backup/shelf.ts';
import type { Context } from '../controller.ts';
import { completedStatus, describe, update } from './backup-status.ts';
import { reach } from './locate.ts';
import { fail, type Obstacle, waitFor } from './obstacle.ts';
import { snapshotOf } from './saved-cluster.ts';
import { assignmentOf, ensureRepositoryClaim, linesOf, startJob, stateOf } from './tasks.ts';

export async function importBackup(
  context: Context,
  backup: Backup,
  { backupRepoName, path: given }: NonNullable<Backup['spec']['importFrom']>,
): Promise<Obstacle | void> {
  const { store } = context;
  const task = assignmentOf(backup, 'import');
  const state = stateOf(store, task);
  if (state.kind === 'failed') return fail(state.error);
  if (state.kind === 'busy') return update(context, backup, { message: state.message });
  if (state.kind === 'succeeded') {
    const status = { ...completedStatus(state.result), peakMemory: undefined };
    const { clusterSpec } = (await linesOf(store, state.pod)).find((line) => line.clusterSpec) ?? {};
    const { contents, namespace } = state.result.summary ?? {};
    if (!contents || !clusterSpec) return fail("the Job's log has been lost; import the backup again");
    await describe(context, backup, contents, snapshotOf({ name: contents.cluster, namespace }, clusterSpec));
    return update(context, backup, status);
  }

  const reached = await reach(store, backupRepoName, task.namespace);
  if (!reached.ok) return waitFor(summarise(reached.problems));
  const { repository, place } = reached.value;
  const path = `/${keyIn(given)}`;
  const prefix = keyIn(repository.spec.pathPrefix);
  const isBelow = (folder: string) => path.startsWith(folder ? `/${folder}/` : '/');
  if (!isBelow(prefix)) return fail(`spec.importFrom.path: is not below /${prefix}, the repository's pathPrefix`);
  // A bucket serves every namespace, and each may read only its own backups. A claim is in this namespace already.
  if (place.kind === 'bucket' && !isBelow(keyIn(prefix, task.namespace))) {
    if (!isSharedWith(repository, task.namespace))
      return fail(
        `spec.importFrom.path: is another namespace's backup; BackupRepo ${backupRepoName} must list "${task.namespace}" in its annotation ${ANNOTATION.sharedWith}`,
      );
    if (!keepsData(backup)) return fail("spec.deletionPolicy: another namespace's backup can only be retained");
  }
  const plan = { place, work: { kind: 'describe', path } } as const;
  await update(context, backup, {
    phase: 'New',
    message: 'Reading its description',
    backupRepoName,
    waitingSince: undefined,
  });
  await ensureRepositoryClaim(store, backupRepoName, task.namespace, plan);
  return startJob(store, task, state.job, plan);
}
