// The kinds of Kubernetes itself that Keelson reads or writes.
import type { ILease } from 'kubernetes-models/coordination.k8s.io/v1';
import type { IEndpointSlice } from 'kubernetes-models/discovery.k8s.io/v1';
import type { IPodDisruptionBudget } from 'kubernetes-models/policy/v1';
import type { IRole, IRoleBinding } from 'kubernetes-models/rbac.authorization.k8s.io/v1';
import type { IStorageClass } from 'kubernetes-models/storage.k8s.io/v1';
import type * as v1 from 'kubernetes-models/v1';
import type { Kind, KubeObject } from './kind.ts';

/** One of Kubernetes' own types, with the metadata that every stored object has. */
export type Model<T> = Omit<T, keyof KubeObject> & KubeObject;

export type Pod = Model<v1.IPod>;
export type Claim = Model<v1.IPersistentVolumeClaim>;
export type Service = Model<v1.IService>;
export type Secret = Model<v1.ISecret>;
export type ConfigMap = Model<v1.IConfigMap>;
export type Event = Model<v1.IEvent>;
export type Namespace = Model<v1.INamespace>;
export type ServiceAccount = Model<v1.IServiceAccount>;
export type Role = Model<IRole>;
export type RoleBinding = Model<IRoleBinding>;
export type DisruptionBudget = Model<IPodDisruptionBudget>;
export type Lease = Model<ILease>;
export type EndpointSlice = Model<IEndpointSlice>;
export type StorageClass = Model<IStorageClass>;

export type PodSpec = v1.IPodSpec;
export type Container = v1.IContainer;
export type Volume = v1.IVolume;
export type EnvVar = v1.IEnvVar;
export type Affinity = v1.IAffinity;
export type ServiceSpec = v1.IServiceSpec;
export type ClaimSpec = v1.IPersistentVolumeClaimSpec;

export function defineKind<T extends KubeObject>(
  apiVersion: string,
  kind: string,
  plural: string,
  namespaced = true,
): Kind<T> {
  return { apiVersion, kind, plural, namespaced };
}

export const Pod = defineKind<Pod>('v1', 'Pod', 'pods');
export const Claim = defineKind<Claim>('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims');
export const Service = defineKind<Service>('v1', 'Service', 'services');
export const Secret = defineKind<Secret>('v1', 'Secret', 'secrets');
export const ConfigMap = defineKind<ConfigMap>('v1', 'ConfigMap', 'configmaps');
export const Event = defineKind<Event>('v1', 'Event', 'events');
export const Namespace = defineKind<Namespace>('v1', 'Namespace', 'namespaces', false);
export const ServiceAccount = defineKind<ServiceAccount>('v1', 'ServiceAccount', 'serviceaccounts');
export const Role = defineKind<Role>('rbac.authorization.k8s.io/v1', 'Role', 'roles');
export const RoleBinding = defineKind<RoleBinding>('rbac.authorization.k8s.io/v1', 'RoleBinding', 'rolebindings');
export const DisruptionBudget = defineKind<DisruptionBudget>(
  'policy/v1',
  'PodDisruptionBudget',
  'poddisruptionbudgets',
);
export const Lease = defineKind<Lease>('coordination.k8s.io/v1', 'Lease', 'leases');
export const EndpointSlice = defineKind<EndpointSlice>('discovery.k8s.io/v1', 'EndpointSlice', 'endpointslices');
export const StorageClass = defineKind<StorageClass>('storage.k8s.io/v1', 'StorageClass', 'storageclasses', false);
