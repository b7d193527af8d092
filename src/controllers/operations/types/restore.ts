// Restore: makes a new Cluster from the copy that a Backup keeps, and follows it until it serves the data.
import { isSharedWith } from '../../../api/consent.ts';
import { RESTORE_PARAMETER } from '../../../api/backup-labels.ts';
import { keyOf } from '../../../api/kind.ts';
import { Backup, type OpsRequest } from '../../../api/kinds.ts';
import { ANNOTATION } from '../../../api/labels.ts';
import { invalid, valid } from '../../../api/problems.ts';
import { restoredCluster } from '../../backup/saved-cluster.ts';
import { findCondition } from '../../conditions.ts';
import { isMadeBy, madeBy } from '../made.ts';
import type { Operation, Progress, Scene } from '../operation.ts';

function parametersOf({ spec }: OpsRequest): Record<string, string> | undefined {
  const order = spec.restore?.volumeRestorePolicy;
  return order && { [RESTORE_PARAMETER.order]: order };
}

export const restore: Operation = {
  field: 'restore',
  condition: 'Restore',
  hasOwnQueue: true,
  found({ store }, request) {
    const { namespace: home = '' } = request.metadata;
    const { restore: given, clusterName } = request.spec;
    if (!given) return invalid('spec.restore: is required');
    const source = { namespace: given.backupNamespace || home, name: given.backupName };
    const subject = `spec.restore.backupName: Backup ${keyOf(source)}`;
    const backup = store.get(Backup, source);
    // One message for both cases, so that it does not reveal which Backups another namespace has.
    if (source.namespace !== home && !(backup && isSharedWith(backup, home)))
      return invalid(`${subject} must exist and list "${home}" in its annotation ${ANNOTATION.sharedWith}`);
    if (!backup) return invalid(`${subject} does not exist`);
    const { phase = 'New' } = backup.status ?? {};
    if (phase !== 'Completed') return invalid(`${subject} is ${phase}, not Completed`);
    const cluster = restoredCluster(backup, { namespace: home, name: clusterName }, parametersOf(request));
    return cluster.ok ? valid(madeBy(request, cluster.value)) : cluster;
  },
  plan: ({ request, cluster }) =>
    isMadeBy(request, cluster)
      ? valid([])
      : invalid(
          `spec.clusterName: there is already a Cluster ${cluster.metadata.name}, and a restore overwrites nothing; choose another name`,
        ),
  follow,
  whyNoWayBack: () => 'The new Cluster stays; delete it to end the restore',
};

function follow({ cluster }: Scene): Progress {
  const { phase, message = phase } = cluster.status ?? {};
  const restored = findCondition(cluster, 'Restore');
  const isDone = restored?.status === 'True' && phase === 'Running';
  const hasFailed = restored?.status === 'False' || findCondition(cluster, 'ProvisioningStarted')?.status === 'False';
  return {
    items: [{ objectKey: `Cluster/${cluster.metadata.name}`, status: isDone ? 'Succeed' : 'Processing' }],
    waiting: isDone ? undefined : message,
    failure: hasFailed ? message : cluster.spec.restore ? undefined : "The Cluster's spec.restore was removed",
  };
}
