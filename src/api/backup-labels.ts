// The labels, annotations and names by which backups and their parts are found.
import type { Backup } from './kinds.ts';

const GROUP = 'dataprotection.kubeblocks.io';

export const BACKUP_LABEL = {
  clusterUid: `${GROUP}/cluster-uid`,
  schedule: `${GROUP}/backup-schedule`,
  /** On a Backup: a digest of the schedule and the entry that made it. */
  scheduleEntry: 'keelson.dev/schedule-entry',
  automatic: `${GROUP}/autobackup`,
  /** On a claim: the BackupRepo that Keelson made it for. */
  repository: `${GROUP}/backup-repo-name`,
  /** On a Job and its pod: the task that it is an attempt at. */
  task: 'keelson.dev/task',
} as const;

export const BACKUP_ANNOTATION = {
  isDefaultRepository: `${GROUP}/is-default-repo`,
  isDefaultPolicy: `${GROUP}/is-default-policy`,
  /** On a Backup: its Cluster, as JSON. */
  cluster: 'kubeblocks.io/cluster-snapshot',
  /** On a Cluster: its UID, and how far its restore has come. A copy of the Cluster has another UID, and starts anew. */
  restoreStage: 'keelson.dev/restore-stage',
  /** On a claim: the UID of the Cluster whose restore filled it. */
  filledFor: 'keelson.dev/filled-for',
  /** On a Component: its claims are being filled, so it gets no pods yet. */
  awaitsData: 'keelson.dev/awaits-data',
} as const;

export const RESTORE_PARAMETER = {
  target: `${GROUP}/source-target-name`,
  order: `${GROUP}/volume-restore-policy`,
  env: `${GROUP}/restore-env`,
  defer: `${GROUP}/defer-post-ready-until-cluster-running`,
} as const;

export const restoreName = (cluster: string): string => `${cluster}-restore`;

export const isFinished = ({ status }: Backup): boolean => status?.phase === 'Completed' || status?.phase === 'Failed';

/** Whether deleting the Backup leaves its data in the repository. */
export const keepsData = ({ spec }: Backup): boolean =>
  (spec.deletionPolicy ?? (spec.importFrom ? 'Retain' : 'Delete')) === 'Retain';
