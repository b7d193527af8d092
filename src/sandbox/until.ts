// Waits for a condition that sends no notice of its own.
import { setTimeout as delay } from 'node:timers/promises';

/** `pending` returns what is still missing, or nothing once the wait is over. */
export async function until(
  pending: () => Promise<string | undefined> | string | undefined,
  seconds: number,
): Promise<void> {
  const deadline = performance.now() + seconds * 1000;
  for (let missing = await pending(); missing !== undefined; missing = await pending()) {
    if (performance.now() > deadline) throw new Error(`gave up after ${seconds} s: ${missing}`);
    await delay(100);
  }
}
