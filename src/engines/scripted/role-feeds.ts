// The two sources of a role probe's answers: a loop in the pod, on one long-lived stream, and a request on a timer.
import { PassThrough, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Probe } from '../../api/actions.ts';
import { messageOf } from '../../api/problems.ts';
import { Excerpt, shellFor } from '../../kube/shell.ts';
import { commandOf, describeExit, environmentOf } from './call.ts';
import type { Job } from './job.ts';
import { containerFor } from './pod.ts';
import { sendRequest } from './request.ts';
import { lineOf } from './shell.ts';

const DEFAULT_PERIOD_SECONDS = 60;
const LONGEST_RECORD = 64 * 1024;

export type Answer = { readonly output: string } | { readonly failure: string };

/** `asks` is how many requests for a fresh answer had arrived when this probe began. */
type Listener = (answer: Answer, asks: number) => void;

export interface Feed {
  /** Has the probe run now, and tell its answer even if that is the same. */
  readonly ask: () => void;
  readonly ended: Promise<void>;
}

const timingOf = ({ periodSeconds, successThreshold, failureThreshold }: Probe) =>
  [periodSeconds || DEFAULT_PERIOD_SECONDS, successThreshold || 1, failureThreshold || 1] as const;

function streamAnswers({ access, group, target, seconds, signal }: Job, probe: Probe, hear: Listener): Feed {
  const stdin = new PassThrough();
  const words = [...timingOf(probe), seconds, ...commandOf(probe)];
  stdin.write(lineOf('probe', words, environmentOf(group, target.pod), [`separator=$(printf '\\036')`]));
  let unread = '';
  const stdout = new Writable({
    write(chunk: Buffer, _encoding, done) {
      const records = (unread + chunk.toString()).split('\0');
      unread = (records.pop() ?? '').slice(0, LONGEST_RECORD);
      for (const record of records) {
        const [, asks, code, text = ''] = /^(\d+) (\d+) (.*)/s.exec(record) ?? [];
        const failure = () => `its role probe ${describeExit(Number(code), seconds, text, group)}`;
        if (code) hear(code === '0' ? { output: text } : { failure: failure() }, Number(asks));
      }
      done();
    },
  });
  const stderr = new Excerpt();
  const container = containerFor(target.pod, 'roleProbe', probe);
  const ended = access
    .exec(target.pod, { container, command: shellFor('roleProbe'), stdin, stdout, stderr, signal })
    .then((code) => Promise.reject(new Error(`the loop ${describeExit(code, 0, stderr.text, group)}`)));
  return { ask: () => void stdin.write('\n'), ended };
}

function pollAnswers(job: Job, probe: Probe, hear: Listener): Feed {
  const [period, successes, failures] = timingOf(probe);
  let asks = 0;
  let nap = new AbortController();
  async function loop(): Promise<void> {
    let [latest, streak] = ['', 0];
    let settled: Answer | undefined;
    while (!job.signal.aborted) {
      const served = asks;
      nap = new AbortController();
      const answer = await sendRequest(job).then(
        (output): Answer => ({ output }),
        (error: unknown): Answer => ({ failure: messageOf(error) }),
      );
      const key = 'output' in answer ? `0 ${answer.output}` : 'failed';
      [latest, streak] = [key, key === latest ? streak + 1 : 1];
      if (streak >= ('output' in answer ? successes : failures)) settled = answer;
      if (settled) hear(settled, served);
      const signal = AbortSignal.any([job.signal, nap.signal]);
      await sleep(1000 * Math.min(period, streak), undefined, { signal, ref: false }).catch(() => {});
    }
  }
  return {
    ask() {
      asks++;
      nap.abort();
    },
    ended: loop(),
  };
}

export const openFeed = (job: Job, probe: Probe, hear: Listener): Feed =>
  (probe.http ? pollAnswers : streamAnswers)(job, probe, hear);
