// Waits, within a step, for what a server does in the background.
import { setTimeout as delay } from 'node:timers/promises';

/** Whether the condition came to hold in time. */
export async function holdsWithin(ms: number, holds: () => Promise<boolean>): Promise<boolean> {
  const start = performance.now();
  while (!(await holds())) {
    const waited = performance.now() - start;
    if (waited > ms) return false;
    await delay(Math.max(1, waited / 10));
  }
  return true;
}
