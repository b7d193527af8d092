// Makes a step that ends within a deadline.
import type { Move } from '../engine.ts';

const STEP_DEADLINE_MS = 10_000;

export function step(reason: string, message: string, run: (signal: AbortSignal) => Promise<unknown>): Move {
  return {
    kind: 'step',
    reason,
    message,
    async run() {
      await run(AbortSignal.timeout(STEP_DEADLINE_MS));
    },
  };
}
