// The Restore controller: fills a new Cluster's claims while it has no pods, or loads its members once they serve.
//
// How far it has come is marked on the Cluster, so deleting a Restore only starts another attempt at what is left.
import { BACKUP_ANNOTATION, BACKUP_LABEL, RESTORE_PARAMETER, restoreName } from '../../api/backup-labels.ts';
import { restoreSchema } from '../../api/backups.ts';
import { keyOf, refOf } from '../../api/kind.ts';
import { Cluster, Restore } from '../../api/kinds.ts';
import { clusterLabels } from '../../api/labels.ts';
import { checkSpec, summarise } from '../../api/problems.ts';
import { timestamp } from '../conditions.ts';
import type { Context, ControllerFactory, Outcome } from '../controller.ts';
import { isOwnedBy, ownedBy, type Store } from '../store.ts';
import { durationOf } from './backup-status.ts';
import { type Stage, stageMark, stageOf } from './cluster-terms.ts';
import { advance } from './filling.ts';
import { isGoing } from './holders.ts';
import { failOnRefusal, type Obstacle, verdictOn } from './obstacle.ts';
import { dropJobs, onTaskChange, podsAlive, POLL_MS } from './tasks.ts';

type Status = NonNullable<Restore['status']>;

export const restoreController: ControllerFactory = (context, enqueue) => {
  const { store } = context;
  store.cache(Restore).onTouch((restore) => enqueue(keyOf(restore.metadata)));
  store.cache(Cluster).onChange((cluster) => {
    if (cluster && (cluster.spec.restore || stageOf(cluster)))
      enqueue(keyOf({ ...cluster.metadata, name: restoreName(cluster.metadata.name) }));
  });
  onTaskChange(store, Restore, enqueue);
  return { name: 'restore', reconcile: (key) => reconcile(context, key) };
};

async function reconcile(context: Context, key: string): Promise<Outcome> {
  const { store } = context;
  const { namespace, name } = refOf(key);
  const restore = store.get(Restore, { namespace, name });
  const named = store.get(Cluster, { namespace, name: name.replace(/-restore$/, '') });
  const cluster = named && restoreName(named.metadata.name) === name ? named : undefined;
  if (restore && !(cluster && isOwnedBy(restore, cluster))) return refuse(context, restore);
  if (!cluster) return undefined;
  const stage = stageOf(cluster);

  if (isGoing(cluster) || (!cluster.spec.restore && stage && stage !== 'done')) return abandon(store, cluster, restore);
  const { source, parameters = {} } = cluster.spec.restore ?? {};
  if (!restore && source && stage !== 'done') {
    const { apiVersion, kind } = Restore;
    const metadata = {
      name,
      namespace,
      labels: clusterLabels(cluster.metadata.name),
      ownerReferences: ownedBy(cluster),
    };
    const backup = {
      name: source.name,
      namespace: source.namespace || namespace || '',
      sourceTargetName: parameters[RESTORE_PARAMETER.target],
    };
    await store.create(Restore, { apiVersion, kind, metadata, spec: { backup } });
  }
  if (!restore) return undefined;
  if (!source && stage !== 'done') return abandon(store, cluster, restore);
  if (restore.status?.completionTimestamp) return dropJobs(store, restore);
  if (stage === 'done') return report(context, restore, { phase: 'Completed', message: undefined });
  if (!stage) return mark(store, cluster, 'filling');

  const news = await advance(context, restore, cluster).catch(failOnRefusal);
  await report(
    context,
    restore,
    news.kind === 'advance' ? { ...news.status, waitingSince: undefined } : statusAt(restore, news),
  );
  if (news.kind === 'advance' && news.stage) await mark(store, cluster, news.stage);
  return { requeueAfterMs: POLL_MS };
}

function statusAt(restore: Restore, obstacle: Obstacle): Status {
  const { hasFailed, ...rest } = verdictOn(obstacle, restore);
  return hasFailed ? { ...rest, phase: 'Failed' } : rest;
}

async function report({ store, record }: Context, restore: Restore, changes: Status): Promise<void> {
  const startTimestamp = restore.status?.startTimestamp ?? timestamp();
  const status: Status = { phase: 'Running', ...restore.status, startTimestamp, ...changes };
  const { phase = 'Running', message = 'The data is there' } = status;
  const end = {
    completionTimestamp: timestamp(),
    duration: durationOf(startTimestamp, timestamp()),
    waitingSince: undefined,
  };
  await store.setStatus(Restore, restore, phase === 'Running' ? status : { ...status, ...end });
  if (phase !== 'Running') record(restore, phase === 'Failed' ? 'Warning' : 'Normal', phase, message);
}

async function mark(store: Store, cluster: Cluster, stage: Stage | undefined): Promise<void> {
  const annotations = { [BACKUP_ANNOTATION.restoreStage]: stage ? stageMark(cluster, stage) : null };
  await store.patch(Cluster, cluster, { metadata: { annotations } });
}

/** One that an earlier Cluster of this name owned is about to be collected. */
async function refuse(context: Context, restore: Restore): Promise<void> {
  if (
    restore.status?.completionTimestamp ||
    restore.metadata.ownerReferences?.some(({ kind }) => kind === Cluster.kind)
  )
    return;
  const parsed = checkSpec(restoreSchema, restore);
  const message = parsed.ok
    ? 'A Restore by itself is not supported; make a Cluster with spec.restore'
    : summarise(parsed.problems);
  await report(context, restore, { phase: 'Failed', message });
}

async function abandon(store: Store, cluster: Cluster, restore: Restore | undefined): Promise<Outcome> {
  if (restore) await dropJobs(store, restore).then(() => store.delete(Restore, restore));
  if (isGoing(cluster)) return undefined;
  if (podsAlive(store, BACKUP_LABEL.clusterUid, cluster.metadata.uid).length > 0) return { requeueAfterMs: POLL_MS };
  return mark(store, cluster, undefined);
}
