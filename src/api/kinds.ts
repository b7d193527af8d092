// The kinds that Keelson serves. It loads no schema, so that a command that only reads starts quickly.
import type * as backups from './backups.ts';
import type * as cluster from './cluster.ts';
import type * as component from './component.ts';
import { defineKind } from './core.ts';
import type * as definitions from './definitions.ts';
import type * as operations from './operations.ts';
import type * as ops from './ops-definition.ts';
import type * as parameters from './parameters.ts';
import type * as references from './service-references.ts';

export type Cluster = cluster.Cluster;
export type Component = component.Component;
export type ClusterDefinition = definitions.ClusterDefinition;
export type ComponentDefinition = definitions.ComponentDefinition;
export type ShardingDefinition = definitions.ShardingDefinition;
export type ComponentVersion = definitions.ComponentVersion;
export type ParametersDefinition = parameters.ParametersDefinition;
export type ComponentParameter = parameters.ComponentParameter;
export type ServiceDescriptor = references.ServiceDescriptor;
export type OpsRequest = operations.OpsRequest;
export type OpsDefinition = ops.OpsDefinition;
export type BackupRepo = backups.BackupRepo;
export type BackupPolicy = backups.BackupPolicy;
export type BackupSchedule = backups.BackupSchedule;
export type Backup = backups.Backup;
export type Restore = backups.Restore;

const BACKUPS = 'dataprotection.kubeblocks.io/v1alpha1';
const OPERATIONS = 'operations.kubeblocks.io/v1alpha1';
const APPS = 'apps.kubeblocks.io/v1';
const PARAMETERS = 'parameters.kubeblocks.io/v1alpha1';

export const Cluster = defineKind<Cluster>(APPS, 'Cluster', 'clusters');
export const Component = defineKind<Component>(APPS, 'Component', 'components');
export const ClusterDefinition = defineKind<ClusterDefinition>(APPS, 'ClusterDefinition', 'clusterdefinitions', false);
export const ComponentDefinition = defineKind<ComponentDefinition>(
  APPS,
  'ComponentDefinition',
  'componentdefinitions',
  false,
);
export const ShardingDefinition = defineKind<ShardingDefinition>(
  APPS,
  'ShardingDefinition',
  'shardingdefinitions',
  false,
);
export const ComponentVersion = defineKind<ComponentVersion>(APPS, 'ComponentVersion', 'componentversions', false);
export const ServiceDescriptor = defineKind<ServiceDescriptor>(APPS, 'ServiceDescriptor', 'servicedescriptors');
export const ParametersDefinition = defineKind<ParametersDefinition>(
  PARAMETERS,
  'ParametersDefinition',
  'parametersdefinitions',
  false,
);
export const ComponentParameter = defineKind<ComponentParameter>(
  PARAMETERS,
  'ComponentParameter',
  'componentparameters',
);
export const OpsRequest = defineKind<OpsRequest>(OPERATIONS, 'OpsRequest', 'opsrequests');
export const OpsDefinition = defineKind<OpsDefinition>(OPERATIONS, 'OpsDefinition', 'opsdefinitions', false);
export const BackupRepo = defineKind<BackupRepo>(BACKUPS, 'BackupRepo', 'backuprepos', false);
export const BackupPolicy = defineKind<BackupPolicy>(BACKUPS, 'BackupPolicy', 'backuppolicies');
export const BackupSchedule = defineKind<BackupSchedule>(BACKUPS, 'BackupSchedule', 'backupschedules');
export const Backup = defineKind<Backup>(BACKUPS, 'Backup', 'backups');
export const Restore = defineKind<Restore>(BACKUPS, 'Restore', 'restores');
export const ActionSet = defineKind(BACKUPS, 'ActionSet', 'actionsets', false);
export const BackupPolicyTemplate = defineKind(BACKUPS, 'BackupPolicyTemplate', 'backuppolicytemplates', false);
