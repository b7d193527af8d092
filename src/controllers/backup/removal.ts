// Lets a deleted Backup go, once its data has gone too if its policy says so.
import { BACKUP_LABEL, keepsData } from '../../api/backup-labels.ts';
import { Claim } from '../../api/core.ts';
import { keyOf } from '../../api/kind.ts';
import { Backup, Restore } from '../../api/kinds.ts';
import { FINALIZER } from '../../api/labels.ts';
import { summarise } from '../../api/problems.ts';
import { keyIn } from '../../backup/shelf.ts';
import { isApiError } from '../../kube/errors.ts';
import type { Context, Outcome } from '../controller.ts';
import { update } from './backup-status.ts';
import { reach } from './locate.ts';
import { assignmentOf, dropJobs, isLost, podsAlive, POLL_MS, startJob, stateOf } from './tasks.ts';

const RETRY_MS = 60_000;
const WAY_OUT = 'It is tried again; to let the Backup go and leave the data, set spec.deletionPolicy to Retain';

export async function remove(context: Context, backup: Backup): Promise<Outcome> {
  const { store } = context;
  if (!backup.metadata.finalizers?.includes(FINALIZER)) return undefined;
  const readers = store.cache(Restore).byIndex('reading', keyOf(backup.metadata));
  // The phase stays, as those restores go on from a Completed backup.
  if (readers[0] && backup.status?.phase === 'Completed') {
    await update(context, backup, { message: `It is deleted once Restore ${keyOf(readers[0].metadata)} has read it` });
    return { requeueAfterMs: POLL_MS };
  }
  const left = await removeData(context, backup);
  if (!left) {
    await dropJobs(store, backup);
    await store.setFinalizer(Backup, backup, false);
    return undefined;
  }
  const deletionFailureReason = left.failure ? `${left.failure}. ${WAY_OUT}` : backup.status?.deletionFailureReason;
  await update(context, backup, {
    phase: 'Deleting',
    message: deletionFailureReason ?? 'Deleting its data',
    deletionFailureReason,
  });
  return { requeueAfterMs: POLL_MS };
}

/** Undefined once there is no more to do. */
async function removeData(context: Context, backup: Backup): Promise<{ failure?: string } | undefined> {
  const { store } = context;
  const { path, backupRepoName } = backup.status ?? {};
  const task = { ...assignmentOf(backup, 'remove'), attempts: 1 };
  await dropJobs(store, backup, task);
  if (!path || keepsData(backup)) return undefined;
  if (podsAlive(store, BACKUP_LABEL.task, assignmentOf(backup, 'save').name).some((pod) => !isLost(pod))) return {};
  // Another Backup stands for the same data, and the last one to go decides.
  const twins = store.cache(Backup).byIndex('repository', backupRepoName ?? '');
  if (twins.some(({ metadata, status }) => status?.path === path && !metadata.deletionTimestamp)) return undefined;

  const state = stateOf(store, task);
  if (state.kind === 'succeeded') return undefined;
  if (state.kind === 'busy') return {};
  if (state.kind === 'failed') {
    if (Date.now() - state.at > RETRY_MS) await dropJobs(store, backup);
    return { failure: state.error };
  }
  const reached = await reach(store, backupRepoName, task.namespace);
  if (!reached.ok) return { failure: summarise(reached.problems) };
  const { repository, place } = reached.value;
  const isForeign = !path.startsWith(`/${keyIn(repository.spec.pathPrefix, task.namespace)}/`);
  if (backup.spec.importFrom && place.kind === 'bucket' && isForeign) return undefined;
  if (place.kind === 'claim' && !(await store.client.get(Claim, { namespace: task.namespace, name: place.name })))
    return undefined;
  try {
    await startJob(store, task, state.job, { place, work: { kind: 'remove', path } });
    return {};
  } catch (error) {
    if (!isApiError(error, 403, 422)) throw error;
    // The loss of a namespace is what backups are for, so its backups' data stays.
    return error.causes.some(({ reason }) => reason === 'NamespaceTerminating')
      ? undefined
      : { failure: error.message };
  }
}
