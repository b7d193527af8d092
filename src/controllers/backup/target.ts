// Follows a BackupPolicy to the component or sharding that it stands for.
import { backupPolicySchema } from '../../api/backups.ts';
import { type BackupPolicy, Cluster } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { checkSpec, summarise } from '../../api/problems.ts';
import type { Context } from '../controller.ts';
import { type Archived, archivedOf, holdersOf, isGoing, labelOf } from './holders.ts';
import { noBackups, notOffered } from './methods.ts';
import { fail, type Obstacle, waitFor } from './obstacle.ts';

export interface Target {
  readonly kind: 'found';
  readonly policy: BackupPolicy;
  readonly cluster: Cluster;
  readonly holder: Archived;
}

export const clusterNameOf = ({ spec }: BackupPolicy): string | undefined =>
  spec.target.podSelector.matchLabels?.[LABEL.cluster];

export function targetOf(context: Pick<Context, 'store' | 'catalogue'>, policy: BackupPolicy): Target | Obstacle {
  const parsed = checkSpec(backupPolicySchema, policy);
  if (!parsed.ok) return fail(summarise(parsed.problems));
  const { matchLabels = {} } = policy.spec.target.podSelector;
  const name = clusterNameOf(policy);
  if (!name || !(matchLabels[LABEL.component] ?? matchLabels[LABEL.sharding]))
    return fail(
      `spec.target.podSelector.matchLabels: needs ${LABEL.cluster}, and ${LABEL.component} or ${LABEL.sharding}`,
    );

  const cluster = context.store.get(Cluster, { namespace: policy.metadata.namespace, name });
  if (!cluster || isGoing(cluster)) return waitFor(`there is no Cluster ${name}`);
  const found = holdersOf(context, cluster).find((one) => matchLabels[labelOf(one)] === one.name);
  if (!found) return waitFor(`Cluster ${name} has no such component or sharding`);
  const holder = archivedOf(found);
  if (!holder) return fail(noBackups(found.name, found.engine?.name));

  const { methods } = holder.archivist;
  const unknown = policy.spec.backupMethods.find((method) => !methods.includes(method.name));
  return unknown
    ? fail(`spec.backupMethods: ${notOffered(unknown.name, methods)}`)
    : { kind: 'found', policy, cluster, holder };
}
