// Takes a restore one step on: Jobs for the claims, then the members' start, then a Job for what is loaded through them.
import { BACKUP_ANNOTATION, RESTORE_PARAMETER } from '../../api/backup-labels.ts';
import { Claim } from '../../api/core.ts';
import type { Cluster, Restore } from '../../api/kinds.ts';
import { summarise } from '../../api/problems.ts';
import { describeProgress } from '../../backup/progress.ts';
import type { Context } from '../controller.ts';
import { scopeOf } from '../store.ts';
import { type Stage, stageOf } from './cluster-terms.ts';
import { reach } from './locate.ts';
import { fail, type Obstacle, waitFor } from './obstacle.ts';
import { fillingsOf, loadingsOf, type Match, matchOf, type Piece } from './restore-plan.ts';
import { assignmentOf, dropJobs, progressOf, startJob, stateOf } from './tasks.ts';

const JOBS_AT_ONCE = 32;

export interface Advance {
  readonly kind: 'advance';
  readonly status: NonNullable<Restore['status']>;
  /** The stage that has been reached, if a new one has. */
  readonly stage?: Stage;
}

const say = (message: string): Advance => ({ kind: 'advance', status: { message } });

export async function advance(context: Context, restore: Restore, cluster: Cluster): Promise<Advance | Obstacle> {
  const { store } = context;
  const isFilled = stageOf(cluster) === 'filled';
  const { filledClaims } = restore.status ?? {};
  if (isFilled && filledClaims) {
    await dropJobs(store, restore);
    return awaitMembers(context, cluster, filledClaims);
  }
  const match = matchOf(context, restore, cluster);
  if (match.kind !== 'match') return match;
  if (isFilled && match.holder.archivist.fills) return awaitMembers(context, cluster, 0);
  if (isFilled && !isUp(cluster)) return awaitStart(cluster, 'Waiting for the members to serve');

  const pieces = isFilled ? loadingsOf(context, match) : fillingsOf(context, match);
  if (!Array.isArray(pieces)) return pieces;
  const outcome = await run(context, restore, match, pieces);
  if (outcome.kind !== 'ended') return outcome;
  const claims = pieces.flatMap((piece) => Object.values(piece.claims ?? {}));
  const annotations = { [BACKUP_ANNOTATION.filledFor]: cluster.metadata.uid };
  for (const name of claims) {
    const claim = store.get(Claim, { namespace: cluster.metadata.namespace, name });
    if (claim) await store.patch(Claim, claim, { metadata: { annotations } });
  }
  const status = { filledClaims: claims.length || undefined, peakMemory: outcome.peakMemory };
  return { kind: 'advance', status, stage: isFilled ? 'done' : 'filled' };
}

/** The Cluster's own phase is held back until the restore is done, so the restore goes by those of its parts. */
const partsOf = ({ status }: Cluster) => Object.entries({ ...status?.components, ...status?.shardings });

const isUp = (cluster: Cluster): boolean =>
  cluster.status?.observedGeneration === cluster.metadata.generation &&
  partsOf(cluster).every(([, { phase }]) => phase === 'Running');

/** Loading much data takes as long as it takes, but a server that keeps failing at it is given up on. */
function awaitStart(cluster: Cluster, message: string): Advance | Obstacle {
  const [name] = partsOf(cluster).find(([, { phase }]) => phase === 'Failed') ?? [];
  return name ? waitFor(`${name} does not start; see the status of its Component`) : say(message);
}

/** A group that has yet to serve would be founded anew on empty claims, and look no different. */
function awaitMembers({ store }: Context, cluster: Cluster, filledClaims: number): Advance | Obstacle {
  const { name, namespace, uid } = cluster.metadata;
  const kept = store
    .cache(Claim)
    .byIndex('cluster', scopeOf(namespace, name))
    .filter(({ metadata }) => metadata.annotations?.[BACKUP_ANNOTATION.filledFor] === uid);
  if (kept.length < filledClaims)
    return fail('a claim was deleted after it was filled; delete the Cluster and make it again');
  return isUp(cluster)
    ? { kind: 'advance', status: {}, stage: 'done' }
    : awaitStart(cluster, 'Waiting for the members to start with the data');
}

async function run(context: Context, restore: Restore, { cluster, backup }: Match, pieces: readonly Piece[]) {
  const { store } = context;
  const tasks = pieces.map((piece) => {
    const task = { ...assignmentOf(restore, 'job', [cluster.metadata.uid, piece.name]), isExclusive: true };
    return { piece, task, state: stateOf(store, task) };
  });
  const results = tasks.flatMap(({ state }) => (state.kind === 'succeeded' ? state.result : []));
  const peakMemory =
    results.length > 0 ? String(Math.max(...results.map((result) => result.peakMemory ?? 0))) : undefined;
  if (results.length === tasks.length) return { kind: 'ended', peakMemory } as const;
  for (const { state } of tasks) if (state.kind === 'failed') return fail(state.error);

  const busy = tasks.flatMap(({ state }) => (state.kind === 'busy' ? state : []));
  const isSerial = cluster.spec.restore?.parameters?.[RESTORE_PARAMETER.order] === 'Serial';
  const room = Math.max(0, (isSerial ? 1 : JOBS_AT_ONCE) - busy.length);
  const due = tasks
    .flatMap(({ state, ...rest }) => (state.kind === 'due' ? { ...rest, job: state.job } : []))
    .slice(0, room);
  if (due.length > 0) {
    const reached = await reach(store, backup.status?.backupRepoName, cluster.metadata.namespace);
    if (!reached.ok) return waitFor(summarise(reached.problems));
    const { place } = reached.value;
    if (place.kind === 'claim' && backup.metadata.namespace !== cluster.metadata.namespace)
      return fail(`the backup is on a claim, which only its own namespace, ${backup.metadata.namespace}, can mount`);
    await Promise.all(due.map(({ piece, task, job }) => startJob(store, task, job, { ...piece, place })));
  }
  const progress = await progressOf(store, busy[0]?.pod);
  const count = tasks.length > 1 ? `${results.length} of ${tasks.length} members filled. ` : '';
  return say(`${count}${progress ? describeProgress(progress) : (busy[0]?.message ?? 'Starting')}`);
}
