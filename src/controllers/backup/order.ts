// The Backup that a user asks for by naming a Cluster, with the policy and the method filled in. Pure.
import { BACKUP_ANNOTATION } from '../../api/backup-labels.ts';
import type { BackupRequest } from '../../api/backup-requests.ts';
import { Backup, type BackupPolicy, type Cluster, type Component } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { type Checked, choices, invalid, valid } from '../../api/problems.ts';
import { BACKED_UP } from '../../engines/engines.ts';
import { notOffered, whyNotWhole } from './methods.ts';
import { clusterNameOf } from './target.ts';

/** `policies` may be all those of the namespace. */
export function orderBackup(
  cluster: Cluster,
  components: readonly Component[],
  policies: readonly BackupPolicy[],
  order: BackupRequest & { readonly backupName: string },
): Checked<Backup> {
  const { name, namespace } = cluster.metadata;
  const own = policies.filter((policy) => clusterNameOf(policy) === name);
  const policy = choosePolicy(name, own, order.backupPolicyName);
  if (!policy.ok) return policy;
  const gap = order.backupPolicyName || order.backupMethod ? undefined : whyNotWhole(components);
  if (gap) return invalid(`${gap}. To back up only another part, name its policy, ${policy.value.metadata.name}`);
  const methods = policy.value.spec.backupMethods.map((method) => method.name);
  const { backupName, backupMethod = methods[0] ?? '', deletionPolicy, retentionPeriod } = order;
  if (!methods.includes(backupMethod)) return invalid(`the method ${notOffered(backupMethod, methods)}`);
  return valid({
    apiVersion: Backup.apiVersion,
    kind: Backup.kind,
    metadata: { name: backupName, namespace, labels: { [LABEL.cluster]: name } },
    spec: { backupPolicyName: policy.value.metadata.name, backupMethod, deletionPolicy, retentionPeriod },
  });
}

function choosePolicy(cluster: string, own: readonly BackupPolicy[], wanted?: string): Checked<BackupPolicy> {
  if (own.length === 0)
    return invalid(`Cluster ${cluster} has no BackupPolicy; Keelson makes one for ${BACKED_UP}, and runs no ActionSet`);
  const [chosen, rival] = own.filter(({ metadata }) =>
    wanted
      ? metadata.name === wanted
      : own.length === 1 || metadata.annotations?.[BACKUP_ANNOTATION.isDefaultPolicy] === 'true',
  );
  if (chosen && !rival) return valid(chosen);
  const lack = wanted ? `no BackupPolicy "${wanted}"` : 'more than one BackupPolicy';
  return invalid(`Cluster ${cluster} has ${lack}; ${choices(own.map(({ metadata }) => metadata.name))}`);
}
