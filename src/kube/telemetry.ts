// What the runtime announces about its work. Metrics listen here, so a command that serves none never loads them.
import { EventEmitter } from 'node:events';

export type ReconcileResult = 'done' | 'requeue' | 'error';

export const telemetry = new EventEmitter<{
  /** The code is 0 when no answer came. */
  request: [verb: string, kind: string, code: number];
  reconcile: [queue: string, result: ReconcileResult, seconds: number];
  depth: [queue: string, waiting: number];
}>();
