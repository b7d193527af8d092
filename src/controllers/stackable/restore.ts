// Which Backup fills a new ZookeeperCluster. Stackable's spec has no field for one, so an annotation names it. Pure.
import type { ClusterRestore } from '../../api/backup-terms.ts';
import type { Cluster } from '../../api/kinds.ts';
import { type Checked, invalid, valid } from '../../api/problems.ts';
import type { ZookeeperCluster } from '../../api/stackable-kinds.ts';
import { same } from '../digest.ts';

const RESTORE_FROM = 'keelson.dev/restore-from';

const FIELD = `metadata.annotations.${RESTORE_FROM}`;
const REFERENCE = /^(?:([a-z0-9-]{1,63})\/)?([a-z0-9.-]{1,253})$/;

/** `running` is the Cluster that it has already. */
export function restoreOf({ metadata }: ZookeeperCluster, running?: Cluster): Checked<ClusterRestore | undefined> {
  const reference = metadata.annotations?.[RESTORE_FROM];
  if (reference === undefined) return valid(undefined);
  const [, namespace, name] = REFERENCE.exec(reference) ?? [];
  if (!name) return invalid(`${FIELD}: write the name of a Backup, or NAMESPACE/NAME`);
  const source = { apiGroup: 'dataprotection.kubeblocks.io', kind: 'Backup', name, namespace } as const;
  return running && !same(running.spec.restore, { source })
    ? invalid(`${FIELD}: cannot be added or changed; a restore makes a new ZookeeperCluster`)
    : valid({ source });
}
