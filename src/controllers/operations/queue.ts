// Whose turn it is. The queue is stored nowhere: it follows from the requests themselves. Pure.
import type { OpsRequest } from '../../api/kinds.ts';
import { ANNOTATION } from '../../api/labels.ts';
import { listOf } from '../../api/problems.ts';
import { operationOf } from './operations.ts';
import { type End, hasEnded, isUnderWay } from './status.ts';

const QUEUE_LIMIT = 20;

export interface Line {
  readonly request: OpsRequest;
  /** All the requests for the same Cluster, this one included. */
  readonly siblings: readonly OpsRequest[];
  /** The requests that depend on this one. */
  readonly dependents: readonly OpsRequest[];
  /** Any request in the same namespace. */
  readonly requestNamed: (name: string) => OpsRequest | undefined;
}

export type Turn =
  | { readonly kind: 'go' }
  | { readonly kind: 'wait'; readonly message: string; readonly queuedBehind?: string[] }
  /** Waits only for as long as `preConditionDeadlineSeconds` allows. */
  | { readonly kind: 'unmet'; readonly message: string }
  | { readonly kind: 'end'; readonly phase: End; readonly message: string };

export const firstVersionOf = ({ metadata, status }: OpsRequest): string | undefined =>
  status?.firstVersion ?? metadata.resourceVersion;

/** Timestamps are to the second, and the requests of one manifest all arrive within it. */
export function byCreation(a: OpsRequest, b: OpsRequest): number {
  const timeOf = ({ metadata }: OpsRequest) => Date.parse(metadata.creationTimestamp ?? '');
  return timeOf(a) - timeOf(b) || Number(firstVersionOf(a)) - Number(firstVersionOf(b));
}

export function dependenciesOf({ metadata }: OpsRequest): string[] {
  const names = metadata.annotations?.[ANNOTATION.dependsOn]?.split(',') ?? [];
  return names.map((name) => name.trim()).filter(Boolean);
}

/** Starting members that are still stopping is never urgent enough to skip a check. */
export const isForced = ({ spec }: OpsRequest): boolean => spec.force === true && spec.type !== 'Start';

export function turnOf(line: Line): Turn {
  const afterDependencies = dependencyTurn(line);
  if (afterDependencies.kind !== 'go') return afterDependencies;
  const superseded = whySuperseded(line);
  return superseded ? { kind: 'end', phase: 'Aborted', message: superseded } : queueTurn(line);
}

/** A request that waits for another holds no place in the queue, as the other may have been made after it. */
function dependencyTurn({ request, requestNamed }: Line): Turn {
  // It has joined the queue, so they have succeeded, even if they are gone by now.
  if (request.status?.queuedBehind) return { kind: 'go' };
  const reached = new Set(dependenciesOf(request));
  for (const name of reached) {
    const other = requestNamed(name);
    if (other && !hasEnded(other)) dependenciesOf(other).forEach((next) => reached.add(next));
  }
  if (reached.has(request.metadata.name))
    return { kind: 'end', phase: 'Failed', message: `${ANNOTATION.dependsOn} leads back to this request` };

  const unfinished = dependenciesOf(request).filter((name) => requestNamed(name)?.status?.phase !== 'Succeed');
  for (const name of unfinished) {
    const other = requestNamed(name);
    if (!other) return { kind: 'unmet', message: `It depends on "${name}", and there is no such request` };
    if (hasEnded(other))
      return {
        kind: 'end',
        phase: 'Cancelled',
        message: `It depends on ${name}, which ended as ${other.status?.phase}`,
      };
  }
  if (unfinished.length === 0) return { kind: 'go' };
  return { kind: 'wait', message: `Waiting for ${listOf(unfinished, 'and')} to succeed` };
}

function queueTurn({ request, siblings, requestNamed }: Line): Turn {
  const { spec, status } = request;
  if (isForced(request) && !spec.enqueueOnForce) return { kind: 'go' };
  // One that was refused has changed nothing, so those behind it have nothing to fear.
  const failed = status?.queuedBehind?.find((name) => {
    const { phase, startTimestamp } = requestNamed(name)?.status ?? {};
    return phase === 'Failed' && startTimestamp !== undefined;
  });
  if (failed) return { kind: 'end', phase: 'Cancelled', message: `${failed}, which was ahead in the queue, failed` };

  const queueOf = (other: OpsRequest) => (operationOf(other)?.hasOwnQueue ? other.spec.type : 'cluster');
  const isAhead = (other: OpsRequest) =>
    isUnderWay(other) || (other.status?.queuedBehind !== undefined && byCreation(other, request) < 0);
  // A Stop may wait on a dead node for long, and a Start makes its end pointless.
  const isOvertaken = (other: OpsRequest) =>
    spec.type === 'Start' && other.status?.phase === 'Running' && supersedes(request, other);
  const ahead = siblings
    .filter((other) => queueOf(other) === queueOf(request) && isAhead(other) && !isOvertaken(other))
    .toSorted(byCreation)
    .map(({ metadata }) => metadata.name);
  if (ahead.length === 0) return { kind: 'go' };
  if (ahead.length >= QUEUE_LIMIT && !status?.queuedBehind) {
    const message = `The queue already holds ${QUEUE_LIMIT} requests; wait for some to end, or cancel them`;
    return { kind: 'end', phase: 'Failed', message };
  }
  const queuedBehind = ahead.slice(0, QUEUE_LIMIT);
  return { kind: 'wait', message: `Queued behind ${listOf(queuedBehind, 'and')}`, queuedBehind };
}

export function whySuperseded({ request, siblings }: Line): string | undefined {
  const successor = siblings.find((other) => isUnderWay(other) && supersedes(other, request));
  return successor && `${successor.metadata.name}, a later ${successor.spec.type} request, has taken its place`;
}

function supersedes(later: OpsRequest, earlier: OpsRequest): boolean {
  const types = operationOf(later)?.supersedes ?? [];
  return byCreation(earlier, later) < 0 && types.some((type) => type === earlier.spec.type) && overlap(earlier, later);
}

/** A request that names no component is for all of them. */
function overlap(...pair: [OpsRequest, OpsRequest]): boolean {
  const [a = [], b = []] = pair.map(({ spec }) =>
    [spec.horizontalScaling, spec.verticalScaling, spec.restart, spec.stop, spec.start, spec.upgrade?.components]
      .flatMap((entries): { componentName: string }[] => entries ?? [])
      .map(({ componentName }) => componentName),
  );
  return a.length === 0 || b.length === 0 || a.some((name) => b.includes(name));
}
