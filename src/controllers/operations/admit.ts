// A Pending request: whether it is well formed, whether its turn has come, and what it will change. Pure.
import type { OpsRequest } from '../../api/kinds.ts';
import { opsRequestSchema } from '../../api/operations.ts';
import { checkSpec, listOf, summarise } from '../../api/problems.ts';
import { timestamp } from '../conditions.ts';
import { isEmpty } from '../digest.ts';
import type { Operation, Scene } from './operation.ts';
import { operationOf, OPERATIONS } from './operations.ts';
import { certainProblems, plan } from './plan.ts';
import { firstVersionOf, isForced, type Line, type Turn, turnOf } from './queue.ts';
import { ended, isUnderWay, lastConfigurationOf } from './status.ts';
import type { Step } from './step.ts';

export const CANCELLED_IN_TIME = 'Cancelled before it changed anything';

export function admit(line: Line, scene: Scene | undefined, now: number): Step {
  const { request } = line;
  const refuse = (problems: readonly string[]): Step => ({ status: ended('Failed', summarise(problems), now) });
  if (request.spec.cancel) return { status: ended('Cancelled', CANCELLED_IN_TIME, now) };
  const operation = operationOf(request);
  const problems = formProblems(request);
  if (!operation || problems.length > 0) return refuse(problems);

  const inQueue = turnOf(line);
  // A Cluster that is being created may still lack the Components that the request is checked against.
  if (
    inQueue.kind === 'wait' &&
    !request.status?.phase &&
    scene &&
    (scene.cluster.status?.phase ?? 'Creating') !== 'Creating'
  ) {
    const certain = certainProblems(scene, operation, line.siblings);
    if (certain.length > 0) return refuse(certain);
  }
  if (inQueue.kind !== 'go') return hold(request, inQueue, now);
  if (!scene && operation.found) return { founds: true };
  if (!scene) {
    const message = `spec.clusterName: there is no Cluster "${request.spec.clusterName}" in this namespace`;
    return hold(request, { kind: 'unmet', message }, now);
  }
  const inPhase = phaseTurn(line, scene, operation);
  if (inPhase.kind !== 'go') return hold(request, inPhase, now);

  const edits = plan(scene, operation);
  if (!edits.ok) return refuse(edits.problems);
  return {
    status: {
      phase: 'Creating',
      message: 'Checked, and about to start',
      firstVersion: firstVersionOf(request),
      queuedBehind: undefined,
      startTimestamp: timestamp(now),
      edits: edits.value,
      lastConfiguration: lastConfigurationOf(scene, edits.value),
    },
  };
}

function formProblems(request: OpsRequest): readonly string[] {
  const parsed = checkSpec(opsRequestSchema, request);
  if (!parsed.ok) return parsed.problems;
  return Object.entries(OPERATIONS)
    .filter(([type, { field }]) => type !== request.spec.type && !isEmpty(request.spec[field]))
    .map(([type, { field }]) => `spec.${field}: is for ${type}, not ${request.spec.type}; make a request for each`);
}

function hold(request: OpsRequest, turn: Exclude<Turn, { kind: 'go' }>, now: number): Step {
  if (turn.kind === 'end') return { status: ended(turn.phase, turn.message, now) };
  const pending = { phase: 'Pending', message: turn.message, firstVersion: firstVersionOf(request) } as const;
  if (turn.kind === 'wait') return { status: { ...pending, queuedBehind: turn.queuedBehind } };
  const { preConditionDeadlineSeconds: patience = 0 } = request.spec;
  const wakeAt = Date.parse(request.metadata.creationTimestamp ?? '') + patience * 1000;
  return patience > 0 && now < wakeAt
    ? { status: { ...pending, queuedBehind: undefined }, wakeAt }
    : { status: ended('Failed', turn.message, now) };
}

function phaseTurn({ request, siblings }: Line, { cluster }: Scene, { startsFrom }: Operation): Turn {
  const { phase, observedGeneration, message } = cluster.status ?? {};
  const { name, generation } = cluster.metadata;
  if (phase === 'Deleting') return { kind: 'end', phase: 'Failed', message: `Cluster ${name} is being deleted` };
  if (!phase || observedGeneration !== generation)
    return { kind: 'wait', message: `Waiting for Cluster ${name} to report on its latest change` };
  if (!startsFrom || startsFrom.includes(phase) || isForced(request)) return { kind: 'go' };

  // A request in another queue may be all that keeps the Cluster from Running, and that one is sure to end.
  const busy = phase === 'Updating' ? siblings.find(isUnderWay) : undefined;
  if (busy) return { kind: 'wait', message: `Waiting for ${busy.metadata.name}, which is updating the Cluster` };
  const { type } = request.spec;
  const advice = `set preConditionDeadlineSeconds to wait${type === 'Start' ? '' : ', or force to go ahead'}`;
  return {
    kind: 'unmet',
    message: `Cluster ${name} is ${phase}${message ? ` (${message})` : ''}, and ${type} needs it ${listOf(startsFrom)}; ${advice}`,
  };
}
