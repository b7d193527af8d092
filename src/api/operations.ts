// OpsRequest: one piece of day-2 work on a Cluster, and how far it has come.
import * as z from 'zod';
import { backupRequest, restoreRequest } from './backup-requests.ts';
import { amounts, componentPhase, instanceTemplate } from './component-spec.ts';
import {
  conditions,
  count,
  dnsLabel,
  flag,
  intOrString,
  LIMITS,
  namedList,
  quantity,
  refused,
  resource,
  text,
  textMap,
  texts,
} from './fields.ts';
import { customRequest, customRun } from './ops-definition.ts';

const TYPES = [
  'HorizontalScaling',
  'VerticalScaling',
  'VolumeExpansion',
  'Restart',
  'Stop',
  'Start',
  'Upgrade',
  'Reconfiguring',
  'Switchover',
  'Expose',
  'RebuildInstance',
  'Backup',
  'Restore',
  'Custom',
] as const;
export type OperationType = (typeof TYPES)[number];

const type = z.enum(TYPES).describe('What to do.');

const componentName = z.string().max(63).describe('The name of a component or a sharding within the Cluster.');
const podName = z.string().max(253);
const podNames = (description: string) => z.array(podName).max(LIMITS.replicas).optional().describe(description);
const entries = <T extends z.ZodType>(entry: T, description: string) =>
  z.array(entry).max(LIMITS.components).optional().describe(description);
const components = (description: string) => entries(z.strictObject({ componentName }), description);

const replicaChanges = z.int32().min(0).max(LIMITS.replicas);
const scaling = {
  replicaChanges: replicaChanges.optional().describe('How many members in all. By default, the sum of the rest.'),
  instances: namedList(
    z.strictObject({ name: z.string().max(54), replicaChanges }),
    'How many of them belong to each instance template.',
  )
    .max(LIMITS.components)
    .optional(),
};

const horizontalScaling = z.strictObject({
  componentName,
  shards: z.int32().min(0).max(LIMITS.shards).optional().describe('How many shards a sharding is to have.'),
  scaleOut: z
    .strictObject({
      ...scaling,
      newInstances: namedList(instanceTemplate, 'Instance templates to add.').max(LIMITS.components).optional(),
      offlineInstancesToOnline: podNames('Offline pods to bring back.'),
      fromBackup: refused('a new member copies its data from the others'),
    })
    .optional()
    .describe('Members to add.'),
  scaleIn: z
    .strictObject({ ...scaling, onlineInstancesToOffline: podNames('The very pods to remove.') })
    .optional()
    .describe('Members to remove.'),
});

const resources = {
  requests: amounts.describe('New requests. Those that are not named keep their values.'),
  limits: amounts.describe('New limits. Those that are not named keep their values.'),
  claims: refused(),
};

const verticalScaling = z.strictObject({
  componentName,
  ...resources,
  instances: namedList(
    z.strictObject({ name: z.string().max(54), ...resources }),
    'New amounts for instance templates.',
  )
    .max(LIMITS.components)
    .optional(),
});

const volumeSizes = namedList(z.strictObject({ name: z.string().max(63), storage: quantity }), 'Sizes, by template.');

const upgrade = z.strictObject({
  componentName,
  serviceVersion: z.string().max(32).optional().describe('The version of the engine to run.'),
  componentDefinitionName: z.string().max(64).optional().describe('The ComponentDefinition to move to.'),
});

const reconfigure = z.strictObject({
  componentName,
  parameters: z
    .array(
      z.strictObject({
        key: z.string().min(1).max(256),
        value: z.string().optional().describe('Without one, the key is taken out of its file.'),
      }),
    )
    .max(256)
    .optional()
    .describe('The parameters to change, all or none.'),
});

const switchover = z.strictObject({
  componentName: componentName.optional(),
  componentObjectName: text("The Component's full name, instead of `componentName`."),
  instanceName: podName.describe('The pod that leads now.'),
  candidateName: podName.optional().describe('The pod that is to lead. By default, the engine chooses.'),
});

const exposedService = z.strictObject({
  name: dnsLabel(25).describe('The Service is named `<cluster>-<component>-<name>`.'),
  serviceType: z.enum(['ClusterIP', 'NodePort', 'LoadBalancer']).optional().describe('ClusterIP by default.'),
  annotations: textMap('Added to the Service.'),
  ports: z
    .array(
      z.strictObject({
        name: z.string().optional(),
        port: z.int32().min(1).max(65_535),
        targetPort: intOrString.optional(),
        nodePort: z.int32().optional(),
        protocol: z.enum(['TCP', 'UDP', 'SCTP']).optional(),
        appProtocol: z.string().optional(),
      }),
    )
    .max(64)
    .optional()
    .describe("By default, the ports of the definition's services."),
  roleSelector: text('Sends traffic only to members in this role.'),
  podSelector: textMap('Sends traffic only to pods with these labels.'),
  ipFamilies: z
    .array(z.enum(['IPv4', 'IPv6']))
    .max(2)
    .optional(),
  ipFamilyPolicy: z.enum(['SingleStack', 'PreferDualStack', 'RequireDualStack']).optional(),
  externalTrafficPolicy: z.enum(['Cluster', 'Local']).optional(),
  internalTrafficPolicy: z.enum(['Cluster', 'Local']).optional(),
});

const expose = z.strictObject({
  componentName: componentName.optional().describe('Without one, the Service reaches every pod of the Cluster.'),
  switch: z.enum(['Enable', 'Disable']).describe('Whether to add the Services or remove them.'),
  services: namedList(exposedService, 'The Services.').max(16),
});

const rebuild = z.strictObject({
  componentName,
  instances: namedList(
    z.strictObject({ name: podName, targetNodeName: refused("use the component's schedulingPolicy") }),
    'The pods whose data is to be thrown away and copied again from the others.',
  ).max(LIMITS.components),
  inPlace: flag('Keeps the names. Otherwise new members join, and the old ones go offline.'),
  backupName: refused('a rebuilt member copies its data from the others'),
  sourceBackupTargetName: refused(),
  restoreEnv: refused(),
});

/** What cannot be changed once the request is made. */
const work = {
  clusterName: z.string().max(253).describe('The Cluster, in this namespace.'),
  type,
  force: flag("Starts whatever the Cluster's phase, and ahead of the queue."),
  horizontalScaling: entries(horizontalScaling, 'For HorizontalScaling.'),
  verticalScaling: entries(verticalScaling, 'For VerticalScaling.'),
  volumeExpansion: entries(
    z.strictObject({ componentName, volumeClaimTemplates: volumeSizes.max(16) }),
    'For VolumeExpansion.',
  ),
  restart: components('For Restart.'),
  stop: components('For Stop. Every component by default.'),
  start: components('For Start. Every component by default.'),
  upgrade: z
    .strictObject({ components: entries(upgrade, 'What each component moves to.') })
    .optional()
    .describe('For Upgrade.'),
  reconfigures: entries(reconfigure, 'For Reconfiguring.'),
  switchover: entries(switchover, 'For Switchover.'),
  expose: entries(expose, 'For Expose.'),
  rebuildFrom: entries(rebuild, 'For RebuildInstance.'),
  backup: backupRequest.optional().describe('For Backup.'),
  restore: restoreRequest.optional().describe('For Restore, which makes the Cluster.'),
  custom: customRequest.optional().describe('For Custom.'),
};

const isFixed = (field: string) => ({
  rule: `has(self.${field}) ? has(oldSelf.${field}) && self.${field} == oldSelf.${field} : !has(oldSelf.${field})`,
  message: `${field} cannot be changed; cancel this request and make another`,
});

const staysCancelled = {
  rule: '!has(oldSelf.cancel) || !oldSelf.cancel || (has(self.cancel) && self.cancel)',
  message: 'cancel cannot be taken back; make another request',
};

const spec = z
  .strictObject({
    ...work,
    cancel: flag('Ends the request, and goes back where that is safe.'),
    enqueueOnForce: flag('With `force`, still waits for its turn.'),
    preConditionDeadlineSeconds: count('How long to wait for the Cluster to be in a phase that allows the request.'),
    timeoutSeconds: count('How long it may run. 0 or absent means one hour.'),
    ttlSecondsAfterSucceed: count('Deletes the request this long after it succeeds. 0 keeps it.'),
    ttlSecondsAfterUnsuccessfulCompletion: count('Deletes the request this long after any other end. 0 keeps it.'),
  })
  .meta({ 'x-kubernetes-validations': [...Object.keys(work).map(isFixed), staysCancelled] });
export type OpsRequestSpec = z.infer<typeof spec>;

const edit = z.strictObject({
  kind: z.enum(['Cluster', 'Component', 'ComponentParameter']).describe('The kind of object that is edited.'),
  target: text('The component that it concerns.'),
  name: text("The one object that is edited. By default, each of the target's."),
  path: z.array(z.string()).describe('The field. An entry of a list goes by its name.'),
  from: z.unknown().optional().describe('The value before. Absent if there was none.'),
  to: z.unknown().optional().describe('The value after. Absent if it is removed.'),
});
export type Edit = z.infer<typeof edit>;

const progressDetail = z.strictObject({
  objectKey: z.string().describe('The kind and name, such as `Pod/zk-0`.'),
  status: z.enum(['Pending', 'Processing', 'Succeed', 'Failed']),
  message: text('What it is waiting for, or why it failed.'),
});
export type ProgressDetail = z.infer<typeof progressDetail>;

const lastConfiguration = z.strictObject({
  replicas: z.int().optional(),
  shards: z.int().optional(),
  instances: z.array(z.looseObject({})).optional(),
  offlineInstances: texts('The pods that were offline.'),
  requests: amounts,
  limits: amounts,
  volumeClaimTemplates: volumeSizes.optional(),
  serviceVersion: z.string().optional(),
  componentDefinitionName: z.string().optional(),
});
export type LastConfiguration = z.infer<typeof lastConfiguration>;

const phase = z.enum(['Pending', 'Creating', 'Running', 'Cancelling', 'Cancelled', 'Aborted', 'Failed', 'Succeed']);
export type OperationPhase = z.infer<typeof phase>;

const status = z.strictObject({
  phase: phase.optional(),
  message: text('What it is doing or waiting for, or why it ended as it did.'),
  progress: text('Done and total, such as `1/3`; `-/-` until it starts.'),
  firstVersion: text('The resourceVersion when first seen. It orders requests that were made in the same second.'),
  queuedBehind: texts('The requests that it waits for. If one of them starts and fails, this one is cancelled.'),
  startTimestamp: text('When it left the queue.'),
  cancelTimestamp: text('When it began to go back.'),
  completionTimestamp: text('When it ended.'),
  clusterGeneration: z.int().optional().describe("The Cluster's generation once the request had edited it."),
  edits: z.array(edit).optional().describe('What it changes. Worked out once, and stored before anything changes.'),
  failingSince: text('When a member that it changed was first seen to fail.'),
  noWayBack: text('Why its edits stay even if it is cancelled, once that is so.'),
  failure: text('Set while it goes back because it failed.'),
  backupName: text('For Backup: the Backup that it has made.'),
  runs: z.record(z.string(), customRun).optional().describe('For Custom: where each component stands.'),
  lastConfiguration: z
    .strictObject({ components: z.record(z.string(), lastConfiguration).optional() })
    .optional()
    .describe('Each component as it was before.'),
  components: z
    .record(
      z.string(),
      z.strictObject({
        phase: componentPhase.optional(),
        progressDetails: z
          .array(progressDetail)
          .optional()
          .describe('At most 32 in all, unfinished ones by preference.'),
      }),
    )
    .optional()
    .describe('How far each component has come.'),
  conditions,
});
export type OpsRequestStatus = z.infer<typeof status>;

export const opsRequestSchema = resource('An operation on a Cluster, such as a restart or a switchover.', spec, status);
export type OpsRequest = z.infer<typeof opsRequestSchema>;
