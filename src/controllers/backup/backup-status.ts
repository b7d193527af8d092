// Writes what is known of a Backup to its status and its labels.
import { BACKUP_LABEL } from '../../api/backup-labels.ts';
import type { BackupStatus, Contents } from '../../api/backups.ts';
import { Backup } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { FORMAT } from '../../backup/format.ts';
import { describeProgress, formatBytes } from '../../backup/progress.ts';
import type { Result } from '../../backup/task.ts';
import { timestamp } from '../conditions.ts';
import type { Context } from '../controller.ts';
import { contains } from '../digest.ts';
import { labelOf } from './holders.ts';
import { progressOf, type TaskState } from './tasks.ts';

export async function update({ store, record }: Context, backup: Backup, changes: BackupStatus): Promise<void> {
  const status = { ...(store.get(Backup, backup.metadata) ?? backup).status, ...changes };
  await store.setStatus(Backup, store.get(Backup, backup.metadata) ?? backup, status);
  const { phase, failureReason = '', totalSize } = status;
  if (phase === backup.status?.phase) return;
  if (phase === 'Failed') record(backup, 'Warning', phase, failureReason);
  if (phase === 'Completed') record(backup, 'Normal', phase, `The repository holds ${formatBytes(Number(totalSize))}`);
}

export async function describe(
  { store }: Context,
  backup: Backup,
  contents: Contents,
  annotations: Record<string, string>,
) {
  const labels = {
    [LABEL.cluster]: contents.cluster,
    [labelOf({ isSharding: contents.shards !== undefined })]: contents.component,
    [BACKUP_LABEL.clusterUid]: contents.clusterUID,
  };
  const metadata = { labels, annotations };
  if (!contains(backup.metadata, metadata)) await store.patch(Backup, backup, { metadata });
}

export async function runningStatus(
  { store }: Context,
  { message, pod }: TaskState & { kind: 'busy' },
): Promise<BackupStatus> {
  const progress = await progressOf(store, pod);
  return progress ? { message: describeProgress(progress), dataSize: String(progress.bytes) } : { message };
}

export const durationOf = (from: string, to: string): string => `${(Date.parse(to) - Date.parse(from)) / 1000}s`;

export function completedStatus({ summary, peakMemory }: Result): BackupStatus {
  if (!summary) throw new Error('the Job did not say what it stored');
  const { startedAt, completedAt, contents, checksum, size, dataSize, path } = summary;
  return {
    phase: 'Completed',
    message: undefined,
    formatVersion: String(FORMAT),
    path,
    contents,
    checksum,
    totalSize: String(size),
    dataSize: String(dataSize),
    peakMemory: String(peakMemory),
    startTimestamp: timestamp(Date.parse(startedAt)),
    completionTimestamp: timestamp(Date.parse(completedAt)),
    duration: durationOf(startedAt, completedAt),
  };
}
