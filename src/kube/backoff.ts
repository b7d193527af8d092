// Waiting between attempts.

/** Doubles with each failure up to the ceiling, less up to a quarter so that retries do not arrive together. */
export function backoffMs(failures: number, firstMs: number, ceilingMs: number): number {
  return Math.min(firstMs * 2 ** (failures - 1), ceilingMs) * (1 - Math.random() / 4);
}

/** Resolves after the delay, or as soon as the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const finish = () => {
      clearTimeout(timer);
      signal.removeEventListener('abort', finish);
      resolve();
    };
    const timer = setTimeout(finish, ms);
    signal.addEventListener('abort', finish);
  });
}
