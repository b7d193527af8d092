// Shows how far a Backup has come.
import { isFinished } from '../../api/backup-labels.ts';
import { Backup } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { formatBytes } from '../../backup/progress.ts';
import { ageOf, oneLine, paintPhase } from '../terminal/text.ts';
import { follow, named } from './follow.ts';
import type { Session } from './session.ts';

export const backedUpCluster = ({ metadata }: Backup): string | undefined => metadata.labels?.[LABEL.cluster];

export const sizeOf = (bytes: string | undefined): string | undefined => bytes && formatBytes(Number(bytes));

export function backupProgress({ status }: Backup): string {
  if (!status?.phase) return `${paintPhase('New')}: Waiting for the operator to see it`;
  const stored = status.totalSize && `${sizeOf(status.totalSize)} stored in ${status.backupRepoName}`;
  return [paintPhase(status.phase), oneLine(status.message) || stored].filter(Boolean).join(': ');
}

/** Returns the Backup once it is Completed. */
export async function followBackup(session: Session, backup: Backup): Promise<Backup> {
  const { name, uid, creationTimestamp } = backup.metadata;
  let latest = backup;
  await follow(
    session,
    (watch) => {
      const backups = watch(Backup, named(name));
      return () => {
        const seen = backups().find(({ metadata }) => metadata.uid === uid && !metadata.deletionTimestamp);
        if (!seen) throw new Error(`Backup ${name} has been deleted`);
        if (seen.status?.phase === 'Failed')
          throw new Error(`Backup ${name} failed: ${oneLine(seen.status.failureReason)}`);
        latest = seen;
        const progress = backupProgress(seen);
        const picture = [`Backup ${name}, ${ageOf(creationTimestamp)}   ${progress}`];
        return { picture, news: [progress], isOver: isFinished(seen) };
      };
    },
    {
      stream: process.stderr,
      farewell: `The backup goes on.\nTo follow it: ${session.suggest(`describe-backup ${name} --watch`)}`,
    },
  );
  return latest;
}
