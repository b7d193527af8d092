// The kinds of dataprotection.kubeblocks.io: repositories, policies, schedules, backups and restores.
import * as z from 'zod';
import {
  cronExpression,
  deletionPolicy,
  NO_ACTION_SETS,
  NO_INCREMENTS,
  NO_POINT_IN_TIME,
  objectName,
  retentionPeriod,
  startingDeadlineMinutes,
} from './backup-terms.ts';
import { amounts } from './component-spec.ts';
import {
  conditions,
  count,
  flag,
  namedList,
  observedGeneration,
  quantity,
  refused,
  resource,
  text,
  textMap,
} from './fields.ts';

const SEGMENT = '[A-Za-z0-9_][A-Za-z0-9_.=-]*';
const path = z
  .string()
  .max(700)
  .regex(
    new RegExp(`^/?(${SEGMENT}(/${SEGMENT})*/?)?$`),
    'write a path of letters, digits, "_", "-", "=" and inner dots',
  );

const fixed = (...fields: string[]) => ({
  'x-kubernetes-validations': fields.map((field) => ({
    rule: `has(self.${field}) ? has(oldSelf.${field}) && self.${field} == oldSelf.${field} : !has(oldSelf.${field})`,
    message: `${field} cannot be changed`,
  })),
});

const availability = z.enum(['Available', 'Unavailable']).optional();
const times = {
  startTimestamp: text('When it began.'),
  completionTimestamp: text('When it ended.'),
  duration: text('How long it took.'),
};

export const backupRepoSchema = resource(
  'A place for backups: a bucket of an S3-compatible store, or a claim in each namespace.',
  z
    .strictObject({
      storageProviderRef: z.string().max(63).describe('s3, s3-compatible, minio, oss, cos, obs, gcs-s3comp or pvc.'),
      accessMethod: z.enum(['Mount', 'Tool']).optional().describe('Either will do: a bucket is never mounted.'),
      config: textMap('For a bucket: bucket, endpoint, region, forcePathStyle. For pvc: storageClassName, accessMode.'),
      credential: z
        .strictObject({ name: objectName, namespace: z.string().max(63) })
        .optional()
        .describe('A Secret with accessKeyId and secretAccessKey, and if the store has its own authority, ca.crt.'),
      pathPrefix: path.optional().describe('A folder within the bucket or the claim.'),
      volumeCapacity: quantity.optional().describe('For pvc: the size of each claim.'),
      pvReclaimPolicy: z
        .enum(['Delete', 'Retain'])
        .optional()
        .describe(
          "For pvc: whether the claims go with the repository. Retain by default. A bucket's data always stays.",
        ),
    })
    .meta(fixed('storageProviderRef')),
  z.strictObject({
    observedGeneration,
    phase: z.enum(['PreChecking', 'Failed', 'Ready', 'Deleting']).optional(),
    message: text('Why it is not ready.'),
    isDefault: flag('Whether backups that name no repository go here.'),
    backupPVCName: text('For pvc: the name of the claim in each namespace.'),
    checked: text('A digest of the settings and the credential that were last checked.'),
    workerImage: z
      .strictObject({
        name: z.string(),
        pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']).optional(),
        pullSecrets: z.array(z.string()).optional(),
      })
      .optional()
      .describe('The image of the Jobs that read and write it.'),
    conditions,
  }),
);
export type BackupRepo = z.infer<typeof backupRepoSchema>;

const labelSelector = {
  matchLabels: textMap('Labels that the pod has.'),
  matchExpressions: refused('use matchLabels'),
};

const target = z.strictObject({
  name: text('Not used.'),
  podSelector: z.strictObject({
    ...labelSelector,
    fallbackLabelSelector: z.strictObject(labelSelector).optional().describe('Used if no serving pod matches.'),
    strategy: z
      .enum(['Any', 'All'])
      .refine((strategy) => strategy === 'Any', 'All is not supported; one member of each group is read')
      .optional(),
    useParentSelectedPods: refused(NO_INCREMENTS),
  }),
  connectionCredential: refused("Keelson uses the component's own accounts"),
  resources: refused('the Cluster is saved with each backup'),
  serviceAccountName: refused('a backup needs no service account'),
  containerPort: refused(),
});

const method = z.strictObject({
  name: z.string().max(63),
  runtimeSettings: z
    .strictObject({ resources: z.strictObject({ requests: amounts, limits: amounts }).optional() })
    .optional()
    .describe("The resources of the backup's Job."),
  actionSetName: refused(NO_ACTION_SETS),
  snapshotVolumes: refused('Keelson takes no volume snapshots'),
  compatibleMethod: refused(NO_INCREMENTS),
  targetVolumes: refused(),
  env: refused(),
  target: refused("use the policy's target"),
  targets: refused("use the policy's target"),
});

export const backupPolicySchema = resource(
  'What is backed up, and where to. Keelson makes one for each component or sharding that holds data.',
  z.strictObject({
    backupRepoName: text('The BackupRepo. By default, the one that is marked as such.'),
    pathPrefix: path.optional().describe("Takes the place of <cluster>-<uid>/<component> in a backup's path."),
    backoffLimit: z.int32().min(0).max(10).optional().describe('How often a backup is tried again. 2 by default.'),
    target: target.describe('Names the Cluster and its component or sharding by their labels.'),
    targets: refused('one target with the label apps.kubeblocks.io/sharding-name covers every shard'),
    backupMethods: namedList(method, 'The methods that Backups may name.').max(16),
    retentionPolicy: z
      .enum(['retainLatestBackup', 'none'])
      .refine((policy) => policy !== 'none', 'none is not supported; the last good backup never expires')
      .optional(),
    useKopia: refused(),
    encryptionConfig: refused("use the store's own encryption"),
  }),
  z.strictObject({ observedGeneration, phase: availability, message: text('Why it cannot be used.') }),
);
export type BackupPolicy = z.infer<typeof backupPolicySchema>;

const schedule = z.strictObject({
  name: z.string().max(63).optional().describe("The method's name by default."),
  enabled: flag('Whether backups are taken.'),
  backupMethod: z.string().max(63),
  cronExpression,
  retentionPeriod: retentionPeriod.optional().describe('How long each backup is kept. 7d by default.'),
  parameters: refused(NO_ACTION_SETS),
});

export const backupScheduleSchema = resource(
  'When the backups of one policy are taken.',
  z.strictObject({
    backupPolicyName: objectName,
    startingDeadlineMinutes,
    schedules: z.array(schedule).max(16),
  }),
  z.strictObject({
    observedGeneration,
    phase: z.enum(['Available', 'Failed']).optional(),
    failureReason: text('Why no backups are taken.'),
    schedules: z
      .record(
        z.string(),
        z.strictObject({
          since: text('The time up to which it has been followed.'),
          lastScheduleTime: text('When its last backup was due.'),
          lastSuccessfulTime: text('When its last good backup ended.'),
          nextScheduleTime: text('When its next backup is due.'),
        }),
      )
      .optional()
      .describe('Each enabled schedule, by name.'),
  }),
);
export type BackupSchedule = z.infer<typeof backupScheduleSchema>;

const contents = z.strictObject({
  cluster: z.string(),
  clusterUID: z.string(),
  component: z.string().describe('The component or sharding.'),
  engine: z.string(),
  serviceVersion: z.string(),
  shards: count('Absent unless it is of a sharding.'),
  consistency: z.string().describe('What moment the data is from.'),
});
export type Contents = z.infer<typeof contents>;

export const backupSchema = resource(
  'One full copy of the data of a component or a sharding.',
  z
    .strictObject({
      backupPolicyName: objectName.optional().describe('Required, unless the backup is imported.'),
      backupMethod: z.string().max(63).optional().describe('Required, unless the backup is imported.'),
      importFrom: z
        .strictObject({ backupRepoName: objectName, path })
        .optional()
        .describe('Stands for a backup that a repository already holds, instead of taking one.'),
      deletionPolicy: deletionPolicy.describe(
        'Whether deleting this deletes its data. Delete by default, and Retain for one that is imported.',
      ),
      retentionPeriod: retentionPeriod.optional().describe('How long it is kept. For ever by default.'),
      parentBackupName: refused(NO_INCREMENTS),
      parameters: refused(NO_ACTION_SETS),
    })
    .meta(fixed('backupPolicyName', 'backupMethod', 'importFrom')),
  z.strictObject({
    phase: z.enum(['New', 'Running', 'Completed', 'Failed', 'Deleting']).optional(),
    message: text('What it is doing or waiting for.'),
    failureReason: text('Why it failed.'),
    deletionFailureReason: text('Why its data has not been deleted.'),
    waitingSince: text('When it was last found unable to start.'),
    formatVersion: text('The format in which it is stored.'),
    backupRepoName: text('The repository that holds it.'),
    path: text("Its folder, below the repository's pathPrefix."),
    totalSize: text('Bytes in the repository.'),
    dataSize: text('Bytes before compression. While it runs, those read so far.'),
    checksum: text('The SHA-256 of its description, which holds those of its files.'),
    peakMemory: text('The most bytes of memory that its Job used.'),
    contents: contents.optional().describe('What it is a backup of.'),
    expiration: text('When it is deleted, unless it is the last good one.'),
    ...times,
  }),
);
export type Backup = z.infer<typeof backupSchema>;
export type BackupStatus = NonNullable<Backup['status']>;

const USE_A_CLUSTER = 'make a Cluster with spec.restore, which gets a Restore of its own';

export const restoreSchema = resource(
  'The filling of a new Cluster from a Backup. Keelson makes it; deleting a failed one starts another attempt.',
  z
    .strictObject({
      backup: z.strictObject({
        name: objectName,
        namespace: z.string().max(63),
        sourceTargetName: text('The component or sharding that was backed up.'),
      }),
      restoreTime: refused(NO_POINT_IN_TIME),
      prepareDataConfig: refused(USE_A_CLUSTER),
      readyConfig: refused(USE_A_CLUSTER),
      resources: refused(USE_A_CLUSTER),
      env: refused(NO_ACTION_SETS),
      parameters: refused(NO_ACTION_SETS),
      serviceAccountName: refused('a restore needs no service account'),
      containerResources: refused(),
      backoffLimit: refused(),
    })
    .meta(fixed('backup')),
  z.strictObject({
    phase: z.enum(['Running', 'Completed', 'Failed']).optional(),
    message: text('What it is doing or waiting for, or why it failed.'),
    waitingSince: text('When it was last found unable to go on.'),
    filledClaims: count('How many claims were filled.'),
    peakMemory: text('The most bytes of memory that one of its Jobs used.'),
    ...times,
  }),
);
export type Restore = z.infer<typeof restoreSchema>;

/** Addons' charts hold these two kinds, and could not be installed without them. */
const onlyStored = (description: string) =>
  resource(`${description} It is only stored: ${NO_ACTION_SETS}.`, z.looseObject({}), z.looseObject({}));

export const actionSetSchema = onlyStored("An addon's backup and restore scripts.");
export const backupPolicyTemplateSchema = onlyStored("An addon's backup methods.");
