// Tries the stated limits in a process with half of the memory that the chart gives the operator.
// The test's own timeout is the watchdog: it catches a hang, and asserts nothing about speed.
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { afterAll, expect, test } from 'vitest';
import { LIMITS, RUNAWAYS } from '../support/limit-trials.ts';

let idle: ChildProcess | undefined;
afterAll(() => void idle?.kill());

/** `worked`, a refusal, or how the process died. One that hangs or dies is not used again. */
async function outcomeOf(signal: AbortSignal, name: string, size?: number): Promise<string> {
  const trials = new URL('../support/limit-trials.ts', import.meta.url);
  const child = idle ?? fork(trials, { execArgv: ['--max-old-space-size=512'] });
  idle = undefined;
  const done = new AbortController();
  const options = { signal: AbortSignal.any([signal, done.signal]) };
  try {
    child.send({ name, size });
    const death = once(child, 'exit', options).then((status) => [`the process died: ${status.join(' ')}`]);
    const [outcome] = await Promise.race([once(child, 'message', options), death]);
    if (child.connected) idle = child;
    return outcome;
  } finally {
    done.abort();
    if (child !== idle) child.kill('SIGKILL');
  }
}

test.for(LIMITS)('%s: %i works, and one more is refused', async ([name, size, , refusal], { signal }) => {
  expect(await outcomeOf(signal, name, size)).toBe('worked');
  expect(await outcomeOf(signal, name, size + 1)).toMatch(refusal);
});

test.for(RUNAWAYS)('%s comes to an end', async ([name, , outcome = /^worked$/], { signal }) => {
  expect(await outcomeOf(signal, name)).toMatch(outcome);
});
