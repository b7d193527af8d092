// Follows a BackupPolicy to the component or sharding that it stands for.
import { backupPolicySchema } from '../../api/backups.ts';
import { type Backup, type BackupPolicy, Cluster, type Restore } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { checkSpec, summarise } from '../../api/problems.ts';
import { timestamp } from '../conditions.ts';
import type { Context } from '../controller.ts';
import { type Archived, archivedOf, holdersOf, isGoing, labelOf } from './holders.ts';
import { noBackups, notOffered } from './methods.ts';

export interface Target {
  readonly kind: 'found';
  readonly policy: BackupPolicy;
  readonly cluster: Cluster;
  readonly holder: Archived;
}

/** Why something cannot go on. Time may mend what is to `wait`: ten minutes of it, or `patienceMs` from the very start. */
export interface Obstacle {
  readonly kind: 'wait' | 'fail';
  readonly message: string;
  readonly patienceMs?: number;
}

export const waitFor = (message: string, patienceMs?: number): Obstacle => ({ kind: 'wait', message, patienceMs });
export const fail = (message: string): Obstacle => ({ kind: 'fail', message });

const PATIENCE_MS = 600_000;

/** What an obstacle means for a status. A wait with a patience of its own does not use up the usual one. */
export function verdictOn({ kind, message, patienceMs }: Obstacle, { metadata, status }: Backup | Restore) {
  const waitingSince = patienceMs ? undefined : (status?.waitingSince ?? timestamp());
  const allowedMs = patienceMs ?? PATIENCE_MS;
  if (kind === 'fail') return { hasFailed: true, message };
  return Date.now() - Date.parse(waitingSince ?? metadata.creationTimestamp ?? '') < allowedMs
    ? { hasFailed: false, message: `Waiting, as ${message}`, waitingSince }
    : { hasFailed: true, message: `Gave up after ${allowedMs / 60_000} minutes, as ${message}` };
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
