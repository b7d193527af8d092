// Says in a Component's status how it is, and in one line what Keelson is doing or waiting for. Pure.
import type { ComponentPhase } from '../../api/component-spec.ts';
import { type ComponentStatus, ENGINE_STATE, type MemberStatus } from '../../api/component.ts';
import type { Component } from '../../api/kinds.ts';
import { ANNOTATION } from '../../api/labels.ts';
import type { ComponentParameterStatus } from '../../api/parameters.ts';
import { isReady, isRunning, unreadyFor, whyUnscheduled } from '../../api/pod-state.ts';
import { listOf } from '../../api/problems.ts';
import { accepted, conditionsOf } from '../conditions.ts';
import type { Upkeep } from '../tls/ensure.ts';
import { certificateConditions, whatIsUnloaded, whyUncertified } from '../tls/status.ts';
import { whyStillGrowing } from './claims.ts';
import type { Decision } from './decide.ts';
import { SKIP_ADVICE } from './ending.ts';
import { allRunParameters } from './parameter-trial.ts';
import { dueForChange, type MemberState, type Situation } from './situation.ts';

/** A container that has failed once may well come back by itself. */
const FAILING_MS = 10_000;
/** Every member is silent for a moment when it starts. */
const SILENCE_MS = 30_000;

export interface Progress {
  readonly decision: Decision;
  /** What the API server or the engine refused. */
  readonly error?: string;
  readonly upkeep?: Upkeep;
  readonly silenceOf: (member: string) => string | undefined;
}

/** Work that is set aside is only remarked on. */
function weighed(progress: Progress): Progress & { readonly aside?: string } {
  const { decision, error } = progress;
  if (!('aside' in decision) || !decision.aside || decision.kind === 'done') return progress;
  return { ...progress, decision: { kind: 'done' }, error: undefined, aside: error ?? decision.message };
}

export function statusOf(situation: Situation, given: Progress): ComponentStatus {
  const progress = weighed(given);
  if (situation.group.isEnding)
    return haltedStatus(
      situation.resolved.component,
      'Deleting',
      `${whatIsPending(situation, progress) ?? 'Running preTerminate'}. ${SKIP_ADVICE}`,
    );
  const {
    resolved: { component, spec },
    members,
    view,
    configuration,
    choice,
    now,
  } = situation;
  const failed = members.filter(({ failure, pod }) => failure && pod && unreadyFor(pod, now) >= FAILING_MS);
  const pending = whatIsPending(situation, progress);
  const phase = phaseOf(situation, pending === undefined, failed.length > 0);
  const serving = members.filter((member) => member.serving).length;
  const { kind } = progress.decision;
  const remark = progress.upkeep?.problem ?? whatIsHeldBack(situation) ?? progress.aside;
  const phases = situation.resolved.definition.spec.available?.withPhases?.toLowerCase().split(',');
  const available = phases ? phases.includes(phase.toLowerCase()) : view.available;
  return {
    observedGeneration: component.metadata.generation,
    phase,
    message:
      failed.length > 0
        ? Object.fromEntries(failed.slice(0, 8).map(({ name, failure = '' }) => [`Pod/${name}`, failure]))
        : undefined,
    configRevision: configuration.revision,
    dataVersion: view.dataVersion,
    members: members.map(memberStatusOf),
    conditions: conditionsOf(component, [
      accepted(undefined),
      {
        type: 'Progressing',
        holds: pending !== undefined,
        reason: progress.error ? 'Blocked' : phase,
        message: pending ?? remark ?? '',
      },
      {
        type: 'Healthy',
        holds: serving === members.length,
        reason:
          serving < members.length && !spec.stop && (kind === 'done' || kind === 'wait') ? ENGINE_STATE[kind] : phase,
        message: `${serving} of ${members.length} members are serving`,
      },
      {
        type: 'Available',
        holds: available,
        reason: available ? 'Available' : 'Unavailable',
        message: view.leader ? `${view.leader} leads` : '',
      },
      {
        type: 'ParametersAccepted',
        holds: !choice.refusal,
        reason: choice.refusal?.phase ?? 'Accepted',
        message: choice.refusal?.message ?? '',
      },
      ...certificateConditions(progress.upkeep),
    ]),
  };
}

/** The status of a Component that nothing can be done about. What was last seen of its members would only mislead. */
export function haltedStatus(component: Component, phase: ComponentPhase, problem: string): ComponentStatus {
  const progressing = { type: 'Progressing', holds: phase === 'Deleting', reason: phase, message: problem };
  const conditions = conditionsOf(component, phase === 'Deleting' ? [progressing] : [accepted(problem), progressing]);
  const { dataVersion } = component.status ?? {};
  return { observedGeneration: component.metadata.generation, phase, dataVersion, conditions };
}

function memberStatusOf({ name, role, serving = false, change, pod, fate, lag = 0 }: MemberState): MemberStatus {
  return {
    name,
    role,
    serving,
    upToDate: pod !== undefined && change === 'none',
    leaving: fate === 'leave' || undefined,
    configRevision: pod?.metadata.annotations?.[ANNOTATION.configRevision],
    // An exact figure would change, and cost a write, at every probe of a busy group.
    lag: lag >= 1000 ? 10 ** Math.floor(Math.log10(lag)) : undefined,
  };
}

function phaseOf(
  { resolved: { spec, component }, stored }: Situation,
  settled: boolean,
  failed: boolean,
): ComponentPhase {
  const before = component.status?.phase ?? 'Creating';
  if (spec.stop) return stored.pods.length > 0 ? 'Stopping' : 'Stopped';
  if (settled) return 'Running';
  if (failed) return 'Failed';
  if (before === 'Stopped' || before === 'Stopping' || before === 'Starting') return 'Starting';
  return before === 'Creating' || stored.record?.founding ? 'Creating' : 'Updating';
}

/** Undefined once the component is as its spec says. */
function whatIsPending(situation: Situation, { decision, error, upkeep, silenceOf }: Progress): string | undefined {
  const { resolved, members, stored, group, now } = situation;
  if (error) return error;
  if (decision.kind !== 'done' && decision.kind !== 'wait') return decision.message;
  const stopping = stored.pods
    .filter(({ metadata }) => metadata.deletionTimestamp)
    .map(({ metadata }) => metadata.name);
  if (stopping.length > 0) return `Waiting for ${listOf(stopping.toSorted(), 'and')} to stop`;
  if (resolved.spec.stop) return undefined;
  if (resolved.halt) return resolved.halt.message;
  const uncertified = whyUncertified(situation, upkeep);
  if (uncertified) return uncertified;

  const idle = members.filter(({ serving, fate }) => !serving && fate !== 'leave');
  for (const { name, pod, failure } of idle) {
    const silence =
      pod && isRunning(pod) && (isReady(pod) || unreadyFor(pod, now) > SILENCE_MS) ? silenceOf(name) : undefined;
    const unscheduled = pod && whyUnscheduled(pod, now);
    const cause =
      failure ??
      (unscheduled && `has no node: ${unscheduled}`) ??
      (silence && `does not answer: ${silence.slice(0, 160)}`);
    if (cause) return `${name} ${cause}`;
  }
  const starting = idle.filter(({ pod }) => !isRunning(pod)).map(({ name }) => name);
  if (starting.length > 0) return `Waiting for ${listOf(starting, 'and')} to start`;
  if (decision.kind === 'wait') return decision.message;

  const unready = members.filter(({ serving, pod }) => !serving || !isReady(pod)).map(({ name }) => name);
  if (unready.length > 0) return `Waiting for ${listOf(unready, 'and')} to be ready`;
  if (group.founding && members.length > 0) return 'Waiting for the group to serve for the first time';
  const due = [
    ...members.filter(({ fate, discard }) => fate === 'leave' || discard),
    ...dueForChange(resolved, members),
  ];
  if (due[0]) return `Waiting to change ${due[0].name}`;
  return whatIsUnloaded(situation, upkeep) ?? stored.claims.map(whyStillGrowing).find(Boolean);
}

/** Why a component that Keelson is done with still differs from what was asked. */
function whatIsHeldBack({ resolved: { spec }, members, choice }: Situation): string | undefined {
  if (choice.refusal) return `The last good parameters are in force: ${choice.refusal.message}`;
  const outdated = members.filter(({ change }) => change !== 'none').map(({ name }) => name);
  const policy = spec.podUpdatePolicy === 'StrictInPlace' ? 'podUpdatePolicy' : 'instanceUpdateStrategy';
  return outdated.length > 0 ? `${policy} holds back the change to ${listOf(outdated, 'and')}` : undefined;
}

export function parameterStatusOf(situation: Situation, progress: Progress): ComponentParameterStatus {
  const { decision } = weighed(progress);
  const { choice, stored, resolved, group } = situation;
  const finished = resolved.spec.stop || (decision.kind === 'done' && !group.founding && allRunParameters(situation));
  const generation = stored.overrides?.metadata.generation;
  // Once finished, a member's restart for some other cause is no news about these parameters.
  const stands =
    stored.overrides?.status?.phase === 'Finished' && stored.overrides.status.observedGeneration === generation;
  return {
    observedGeneration: generation,
    ...(choice.refusal ?? { phase: finished || stands ? 'Finished' : 'Upgrading' }),
  };
}
