// `keelson cluster list-backups` and `describe-backup`.
import { keepsData } from '../../api/backup-labels.ts';
import { Backup } from '../../api/kinds.ts';
import type { DescribeFlags, ListFlags } from '../flags.ts';
import { type Listing, printLines, printList, printObject } from '../terminal/print.ts';
import { ageOf, columns, counted, oneLine } from '../terminal/text.ts';
import { backedUpCluster, backupProgress, followBackup, sizeOf } from './backup-progress.ts';
import { isAmong, listInScope, oldestFirst, scopeOf } from './list.ts';
import { find, openSession } from './session.ts';

export interface BackupListFlags extends ListFlags {
  readonly status?: readonly string[];
  readonly repository?: string;
}

const BACKUPS: Listing<Backup> = {
  plural: 'backups',
  columns: {
    CLUSTER: backedUpCluster,
    STATUS: ({ status }) => status?.phase,
    SIZE: ({ status }) => sizeOf(status?.totalSize),
    COMPLETED: ({ status }) => status?.completionTimestamp,
    EXPIRES: ({ status }) => status?.expiration,
  },
  wide: {
    METHOD: ({ spec }) => spec.backupMethod,
    REPOSITORY: ({ status }) => status?.backupRepoName,
    DURATION: ({ status }) => status?.duration,
    MESSAGE: ({ status }) => status?.message,
  },
};

export async function listBackups(cluster: string | undefined, flags: BackupListFlags): Promise<void> {
  const session = await openSession(flags);
  if (flags.repository) return (await import('./repository.ts')).listStored(session, flags.repository, cluster, flags);
  const backups = (await listInScope(session, Backup, flags))
    .filter((backup) => cluster === undefined || backedUpCluster(backup) === cluster)
    .filter(({ status }) => isAmong(flags.status, status?.phase))
    .toSorted(oldestFirst);
  await printList(backups, BACKUPS, flags, scopeOf(session, flags));
}

export async function describeBackup(name: string, flags: DescribeFlags): Promise<void> {
  const session = await openSession(flags);
  const backup = await find(session, Backup, name);
  if (flags.output) return printObject(backup, flags.output);
  if (flags.watch) return followBackup(session, backup).then(() => undefined);

  const { metadata, spec, status = {} } = backup;
  const { contents, path, totalSize, expiration } = status;
  const shards = contents?.shards === undefined ? '' : `, ${counted(contents.shards, 'shard')}`;
  const facts = {
    Of:
      contents &&
      `${contents.component} of Cluster ${contents.cluster} (${contents.engine} ${contents.serviceVersion}${shards})`,
    Method: spec.backupMethod,
    Consistency: contents?.consistency,
    Started: status.startTimestamp,
    Duration: status.duration,
    Size: totalSize && `${sizeOf(totalSize)}, from ${sizeOf(status.dataSize)}`,
    Place: path && `${path} in BackupRepo ${status.backupRepoName}`,
    Expires: expiration ?? (spec.retentionPeriod ? `${spec.retentionPeriod} after it ends` : 'never'),
    'On deletion': keepsData(backup) ? 'its data stays' : 'its data goes',
  };
  printLines(
    columns([
      ['Backup:', `${name}, in namespace ${metadata.namespace}, ${ageOf(metadata.creationTimestamp)} old`],
      ['Status:', backupProgress(backup)],
      ...Object.entries(facts).flatMap(([heading, fact]) => (fact ? [[`${heading}:`, oneLine(fact)]] : [])),
    ]),
  );
}
