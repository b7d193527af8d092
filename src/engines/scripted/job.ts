// One exchange with a job in a pod: run it, start it detached, ask after it, end it, or stream through it.
import { Readable, type Writable } from 'node:stream';
import { secondsOf } from '../../api/actions.ts';
import type { PodAccess } from '../../kube/pod-access.ts';
import { Excerpt, quote, shellFor } from '../../kube/shell.ts';
import type { Call, Group } from '../engine.ts';
import { ActionFailed, commandOf, describeExit, environmentOf, type Target } from './call.ts';
import { containerFor, JOBS } from './pod.ts';
import { lineOf } from './shell.ts';

/** On top of the job's own time, which the pod enforces. This only guards against a connection that has gone silent. */
const SLACK_SECONDS = 30;

export interface Job {
  readonly access: PodAccess;
  readonly group: Group;
  readonly call: Call;
  readonly target: Target;
  /** Zero stands for no limit. With less than that, a job is asked after but not started. */
  readonly seconds: number;
  readonly signal: AbortSignal;
}

/** `stale`: the pod does not yet see the files that the job is to apply. */
export type JobState = 'absent' | 'stale' | 'running' | 'succeeded';

function hasFiles({ files = {} }: Call): string {
  // A container that does not mount a file has nothing to wait for.
  const checks = Object.entries(files).map(
    ([path, sum]) =>
      `[ ! -d ${quote(path.replace(/[^/]*$/, '..data'))} ] || [ "$(sha256sum <${quote(path)})" = '${sum}  -' ] || return`,
  );
  return `has_files() {\n${['command -v sha256sum >/dev/null || return 0', ...checks].join('\n')}\n}`;
}

async function* inputOf(line: string, data?: Readable): AsyncGenerator<Buffer | string> {
  yield Buffer.from(line);
  if (data) yield* data;
}

async function talk(job: Job, mode: string, stdout: Writable, data?: Readable): Promise<void> {
  const { access, group, call, target, seconds } = job;
  const { name, action, args = [], variables, run } = call;
  const label = name.replaceAll('/', '-');
  const words = [mode, run ? `${label}-${run.id}` : label, seconds, ...commandOf(action), ...args];
  const line = lineOf('job', words, environmentOf(group, target.pod, variables), [`jobs=${JOBS}`, hasFiles(call)]);
  const waits = mode === 'run' || mode === 'stream';
  const patience = waits && seconds === 0 ? [] : [AbortSignal.timeout(((waits ? seconds : 0) + SLACK_SECONDS) * 1000)];
  const stderr = new Excerpt();
  const code = await access.exec(target.pod, {
    container: containerFor(target.pod, name, action),
    command: shellFor(label),
    stdin: Readable.from(inputOf(line, data)),
    stdout,
    stderr,
    signal: AbortSignal.any([job.signal, ...patience]),
  });
  if (code !== 0) throw new Error(`${name} in ${target.name} ${describeExit(code, seconds, stderr.text, group)}`);
}

/** Rejects with `ActionFailed` if the job has ended badly. */
export async function askJob(job: Job, mode: 'run' | 'start' | 'peek' | 'cancel'): Promise<JobState> {
  const answer = new Excerpt();
  await talk(job, mode, answer);
  const state = mode === 'cancel' ? 'absent' : answer.firstLine;
  if (state === '0') return 'succeeded';
  if (state === 'absent' || state === 'stale' || state === 'running') return state;
  const subject = `${job.call.name} in ${job.target.name}`;
  const seconds = secondsOf(job.call.action);
  if (state === 'late') throw new Error(`${subject} has no time left of its ${seconds} s`);
  if (!/^\d+$/.test(state)) throw new Error(`${subject} ended without a result, as when its container restarts`);
  throw new ActionFailed(`${subject} ${describeExit(Number(state), seconds, answer.rest, job.group)}`);
}

export function streamJob(job: Job, stdout: Writable, stdin?: Readable): Promise<void> {
  return talk(job, 'stream', stdout, stdin);
}
