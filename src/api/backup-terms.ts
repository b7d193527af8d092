// The fields that a Cluster, an OpsRequest and the backup kinds share.
import * as z from 'zod';
import { count, flag, refused, text } from './fields.ts';

export const NO_POINT_IN_TIME = 'Keelson takes full backups only, and has no point-in-time recovery';
export const NO_INCREMENTS = 'Keelson takes full backups only';
export const NO_ACTION_SETS = "Keelson runs no ActionSet, and backs up only its built-in engines' components";

export const objectName = z.string().max(253);

const HOURS = { y: 365 * 24, mo: 30 * 24, w: 7 * 24, d: 24, h: 1, m: 1 / 60 } as const;

export const retentionPeriod = z
  .string()
  .max(32)
  .regex(/^([0-9]{1,5}(y|mo|w|d|h|m))*$/, 'write a period such as 7d or 1y2mo3w4d5h6m');

/** Zero means for ever. */
export function millisecondsOf(period = ''): number {
  const hours = [...period.matchAll(/(\d+)(y|mo|w|d|h|m)/g)].reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * HOURS[unit as keyof typeof HOURS],
    0,
  );
  return Math.round(hours * 3_600_000);
}

export const deletionPolicy = z
  .enum(['Delete', 'Retain'])
  .optional()
  .describe('Whether deleting the Backup deletes its data from the repository. Delete by default.');

export const cronExpression = z.string().max(128).describe('Five cron fields or a name such as @daily, in UTC.');
export const startingDeadlineMinutes = count('How late a missed backup may still start. By default, however late.');

export const clusterBackup = z
  .strictObject({
    enabled: flag('Whether backups are taken on the schedule.'),
    method: z.string().max(63).describe("One of the engine's backup methods."),
    cronExpression: cronExpression.optional(),
    retentionPeriod: retentionPeriod.optional().describe('How long each is kept. 7d by default.'),
    repoName: text('The BackupRepo. By default, the one that is marked as such.'),
    startingDeadlineMinutes,
    pitrEnabled: refused(NO_POINT_IN_TIME),
    continuousMethod: refused(NO_POINT_IN_TIME),
    incrementalBackupEnabled: refused(NO_INCREMENTS),
    incrementalCronExpression: refused(NO_INCREMENTS),
  })
  .describe("Scheduled backups. These settings are copied to the Cluster's BackupPolicy and BackupSchedule.");

export const clusterRestore = z
  .strictObject({
    source: z.strictObject({
      apiGroup: z.literal('dataprotection.kubeblocks.io'),
      kind: z.literal('Backup'),
      name: objectName,
      namespace: z.string().max(63).optional().describe("The Cluster's own by default."),
    }),
    pitr: refused(NO_POINT_IN_TIME),
    parameters: z
      .record(z.string(), z.string().max(4096))
      .meta({ maxProperties: 16 })
      .optional()
      .describe('Options whose keys begin with dataprotection.kubeblocks.io/.'),
  })
  .describe('Fills a new Cluster from a Backup. It can be removed later, but neither added nor changed.');
export type ClusterRestore = z.infer<typeof clusterRestore>;
