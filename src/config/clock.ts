// The last bound on schemas and templates, whose work can be the product of sizes that are each within their limit.
import { ConfigError } from './error.ts';

/** Processor time, so that waiting on a busy machine does not count. Real inputs need milliseconds. */
const MAX_SECONDS = 2;
const LOOK_EVERY_MS = 10;

/** The work is synchronous, so a thread does one piece at a time, and its deadline need not be passed down. */
let running: number | undefined;
let nextLook = 0;

function processorSeconds(): number {
  const { user, system } = process.threadCpuUsage();
  return (user + system) / 1e6;
}

/** Work that is a part of other work has no time of its own. */
export const newDeadline = (): number => running ?? processorSeconds() + MAX_SECONDS;

export function withinTime<T>(work: () => T, deadline = newDeadline()): T {
  const outer = running;
  running = deadline;
  try {
    return work();
  } finally {
    running = outer;
  }
}

/** Cheap enough for an inner loop. */
export function checkTime(): void {
  if (running === undefined || performance.now() < nextLook) return;
  if (processorSeconds() > running)
    throw new ConfigError(`the work goes past the limit of ${MAX_SECONDS} seconds of processor time`);
  nextLook = performance.now() + LOOK_EVERY_MS;
}
