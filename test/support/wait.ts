// Waits on conditions.
import { setTimeout as delay } from 'node:timers/promises';

export interface WaitOptions {
  readonly seconds?: number;
  readonly intervalMs?: number;
  /** Says what the world looked like when the time ran out. */
  readonly explain?: () => Promise<string>;
}

/** Returns the first truthy result of `check`. A check that throws is tried again, so it can be an assertion. */
export async function eventually<T>(
  what: string,
  check: () => Promise<T> | T,
  { seconds = 150, intervalMs = 100, explain }: WaitOptions = {},
): Promise<Exclude<NonNullable<T>, false>> {
  const deadline = performance.now() + seconds * 1000;
  let cause: unknown;
  do {
    try {
      const result = await check();
      if (result) return result as Exclude<NonNullable<T>, false>;
      cause = undefined;
    } catch (error) {
      cause = error;
    }
    await delay(intervalMs);
  } while (performance.now() < deadline);
  const explanation = explain ? `\n${await explain().catch(String)}` : '';
  throw new Error(`waited ${seconds} s for ${what}${explanation}`, { cause });
}
