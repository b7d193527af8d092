// Records what happens to objects, so that an order of events can be checked, or timed, afterwards.
import type { Kind, KubeObject } from '../../src/api/kind.ts';
import type { ListOptions, WatchEvent } from '../../src/kube/client.ts';
import { client } from './sandbox.ts';
import { eventually } from './wait.ts';

export interface Change<T> extends WatchEvent<T> {
  /** When it reached this process, in epoch milliseconds. */
  readonly at: number;
}

export interface History<T> extends Disposable {
  readonly changes: readonly Change<T>[];
  /** Waits for the first change that matches. */
  first(what: string, matches: (change: Change<T>) => unknown): Promise<Change<T>>;
}

/** Every change from now on, for up to five minutes. Hold it with `using`. */
export async function historyOf<T extends KubeObject>(kind: Kind<T>, options: ListOptions): Promise<History<T>> {
  const { resourceVersion } = await client.snapshot(kind, options, () => undefined);
  const stop = new AbortController();
  const changes: Change<T>[] = [];
  let ending = 'the watch is open';
  const follow = async () => {
    for await (const event of client.watch(kind, { ...options, resourceVersion, signal: stop.signal })) {
      if (event.type !== 'BOOKMARK') changes.push({ ...event, at: Date.now() });
    }
    return 'the watch has expired';
  };
  void follow()
    .catch(String)
    .then((reason) => (ending = reason));
  return {
    changes,
    first: (what, matches) =>
      eventually(what, () => changes.find(matches), { intervalMs: 10, explain: async () => ending }),
    [Symbol.dispose]: () => stop.abort(),
  };
}

/** The names of the objects, in the order in which each first matched. */
export function orderOf<T extends KubeObject>(
  { changes }: History<T>,
  matches: (change: Change<T>) => unknown,
): string[] {
  return [...new Set(changes.filter(matches).map(({ object }) => object.metadata.name))];
}

export const isDeletion = ({ object }: Change<KubeObject>): boolean => object.metadata.deletionTimestamp !== undefined;
