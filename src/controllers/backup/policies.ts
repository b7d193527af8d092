// Gives each part of a Cluster that holds data a BackupPolicy and a BackupSchedule, and says whether a policy can be used.
//
// Both are the user's to edit. Keelson writes to them again only when the Cluster's spec.backup changes.
import { BACKUP_ANNOTATION } from '../../api/backup-labels.ts';
import { keyOf, type Kind, type KubeObject, refOf } from '../../api/kind.ts';
import { BackupPolicy, BackupSchedule, Cluster, Component } from '../../api/kinds.ts';
import { ANNOTATION, clusterLabels, LABEL } from '../../api/labels.ts';
import type { ControllerFactory } from '../controller.ts';
import { digest } from '../digest.ts';
import { isOwnedBy, ownedBy, type Store } from '../store.ts';
import { type Archived, archivedOf, type Holder, holdersOf, isGoing, labelOf } from './holders.ts';
import { whyNotWhole } from './methods.ts';
import { clusterNameOf, targetOf } from './target.ts';

const DEFAULT_CRON = '0 18 * * *';

export const policyName = ({ metadata }: Cluster, { name }: Holder): string => `${metadata.name}-${name}-backup-policy`;

export const policyClusterOf = (policy: BackupPolicy): string =>
  keyOf({ namespace: policy.metadata.namespace, name: clusterNameOf(policy) ?? '?' });

export const policyController: ControllerFactory = (context, enqueue) => {
  const { store } = context;
  const enqueueClusterOf = (object: KubeObject | undefined) => {
    const { namespace, labels = {} } = object?.metadata ?? {};
    if (labels[LABEL.cluster]) enqueue(keyOf({ namespace, name: labels[LABEL.cluster] ?? '' }));
  };
  store.cache(Cluster).onChange((current, previous) => {
    const cluster = current ?? previous;
    if (cluster && current?.metadata.generation !== previous?.metadata.generation) enqueue(keyOf(cluster.metadata));
  });
  store.cache(Component).onChange((current, previous) => {
    if (!current || !previous) enqueueClusterOf(current ?? previous);
  });
  store.cache(BackupSchedule).onChange((current, previous) => {
    if (!current) enqueueClusterOf(previous);
  });
  store.cache(BackupPolicy).onTouch((policy) => enqueue(policyClusterOf(policy)));

  return {
    name: 'backup-policy',
    async reconcile(key) {
      const cluster = store.get(Cluster, refOf(key));
      if (cluster && !isGoing(cluster)) {
        const holders = holdersOf(context, cluster);
        const isRefused = whyNotWhole(holders.flatMap(({ components }) => components));
        for (const holder of holders.flatMap((one) => archivedOf(one) ?? []))
          await provide(store, cluster, holder, isRefused ? undefined : cluster.spec.backup);
      }
      for (const policy of store.cache(BackupPolicy).byIndex('cluster', key)) {
        const target = targetOf(context, policy);
        await store.setStatus(BackupPolicy, policy, {
          observedGeneration: policy.metadata.generation,
          ...(target.kind === 'found' ? { phase: 'Available' } : { phase: 'Unavailable', message: target.message }),
        });
      }
    },
  };
};

async function provide(
  store: Store,
  cluster: Cluster,
  holder: Archived,
  backup: Cluster['spec']['backup'],
): Promise<void> {
  const { name, namespace } = cluster.metadata;
  const { methods } = holder.archivist;
  const labels = { ...clusterLabels(name), [labelOf(holder)]: holder.name };

  /** `followed` are the fields that spec.backup decides. */
  async function write<T extends BackupPolicy | BackupSchedule>(
    kind: Kind<T>,
    objectName: string,
    rest: object,
    followed: object,
  ) {
    const existing = store.get(kind, { namespace, name: objectName });
    const annotations = { [ANNOTATION.applied]: digest(followed) };
    if (!existing) {
      const marks = kind.kind === BackupPolicy.kind ? { [BACKUP_ANNOTATION.isDefaultPolicy]: 'true' } : {};
      const metadata = {
        name: objectName,
        namespace,
        labels,
        annotations: { ...annotations, ...marks },
        ownerReferences: ownedBy(cluster),
      };
      await store.create(kind, {
        apiVersion: kind.apiVersion,
        kind: kind.kind,
        metadata,
        spec: { ...rest, ...followed },
      } as unknown as T);
    } else if (
      isOwnedBy(existing, cluster) &&
      existing.metadata.annotations?.[ANNOTATION.applied] !== digest(followed)
    ) {
      await store.patch(kind, existing, { metadata: { annotations }, spec: followed });
    }
  }

  const backupPolicyName = policyName(cluster, holder);
  const chosen = backup && methods.includes(backup.method) ? backup : undefined;
  const schedule = {
    enabled: chosen?.enabled ?? false,
    backupMethod: chosen?.method ?? methods[0],
    cronExpression: chosen?.cronExpression ?? DEFAULT_CRON,
    retentionPeriod: chosen?.retentionPeriod ?? '7d',
  };
  await Promise.all([
    write(
      BackupPolicy,
      backupPolicyName,
      { target: { podSelector: { matchLabels: labels } }, backupMethods: methods.map((method) => ({ name: method })) },
      { backupRepoName: backup?.repoName ?? null },
    ),
    write(
      BackupSchedule,
      `${name}-${holder.name}-backup-schedule`,
      { backupPolicyName },
      { schedules: [schedule], startingDeadlineMinutes: backup?.startingDeadlineMinutes ?? null },
    ),
  ]);
}
