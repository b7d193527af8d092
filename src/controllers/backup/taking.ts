// Brings a Backup from New to Completed.
import { type Backup, BackupPolicy, Cluster } from '../../api/kinds.ts';
import { choices, summarise } from '../../api/problems.ts';
import { keyIn } from '../../backup/shelf.ts';
import { timestamp } from '../conditions.ts';
import type { Context } from '../controller.ts';
import { completedStatus, describe, runningStatus, update } from './backup-status.ts';
import { archivedOf, holdersOf, isGoing } from './holders.ts';
import { reach } from './locate.ts';
import { noBackups, notOffered, whyNotWhole } from './methods.ts';
import { fail, type Obstacle, waitFor } from './obstacle.ts';
import { policyName } from './policies.ts';
import { contentsOf, obstacleTo, planSave } from './save-plan.ts';
import { snapshotOf } from './saved-cluster.ts';
import { type Target, targetOf } from './target.ts';
import { type Assignment, assignmentOf, ensureRepositoryClaim, startJob, stateOf } from './tasks.ts';

export async function take(context: Context, backup: Backup): Promise<Obstacle | void> {
  const { store } = context;
  const { metadata, spec, status = {} } = backup;
  const { namespace } = metadata;
  if (!spec.backupPolicyName || !spec.backupMethod)
    return fail(`spec.${spec.backupPolicyName ? 'backupMethod' : 'backupPolicyName'}: is required`);
  const policy = store.get(BackupPolicy, { namespace, name: spec.backupPolicyName });
  const task = { ...assignmentOf(backup, 'save'), attempts: (policy?.spec.backoffLimit ?? 2) + 1 };
  const state = stateOf(store, task);
  if (state.kind === 'succeeded') return update(context, backup, completedStatus(state.result));

  const { contents } = status;
  const cluster = contents && store.get(Cluster, { namespace, name: contents.cluster });
  if (contents && (cluster?.metadata.uid !== contents.clusterUID || isGoing(cluster)))
    return fail(`Cluster ${contents.cluster} was deleted before its backup was complete`);
  if (state.kind === 'failed') return fail(state.error);
  if (state.kind === 'busy') return update(context, backup, await runningStatus(context, state));

  if (!policy) return whyNoPolicy(context, namespace, spec.backupPolicyName);
  const target = targetOf(context, policy);
  if (target.kind !== 'found') return { ...target, message: `BackupPolicy ${policy.metadata.name}: ${target.message}` };
  const methods = policy.spec.backupMethods.map(({ name }) => name);
  if (!methods.includes(spec.backupMethod)) return fail(`spec.backupMethod: ${notOffered(spec.backupMethod, methods)}`);
  const present = contentsOf(target);
  if (contents && (contents.clusterUID !== present.clusterUID || contents.component !== present.component))
    return fail(`BackupPolicy ${policy.metadata.name} has been pointed at something else`);
  if (!contents) {
    await describe(context, backup, present, {});
    await update(context, backup, { phase: 'New', contents: present });
  }
  return begin(context, backup, target, task, state.job);
}

async function begin(context: Context, backup: Backup, target: Target, task: Assignment, job: string) {
  const { store } = context;
  const { metadata, status = {} } = backup;
  const reached = await reach(store, status.backupRepoName ?? target.policy.spec.backupRepoName, task.namespace);
  if (!reached.ok) return waitFor(summarise(reached.problems));
  const { repository, place } = reached.value;
  const { name: backupRepoName } = repository.metadata;
  const { phase = 'PreChecking', message } = repository.status ?? {};
  if (phase !== 'Ready') return waitFor(`BackupRepo ${backupRepoName} is ${phase}${message ? `: ${message}` : ''}`);
  const obstacle = obstacleTo(context, target);
  if (obstacle) return obstacle;

  // A Running Backup keeps shards from moving data. A move can have begun just before that was stored, so the Job starts
  // only in a later turn, which has again found the shards at rest.
  if (status.phase !== 'Running' || !status.path) {
    const { cluster, holder, policy } = target;
    const folder = policy.spec.pathPrefix || `${cluster.metadata.name}-${cluster.metadata.uid}/${holder.name}`;
    // With its UID, a Backup never meets what an earlier one of the same name has left.
    const path =
      status.path ??
      `/${keyIn(repository.spec.pathPrefix, metadata.namespace, folder, `${metadata.name.slice(0, 200)}-${metadata.uid?.slice(0, 8)}`)}`;
    const startTimestamp = status.startTimestamp ?? timestamp();
    return update(context, backup, { phase: 'Running', message: 'Starting', backupRepoName, path, startTimestamp });
  }
  const plan = await planSave(context, backup, target, place, status.path);
  if (plan.kind !== 'plan') return plan;
  const { contents, clusterSpec } = plan.work.subject;
  await describe(context, backup, contents, snapshotOf(target.cluster.metadata, clusterSpec));
  await ensureRepositoryClaim(store, backupRepoName, task.namespace, plan);
  await startJob(store, task, job, plan);
  return update(context, backup, { contents, waitingSince: undefined });
}

/** KubeBlocks would have made a policy for an addon or for HBase, so that name gets a better answer than "not found". */
function whyNoPolicy(context: Context, namespace: string | undefined, name: string): Obstacle {
  for (const cluster of context.store.cache(Cluster).list()) {
    if (cluster.metadata.namespace !== namespace || !name.startsWith(cluster.metadata.name)) continue;
    const holders = holdersOf(context, cluster);
    const holder = holders.find((one) => policyName(cluster, one) === name);
    if (!holder?.engine || holder.engine.archivist) continue;
    const others = holders.filter(archivedOf).map((one) => policyName(cluster, one));
    return fail(
      others.length > 0 && !whyNotWhole(holder.components)
        ? `spec.backupPolicyName: ${holder.name} has no backups of its own; ${choices(others)}`
        : noBackups(holder.name, holder.engine.name),
    );
  }
  return waitFor(`there is no BackupPolicy ${name}`);
}
