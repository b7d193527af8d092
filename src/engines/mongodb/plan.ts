// What the pure planners return, and how it is carried out.
import { setTimeout as delay } from 'node:timers/promises';
import { done, type Group, type Link, type Member, type Move, ParameterRefused } from '../engine.ts';
import { withServer } from './access.ts';
import { type Command, isServerError, ServerError } from './connection.ts';

interface Step {
  readonly reason: string;
  readonly message: string;
  readonly group: Group;
}

export interface Order extends Step {
  readonly kind: 'command';
  readonly member: Member;
  readonly command: Command;
  /** Set for work that the server goes on with when the command has timed out, and that the same command rejoins. */
  readonly resumes?: boolean;
  /** Set if a refusal means that the user's parameter is at fault. */
  readonly parameter?: string;
  /** What the user can do about a refusal. */
  readonly advice?: string;
}

export interface HandOver extends Step {
  readonly kind: 'hand-over';
  readonly from: Member;
  readonly to: Member;
  /** The others that could win an election. */
  readonly rivals: readonly Member[];
}

export type Plan = Exclude<Move, { kind: 'step' }> | Order | HandOver;

/** The first that can act, or else the first that waits. */
export function firstOf(...plans: Plan[]): Plan {
  return (
    plans.find(({ kind }) => kind !== 'done' && kind !== 'wait') ?? plans.find(({ kind }) => kind === 'wait') ?? done
  );
}

const COMMAND_MS = 10_000;
const STEP_DEADLINE_MS = 15_000;
/** How long the primary may hold writes back while a secondary catches up. */
const CATCH_UP_SECONDS = 5;
/** If the operator stops half-way, everyone can be elected again after this long. */
const FREEZE_SECONDS = 15;
const ELECTION_MS = 3000;
const RETRY_MS = 20;
const BAD_VALUE = ['BadValue', 'InvalidOptions', 'IllegalOperation', 'FailedToParse', 'TypeMismatch'];

export function moveOf(dial: Link['dial'], plan: Plan): Move {
  if (plan.kind === 'done' || plan.kind === 'wait') return plan;
  const run = () => (plan.kind === 'command' ? carryOut(dial, plan) : handOver(dial, plan));
  return { kind: 'step', reason: plan.reason, message: plan.message, run };
}

export function send<T>(dial: Link['dial'], group: Group, member: Member, command: Command): Promise<T> {
  const signal = AbortSignal.timeout(STEP_DEADLINE_MS);
  return withServer(dial, group, member, signal, (connection) => connection.run<T>(command, signal));
}

async function carryOut(dial: Link['dial'], order: Order): Promise<void> {
  const { group, member, command, resumes, parameter, advice } = order;
  try {
    await send(dial, group, member, { ...command, maxTimeMS: COMMAND_MS });
  } catch (error) {
    if (!(error instanceof ServerError)) throw error;
    if (resumes && error.codeName === 'MaxTimeMSExpired') return;
    if (parameter && BAD_VALUE.includes(error.codeName))
      throw new ParameterRefused(`${member.name} refused ${parameter}: ${error.message}`);
    throw advice ? new Error(`${error.message}. ${advice}`, { cause: error }) : error;
  }
}

/**
 * A primary that steps down names no successor, so the rivals are barred from standing meanwhile. It stops taking
 * writes and waits for a majority to have them all, so not even one that only it had acknowledged is lost.
 */
async function handOver(dial: Link['dial'], { group, from, to, rivals }: HandOver): Promise<void> {
  const freeze = (members: readonly Member[], seconds: number) =>
    Promise.allSettled(members.map((member) => send(dial, group, member, { replSetFreeze: seconds })));
  try {
    await freeze(rivals, FREEZE_SECONDS);
    await send(dial, group, to, { replSetFreeze: 0 });
    await send(dial, group, from, { replSetStepDown: FREEZE_SECONDS, secondaryCatchUpPeriodSecs: CATCH_UP_SECONDS });
    await elect(dial, group, to);
  } finally {
    await freeze([from, ...rivals], 0);
  }
}

/** The old primary may have called on a rival, and the successor loses for as long as it lacks the last writes. */
async function elect(dial: Link['dial'], group: Group, member: Member): Promise<void> {
  const signal = AbortSignal.timeout(ELECTION_MS);
  await withServer(dial, group, member, signal, async (connection) => {
    for (;;) {
      try {
        return await connection.run({ replSetStepUp: 1 }, signal);
      } catch (error) {
        if (!isServerError(error, 'CommandFailed')) throw error;
        await delay(RETRY_MS);
      }
    }
  });
}
