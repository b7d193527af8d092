// The life of a request of any type, one step at a time. Pure.
//
//   Pending → Creating (its edits are stored, then written) → Running → Succeed, Failed or Aborted
//                                                                     → Cancelling (the same, reversed) → Cancelled
import type { OpsRequest } from '../../api/kinds.ts';
import type { Edit, OpsRequestStatus } from '../../api/operations.ts';
import { listOf } from '../../api/problems.ts';
import { timestamp } from '../conditions.ts';
import { same } from '../digest.ts';
import { isOwnedBy } from '../store.ts';
import { admit, CANCELLED_IN_TIME } from './admit.ts';
import { clusterProblems, onFirstShards, reversed, whyOverruled, type Write, writesOf } from './edits.ts';
import type { Operation, Scene } from './operation.ts';
import { operationOf } from './operations.ts';
import { renewedMembers } from './progress.ts';
import { type Line, whySuperseded } from './queue.ts';
import { type End, ended, hasEnded, isUnderWay, progressFields } from './status.ts';
import type { Step } from './step.ts';
import { targetsOf } from './target.ts';
import { isWish } from './wishes.ts';

const DEFAULT_TIMEOUT_SECONDS = 3600;
/** A member that has failed may come back by itself, as one does that started before its peers' names resolved. */
const FAILING_MS = 20_000;

/** `scene` is undefined if there is no such Cluster. */
export function nextStep(line: Line, scene: Scene | undefined, now: number): Step {
  const { request } = line;
  if (hasEnded(request)) return expire(line, now);
  const operation = operationOf(request);
  if (!operation || !isUnderWay(request)) return admit(line, scene, now);
  if (!scene || !isOwnedBy(request, scene.cluster) || scene.cluster.status?.phase === 'Deleting')
    return { status: ended('Aborted', `Cluster ${request.spec.clusterName} was deleted`, now) };
  const superseded = whySuperseded(line);
  return superseded ? end(scene, 'Aborted', superseded) : advance(scene, operation);
}

function expire({ request: { spec, status }, dependents }: Line, now: number): Step {
  const seconds =
    status?.phase === 'Succeed' ? spec.ttlSecondsAfterSucceed : spec.ttlSecondsAfterUnsuccessfulCompletion;
  // A dependent that has yet to start would take its absence for a mistake.
  if (!seconds || dependents.some((other) => !isUnderWay(other) && !hasEnded(other))) return {};
  const wakeAt = Date.parse(status?.completionTimestamp ?? '') + seconds * 1000;
  return now >= wakeAt ? { expired: true } : { wakeAt };
}

/** Whatever happens on the way back from a failure, that failure is why the request ends. */
function end({ request, now }: Scene, phase: End, message: string, fields?: OpsRequestStatus): Step {
  const { failure } = request.status ?? {};
  const verdict = failure ? ended('Failed', `${failure}. ${message}`, now) : ended(phase, message, now);
  return { status: { ...fields, ...verdict } };
}

const isGoingBack = ({ status }: OpsRequest): boolean => status?.cancelTimestamp !== undefined;

function advance(scene: Scene, operation: Operation): Step {
  const { request, now } = scene;
  const { edits: planned = [], startTimestamp = '', cancelTimestamp, clusterGeneration } = request.status ?? {};
  const edits = isGoingBack(request) ? reversed(planned) : planned;
  const isWritten = clusterGeneration !== undefined;

  const writes = writesOf(scene, edits);
  const interference =
    whyTargetIsLost(scene, operation, edits) ??
    whyOverruled(writes, (edit, value) => (isWritten ? isWish(edit) && value === undefined : same(value, edit.from)));
  if (interference) return end(scene, 'Aborted', interference);

  const seconds = request.spec.timeoutSeconds || DEFAULT_TIMEOUT_SECONDS;
  const deadline = Date.parse(cancelTimestamp ?? startTimestamp) + seconds * 1000;
  const step = isWritten
    ? follow(scene, operation, edits)
    : (tryOneShard(scene, operation, edits, writes) ?? write(scene, edits, writes));
  // A result that is there counts, even if the operator was away when the deadline passed.
  if (step.status?.completionTimestamp || step.status?.cancelTimestamp) return step;
  if (now < deadline) return { ...step, wakeAt: Math.min(deadline, step.wakeAt ?? deadline) };
  const news = step.status?.message ?? request.status?.message;
  const timedOut = `Timed out after ${seconds} s: ${news}`;
  if (operation.undoesTimeout && !isGoingBack(request)) return turnBack(scene, undefined, timedOut);
  const aftermath = edits.every(isWish) ? 'It is called off' : 'What it has changed stays in the spec';
  return end(scene, 'Aborted', `${timedOut}. ${aftermath}`);
}

function whyTargetIsLost(scene: Scene, operation: Operation, edits: readonly Edit[]): string | undefined {
  const targets = targetsOf(scene, edits);
  const lost = edits.find(({ target }) => target && !targets.some(({ name }) => name === target));
  if (lost) return `${lost.target} was taken out of the Cluster`;
  const stopped = operation.worksWhenStopped ? undefined : targets.find(({ spec }) => spec.stop);
  return stopped && `${stopped.name} was stopped; what the request has changed stays in the spec`;
}

/** Undefined once the other shards may have the edits too. */
function tryOneShard(
  scene: Scene,
  operation: Operation,
  edits: readonly Edit[],
  writes: readonly Write[],
): Step | undefined {
  if (!operation.triesOneShard || isGoingBack(scene.request) || writes.length === 0) return undefined;
  const trial = onFirstShards(scene, edits);
  const lacking = writesOf(scene, trial);
  const overruled = whyOverruled(lacking, () => scene.request.status?.phase === 'Creating');
  if (overruled) return end(scene, 'Aborted', overruled);
  if (lacking.length > 0) return write(scene, edits, lacking);
  const step = follow(scene, operation, trial);
  if (step.status?.phase !== 'Succeed') return { ...step, status: { phase: 'Running', ...step.status } };
  return scene.request.spec.cancel ? turnBack(scene, undefined, undefined) : undefined;
}

function write(scene: Scene, edits: readonly Edit[], writes: readonly Write[]): Step {
  const { request, cluster } = scene;
  const clusterGeneration = cluster.metadata.generation;
  if (isGoingBack(request)) return writes.length > 0 ? { writes } : { status: { clusterGeneration } };
  if (request.spec.cancel && writesOf(scene, reversed(edits)).length === 0)
    return end(scene, 'Cancelled', CANCELLED_IN_TIME);
  return writes.length > 0 ? { writes } : { status: { phase: 'Running', message: 'Started', clusterGeneration } };
}

function follow(scene: Scene, operation: Operation, edits: readonly Edit[]): Step {
  const { request, now } = scene;
  const progress = operation.follow(scene, edits);
  const fields = progressFields(scene, edits, progress.items);
  const failing = progress.items.find(({ status }) => status === 'Failed');
  // A crashing container runs now and then, so only real progress resets the clock.
  const earlier = fields.progress === request.status?.progress ? request.status?.failingSince : undefined;
  const failingSince = earlier ?? (failing && timestamp(now));
  const givesUpAt = failing && failingSince ? Date.parse(failingSince) + FAILING_MS : Infinity;
  const failure = progress.failure ?? (now >= givesUpAt ? failing?.message : undefined);

  const noWayBack = isGoingBack(request) ? undefined : (request.status?.noWayBack ?? progress.noWayBack);

  if (isGoingBack(request)) {
    if (failure) return end(scene, 'Failed', `The spec is as it was before, but ${failure}`, fields);
    if (!progress.waiting) return end(scene, 'Cancelled', whatIsBack(scene, edits), fields);
  } else {
    if (failure && !operation.undoesFailure) return end(scene, 'Failed', failure, fields);
    if (!failure && !progress.waiting) return end(scene, 'Succeed', 'Done', fields);
    if (failure || request.spec.cancel) return turnBack(scene, noWayBack ?? whyNoWayBack(scene, operation), failure);
  }
  const preface = isGoingBack(request) ? `${request.status?.failure ?? 'Cancelled'}. Going back: ` : '';
  return {
    status: { ...fields, failingSince, noWayBack, message: `${preface}${progress.waiting}` },
    withdraws: progress.granted,
    wakeAt: givesUpAt,
  };
}

function whatIsBack(scene: Scene, edits: readonly Edit[]): string {
  const renewed = renewedMembers(scene, edits);
  const loss = renewed.length > 0 ? `, but ${listOf(renewed, 'and')} came back on new volumes` : '';
  return `The spec is as it was before the request${loss}`;
}

function whyNoWayBack(scene: Scene, operation: Operation): string | undefined {
  const edits = scene.request.status?.edits ?? [];
  const [problem] = clusterProblems(scene, reversed(edits));
  return operation.whyNoWayBack?.(edits) ?? (problem && `The change stays, as going back is refused: ${problem}`);
}

function turnBack(scene: Scene, obstacle: string | undefined, failure: string | undefined): Step {
  if (obstacle) return end(scene, failure ? 'Failed' : 'Cancelled', `${failure ?? 'Cancelled'}. ${obstacle}`);
  return {
    status: {
      phase: failure ? 'Running' : 'Cancelling',
      message: `${failure ?? 'Cancelled'}. Going back`,
      failure,
      cancelTimestamp: timestamp(scene.now),
      clusterGeneration: undefined,
      failingSince: undefined,
    },
  };
}
