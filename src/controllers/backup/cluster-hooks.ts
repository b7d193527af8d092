// What the Cluster controller looks up, or sets off, for the sake of backups and restores.
import { keepsData, restoreName } from '../../api/backup-labels.ts';
import { keyOf } from '../../api/kind.ts';
import { Backup, type Cluster, Restore } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { isOwnedBy, type Store } from '../store.ts';

/** A backup that was imported into another namespace is no longer the Cluster's. */
const backupsOf = (store: Store, { metadata: { uid = '', namespace } }: Cluster): Backup[] =>
  store
    .cache(Backup)
    .byIndex('clusterUid', uid)
    .filter(({ metadata }) => metadata.namespace === namespace);

/** Enqueues a Cluster when one of its Backups, or its Restore, enters another phase. */
export function onBackupChange(store: Store, enqueue: (key: string) => void): void {
  const listener = (current?: Backup | Restore, previous?: Backup | Restore) => {
    const { namespace, labels } = (current ?? previous)?.metadata ?? {};
    const name = labels?.[LABEL.cluster];
    if (name && current?.status?.phase !== previous?.status?.phase) enqueue(keyOf({ namespace, name }));
  };
  store.cache(Backup).onChange(listener);
  store.cache(Restore).onChange(listener);
}

export function restoreOf(store: Store, cluster: Cluster): Restore | undefined {
  const restore = store.get(Restore, { ...cluster.metadata, name: restoreName(cluster.metadata.name) });
  return restore && isOwnedBy(restore, cluster) ? restore : undefined;
}

/** Why a sharding's data must stay where it is for now. */
export function whyNothingMayMove(store: Store, cluster: Cluster, sharding: string): string | undefined {
  const reader = backupsOf(store, cluster).find(
    ({ status }) => status?.phase === 'Running' && status.contents?.component === sharding,
  );
  return reader && `Waiting for Backup ${reader.metadata.name} to end`;
}

/** What the termination policy asks: WipeOut deletes the Backups, and Delete the failed ones, unless they are retained. */
export async function releaseBackups(store: Store, cluster: Cluster): Promise<void> {
  for (const backup of backupsOf(store, cluster)) {
    const isUnwanted = cluster.spec.terminationPolicy === 'WipeOut' || backup.status?.phase === 'Failed';
    if (isUnwanted && !keepsData(backup)) await store.delete(Backup, backup);
  }
}
