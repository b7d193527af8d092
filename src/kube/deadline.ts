// A time limit on one call, joined with the caller's own signal.
import { ConnectionError } from './errors.ts';

export interface Deadline {
  readonly signal: AbortSignal;
  /** Lifts the time limit; the caller's signal still applies. */
  lift(): void;
  /** Lets go of the timer and of the caller's signal, which may outlive millions of calls. */
  release(): void;
}

export function startDeadline(ms: number, subject: string, parent?: AbortSignal): Deadline {
  parent?.throwIfAborted();
  const controller = new AbortController();
  const follow = () => controller.abort(parent?.reason);
  const expire = () => controller.abort(new ConnectionError(`${subject} did not answer within ${ms / 1000} s`));
  const timer = setTimeout(expire, ms);
  parent?.addEventListener('abort', follow);
  return {
    signal: controller.signal,
    lift: () => clearTimeout(timer),
    release() {
      clearTimeout(timer);
      parent?.removeEventListener('abort', follow);
    },
  };
}

/** Stops waiting for shared work when the signal aborts, and leaves the work running for the others. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
