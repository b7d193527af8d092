// The Backup controller: takes or imports a backup, and lets it expire. Completed and Failed are final.
import { isFinished } from '../../api/backup-labels.ts';
import { millisecondsOf } from '../../api/backup-terms.ts';
import { backupSchema } from '../../api/backups.ts';
import { keyOf, refOf } from '../../api/kind.ts';
import { Backup } from '../../api/kinds.ts';
import { checkSpec, summarise } from '../../api/problems.ts';
import { timestamp } from '../conditions.ts';
import type { Context, ControllerFactory, Outcome } from '../controller.ts';
import { update } from './backup-status.ts';
import { importBackup } from './importing.ts';
import { fail, failOnRefusal, type Obstacle, verdictOn } from './obstacle.ts';
import { remove } from './removal.ts';
import { take } from './taking.ts';
import { dropJobs, onTaskChange, POLL_MS } from './tasks.ts';

/** Timers cannot be set much further ahead. */
const LONGEST_SLEEP_MS = 86_400_000;

export const backupController: ControllerFactory = (context, enqueue) => {
  const { store } = context;
  store.cache(Backup).onChange((current, previous) => {
    const backup = current ?? previous;
    if (backup) enqueue(keyOf(backup.metadata));
    // One that has expired was only waiting for a successor.
    if (current?.status?.phase === 'Completed' && previous && !isFinished(previous))
      for (const { metadata } of seriesOf(context, current)) enqueue(keyOf(metadata));
  });
  onTaskChange(store, Backup, enqueue);
  return {
    name: 'backup',
    async reconcile(key) {
      const backup = store.get(Backup, refOf(key));
      if (!backup) return undefined;
      if (backup.metadata.deletionTimestamp) return remove(context, backup);
      if (isFinished(backup)) return expire(context, backup);
      const obstacle = await advance(context, await store.setFinalizer(Backup, backup, true));
      if (obstacle) await hold(context, store.get(Backup, backup.metadata) ?? backup, obstacle);
      return { requeueAfterMs: POLL_MS };
    },
  };
};

async function advance(context: Context, backup: Backup): Promise<Obstacle | void> {
  const parsed = checkSpec(backupSchema, backup);
  if (!parsed.ok) return fail(summarise(parsed.problems));
  const { importFrom } = backup.spec;
  return (importFrom ? importBackup(context, backup, importFrom) : take(context, backup)).catch(failOnRefusal);
}

/** A Backup that waits is New, even if it has run before, and so keeps no shard from moving its data. */
async function hold(context: Context, backup: Backup, obstacle: Obstacle) {
  const { hasFailed, ...rest } = verdictOn(obstacle, backup);
  if (!hasFailed) return update(context, backup, { ...rest, phase: 'New' });
  const end = { failureReason: rest.message, completionTimestamp: timestamp(), dataSize: undefined };
  return update(context, backup, { ...rest, ...end, phase: 'Failed' });
}

/** The Backups of the same component of the very same Cluster. */
function seriesOf({ store }: Context, { status }: Backup): Backup[] {
  return store
    .cache(Backup)
    .byIndex('clusterUid', status?.contents?.clusterUID ?? '')
    .filter((other) => other.status?.contents?.component === status?.contents?.component);
}

/** Whether no other good backup would be left that is as new. An imported one may be another name for this very data. */
export function isLastGood(backup: Backup, series: readonly Backup[]): boolean {
  const order = ({ metadata, status }: Backup) => `${status?.completionTimestamp} ${metadata.name}`;
  const isGood = ({ metadata, status }: Backup) => status?.phase === 'Completed' && !metadata.deletionTimestamp;
  const replaces = (other: Backup) =>
    isGood(other) &&
    other.metadata.namespace === backup.metadata.namespace &&
    other.status?.path !== backup.status?.path &&
    order(other) > order(backup);
  return isGood(backup) && !series.some(replaces);
}

async function expire(context: Context, backup: Backup): Promise<Outcome> {
  const { store } = context;
  await dropJobs(store, backup);
  const period = millisecondsOf(backup.spec.retentionPeriod);
  const due = period > 0 ? Date.parse(backup.status?.completionTimestamp ?? '') + period : undefined;
  const isOver = due !== undefined && due <= Date.now();
  if (isOver && !isLastGood(backup, seriesOf(context, backup))) return store.delete(Backup, backup);
  const message = isOver
    ? 'It has expired, and is kept until there is a newer good backup'
    : backup.status?.failureReason;
  await update(context, backup, { expiration: due ? timestamp(due) : undefined, message });
  return due && !isOver ? { requeueAfterMs: Math.min(due - Date.now(), LONGEST_SLEEP_MS) } : undefined;
}
