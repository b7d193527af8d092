// Each served kind with its schema and with how kubectl shows it.
import type * as z from 'zod';
import * as backups from './backups.ts';
import { clusterSchema } from './cluster.ts';
import { componentSchema } from './component.ts';
import {
  clusterDefinitionSchema,
  componentDefinitionSchema,
  componentVersionSchema,
  shardingDefinitionSchema,
} from './definitions.ts';
import type { Kind, KubeObject } from './kind.ts';
import * as kinds from './kinds.ts';
import { opsRequestSchema } from './operations.ts';
import { opsDefinitionSchema } from './ops-definition.ts';
import { componentParameterSchema, parametersDefinitionSchema } from './parameters.ts';
import { serviceDescriptorSchema } from './service-references.ts';
import { STACKABLE_SERVED } from './stackable-served.ts';

export interface Served {
  readonly kind: Kind;
  readonly schema: z.ZodType<KubeObject>;
  readonly shortName?: string | readonly string[];
  /** JSON paths, by column heading. */
  readonly columns: Readonly<Record<string, string>>;
  /** Columns that only `-o wide` shows. */
  readonly wideColumns?: Readonly<Record<string, string>>;
}

const STATUS = '.status.phase';
const message = { MESSAGE: '.status.message' };

export const SERVED: readonly Served[] = [
  {
    kind: kinds.Cluster,
    schema: clusterSchema,
    columns: { 'CLUSTER-DEFINITION': '.spec.clusterDef', 'TERMINATION-POLICY': '.spec.terminationPolicy', STATUS },
    wideColumns: message,
  },
  {
    kind: kinds.Component,
    schema: componentSchema,
    shortName: 'cmp',
    columns: { DEFINITION: '.spec.compDef', 'SERVICE-VERSION': '.spec.serviceVersion', STATUS },
    wideColumns: { MESSAGE: '.status.conditions[?(@.type=="Progressing")].message' },
  },
  {
    kind: kinds.ClusterDefinition,
    schema: clusterDefinitionSchema,
    shortName: 'cd',
    columns: { TOPOLOGIES: '.status.topologies', STATUS },
    wideColumns: message,
  },
  {
    kind: kinds.ComponentDefinition,
    schema: componentDefinitionSchema,
    shortName: 'cmpd',
    columns: { SERVICE: '.spec.serviceKind', 'SERVICE-VERSION': '.spec.serviceVersion', STATUS },
    wideColumns: message,
  },
  {
    kind: kinds.ComponentVersion,
    schema: componentVersionSchema,
    shortName: 'cmpv',
    columns: { VERSIONS: '.status.serviceVersions', STATUS },
    wideColumns: message,
  },
  {
    kind: kinds.ShardingDefinition,
    schema: shardingDefinitionSchema,
    shortName: 'sdd',
    columns: { TEMPLATE: '.spec.template.compDef', STATUS },
    wideColumns: message,
  },
  {
    kind: kinds.ServiceDescriptor,
    schema: serviceDescriptorSchema,
    shortName: 'sd',
    columns: { SERVICE_KIND: '.spec.serviceKind', SERVICE_VERSION: '.spec.serviceVersion', STATUS },
    wideColumns: message,
  },
  {
    kind: kinds.ParametersDefinition,
    schema: parametersDefinitionSchema,
    shortName: 'pd',
    columns: { FILE: '.spec.fileName', STATUS },
    wideColumns: message,
  },
  {
    kind: kinds.ComponentParameter,
    schema: componentParameterSchema,
    shortName: 'cmpp',
    columns: { CLUSTER: '.spec.clusterName', COMPONENT: '.spec.componentName', STATUS },
    wideColumns: message,
  },
  {
    kind: kinds.OpsDefinition,
    schema: opsDefinitionSchema,
    shortName: 'od',
    columns: { STATUS },
    wideColumns: message,
  },
  {
    kind: kinds.OpsRequest,
    schema: opsRequestSchema,
    shortName: 'ops',
    columns: { TYPE: '.spec.type', CLUSTER: '.spec.clusterName', STATUS, PROGRESS: '.status.progress' },
    wideColumns: message,
  },
  {
    kind: kinds.BackupRepo,
    schema: backups.backupRepoSchema,
    columns: { STATUS, STORAGEPROVIDER: '.spec.storageProviderRef', DEFAULT: '.status.isDefault', ...message },
  },
  {
    kind: kinds.BackupPolicy,
    schema: backups.backupPolicySchema,
    shortName: 'bp',
    columns: { 'BACKUP-REPO': '.spec.backupRepoName', STATUS },
    wideColumns: message,
  },
  {
    kind: kinds.BackupSchedule,
    schema: backups.backupScheduleSchema,
    shortName: 'bs',
    columns: { STATUS },
    wideColumns: { MESSAGE: '.status.failureReason' },
  },
  {
    kind: kinds.Backup,
    schema: backups.backupSchema,
    columns: {
      POLICY: '.spec.backupPolicyName',
      METHOD: '.spec.backupMethod',
      REPO: '.status.backupRepoName',
      STATUS,
      'TOTAL-SIZE': '.status.totalSize',
      'EXPIRATION-TIME': '.status.expiration',
    },
    wideColumns: message,
  },
  { kind: kinds.Restore, schema: backups.restoreSchema, columns: { BACKUP: '.spec.backup.name', STATUS, ...message } },
  { kind: kinds.ActionSet, schema: backups.actionSetSchema, shortName: 'as', columns: {} },
  { kind: kinds.BackupPolicyTemplate, schema: backups.backupPolicyTemplateSchema, shortName: 'bpt', columns: {} },
  ...STACKABLE_SERVED,
];
