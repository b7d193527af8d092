// Stackable's names and labels for the objects of a ZookeeperCluster.
import { hash } from 'node:crypto';
import type { Kind, KubeObject } from '../../api/kind.ts';
import { clusterLabels, LABEL } from '../../api/labels.ts';
import { ownedBy } from '../store.ts';

/** The one role, which is also the name of the Cluster's component. */
export const ROLE = 'server';
export const GROUP_LABEL = 'app.kubernetes.io/role-group';

export const MAX_CLUSTER_NAME = 40;
const MAX_GROUP_NAME = 52;

export const roleName = (cluster: string): string => `${cluster}-${ROLE}`;
export const accountName = (cluster: string): string => `${cluster}-serviceaccount`;

/** What a group's ConfigMap is called, and what its pods' and Services' names begin with. */
export function qualifiedName(cluster: string, group: string): string {
  const whole = `${roleName(cluster)}-${group}`;
  return whole.length <= MAX_GROUP_NAME
    ? whole
    : `${whole.slice(0, MAX_GROUP_NAME - 7)}-${hash('sha256', whole).slice(0, 6)}`;
}

const identity = (cluster: string) => ({ 'app.kubernetes.io/name': 'zookeeper', [LABEL.cluster]: cluster });

/** Selects the pods of the role, or of one of its groups. */
export function podSelector(cluster: string, group?: string): Record<string, string> {
  return { ...identity(cluster), [LABEL.definition]: ROLE, ...(group && { [GROUP_LABEL]: group }) };
}

export function stackableLabels(cluster: string, version?: string): Record<string, string> {
  return {
    ...identity(cluster),
    ...(version && { 'app.kubernetes.io/version': version }),
    'stackable.tech/vendor': 'Stackable',
  };
}

/** The head of an object that goes with `owner`. Keelson's own labels bring it into the caches. */
export function headOf(
  { apiVersion, kind }: Kind,
  owner: KubeObject,
  name: string,
  labels: Record<string, string>,
): KubeObject {
  const { namespace, name: instance } = owner.metadata;
  return {
    apiVersion,
    kind,
    metadata: {
      name,
      namespace,
      labels: { ...clusterLabels(instance), ...labels },
      ownerReferences: ownedBy(owner),
    },
  };
}
