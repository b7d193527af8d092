// Carries one call of an action through to its end in a group: on each of its targets, with its retries and its time.
import { setTimeout as sleep } from 'node:timers/promises';
import { secondsOf, selectorOf } from '../../api/actions.ts';
import { ConnectionError, isApiError } from '../../kube/errors.ts';
import { Fifo } from '../../kube/fifo.ts';
import type { PodAccess } from '../../kube/pod-access.ts';
import { allOf } from '../../kube/together.ts';
import { type Call, CalledOff } from '../engine.ts';
import { ActionFailed, canRun, type Scene, type Target, targetsOf } from './call.ts';
import { askJob, type Job } from './job.ts';
import { sendRequest } from './request.ts';

/** The kubelet refreshes a pod's files when its annotations change, and otherwise about once a minute. */
const FILES_PATIENCE_MS = 90_000;
const LONGEST_POLL_MS = 10_000;
/** Thousands of detached jobs may run at once, but the API server hears of only so many at a time. */
const MOST_POLLS = 32;
const MOST_LOST_POLLS = 10;

let polls = 0;
const waiting = new Fifo<() => void>();

async function poll(job: Job, mode: 'start' | 'peek' | 'cancel', seconds = () => job.seconds) {
  if (polls < MOST_POLLS) polls++;
  else await new Promise<void>((resolve) => waiting.push(resolve));
  try {
    job.signal.throwIfAborted();
    return await askJob({ ...job, seconds: seconds() }, mode);
  } finally {
    const next = waiting.shift();
    if (next) next();
    else polls--;
  }
}

/** Kills a job in its pod, which hanging up does not. */
export const cancel = (job: Job) => poll({ ...job, signal: new AbortController().signal }, 'cancel');

async function withRetries({ call, signal }: Job, attempt: () => Promise<unknown>): Promise<void> {
  const { maxRetries = 0, retryIntervalSeconds, retryInterval = 0 } = call.action.retryPolicy ?? {};
  const pause = retryIntervalSeconds === undefined ? retryInterval / 1e6 : retryIntervalSeconds * 1000;
  for (let retries = 0; ; retries++) {
    try {
      await attempt();
      return;
    } catch (error) {
      if (retries >= maxRetries || !(error instanceof ActionFailed)) throw error;
      await sleep(pause, undefined, { signal });
    }
  }
}

async function runAttached(job: Job): Promise<void> {
  const { call, target, signal } = job;
  const giveUpAt = performance.now() + FILES_PATIENCE_MS;
  for (;;) {
    const state = await askJob(job, 'run');
    if (state === 'succeeded') return;
    if (state === 'running') throw new Error(`an earlier ${call.name} is still running in ${target.name}`);
    if (performance.now() > giveUpAt) throw new Error(`${target.name} does not see its new files yet`);
    await sleep(250, undefined, { signal });
  }
}

/** A call is tried again only once all its jobs have ended, and they may wait for this one. So a lost exchange is borne. */
async function runDetached(job: Job, secondsLeft: () => number): Promise<void> {
  for (let pause = 100, lost = 0; ; pause *= 1.5) {
    try {
      if ((await poll(job, 'start', secondsLeft)) === 'succeeded') return;
      lost = 0;
    } catch (error) {
      if (!(error instanceof ConnectionError || isApiError(error)) || ++lost > MOST_LOST_POLLS) throw error;
    }
    await sleep(Math.min(pause, LONGEST_POLL_MS), undefined, { signal: job.signal });
  }
}

/** A role may have moved since an earlier operator started the job, which then still belongs where it began. */
async function detachedTargets(scene: Scene, call: Call, jobOf: (target: Target) => Job): Promise<Target[] | string> {
  const chosen = targetsOf(scene, call);
  const able = scene.group.members.filter((member) => canRun(member, call));
  if (typeof chosen !== 'string' && chosen.length >= able.length) return chosen;
  const states = await Promise.all(able.map((target) => poll(jobOf(target), 'peek')));
  const begun = able.filter((_, index) => states[index] === 'running');
  if (typeof chosen === 'string') return begun.length > 0 && !isForAll(call) ? begun : chosen;
  return [...begun, ...chosen.filter((target) => !begun.includes(target))].slice(
    0,
    Math.max(begun.length, chosen.length),
  );
}

const isForAll = ({ action, defaultSelector }: Call): boolean =>
  (selectorOf(action).targetPodSelector ?? defaultSelector) === 'All';

export async function perform(access: PodAccess, scene: Scene, call: Call, signal: AbortSignal): Promise<void> {
  const { name, action, run } = call;
  const seconds = secondsOf(action);
  const jobOf = (target: Target): Job => ({ access, group: scene.group, call, target, seconds, signal });
  const targets = run ? await detachedTargets(scene, call, jobOf) : targetsOf(scene, call);
  if (typeof targets === 'string') throw new Error(`${name} is waiting for ${targets}`);
  const jobs = targets.map(jobOf);
  const carryOut = (job: Job, attempt: () => Promise<unknown>) =>
    withRetries(job, attempt).catch(async (error: unknown) => {
      if (signal.reason instanceof CalledOff && action.exec) await cancel(job);
      throw error;
    });
  if (!run) {
    for (const job of jobs) await carryOut(job, () => (action.http ? sendRequest(job) : runAttached(job)));
    return;
  }

  // A job that ended in time counts, however late that is seen.
  const secondsLeft = () => (seconds === 0 ? 0 : Math.ceil(seconds - (Date.now() - run.since) / 1000) || -1);
  await allOf(jobs.map((job) => carryOut(job, () => runDetached(job, secondsLeft))));
}
