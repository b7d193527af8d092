// What an OpsRequest says when it asks for a backup or a restore.
import * as z from 'zod';
import {
  deletionPolicy,
  NO_ACTION_SETS,
  NO_INCREMENTS,
  NO_POINT_IN_TIME,
  objectName,
  retentionPeriod,
} from './backup-terms.ts';
import { flag, refused } from './fields.ts';

export const backupRequest = z.strictObject({
  backupName: objectName.optional().describe("The Backup that is made. By default, the request's name."),
  backupPolicyName: objectName.optional().describe("By default, the Cluster's only one."),
  backupMethod: z.string().max(63).optional().describe("By default, the policy's first."),
  deletionPolicy,
  retentionPeriod: retentionPeriod.optional().describe('How long the Backup is kept. For ever by default.'),
  parentBackupName: refused(NO_INCREMENTS),
  parameters: refused(NO_ACTION_SETS),
});
export type BackupRequest = z.infer<typeof backupRequest>;

export const restoreRequest = z.strictObject({
  backupName: objectName,
  backupNamespace: z.string().max(63).optional().describe("The request's own by default."),
  volumeRestorePolicy: z.enum(['Parallel', 'Serial']).optional().describe('Whether claims are filled all at once.'),
  deferPostReadyUntilClusterRunning: flag('Either will do: data is loaded only into members that serve.'),
  restorePointInTime: refused(NO_POINT_IN_TIME),
  env: refused(NO_ACTION_SETS),
  parameters: refused(NO_ACTION_SETS),
});
