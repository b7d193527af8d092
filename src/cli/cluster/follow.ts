// Follows objects by watching them, and shows how they change until they reach an end or the user presses Ctrl-C.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Kind, KubeObject } from '../../api/kind.ts';
import { Cache, type CacheOptions } from '../../kube/cache.ts';
import { messageOf } from '../../api/problems.ts';
import { isApiError } from '../../kube/errors.ts';
import { type Frame, openDisplay } from '../terminal/live.ts';
import type { Session } from './session.ts';

/** Starts a watch, and returns a way to read what it has seen so far. */
export type Watch = <T extends KubeObject>(
  kind: Kind<T>,
  selectors: Selectors,
  onSeen?: (object: T) => void,
) => () => T[];
export type Selectors = Pick<CacheOptions<KubeObject>, 'labelSelector' | 'fieldSelector'>;

export interface Scene extends Frame {
  readonly isOver?: boolean;
}

export interface FollowOptions {
  readonly stream?: NodeJS.WriteStream;
  /** Printed after Ctrl-C. */
  readonly farewell?: string;
}

export const named = (name: string): Selectors => ({ fieldSelector: `metadata.name=${name}` });

/** Changes come in bursts, which are drawn as one. */
const FRAME_MS = 50;
/** Ages grow even when nothing changes. */
const TICK_MS = 1000;

/** `prepare` starts the watches, and returns the function that makes a scene of them. */
export async function follow(
  { client, namespace }: Session,
  prepare: (watch: Watch) => () => Scene,
  { stream = process.stdout, farewell }: FollowOptions = {},
): Promise<void> {
  const display = openDisplay(stream);
  const ending = new AbortController();
  const { signal } = ending;
  const changes = new EventTarget();
  const changed = () => changes.dispatchEvent(new Event('change'));
  const filling: Promise<void>[] = [];
  let trouble: { message: string; at: number } | undefined;
  let isFilled = false;

  const onError = (error: unknown) => {
    // A watch resumes by itself after an outage, but no waiting mends a refusal.
    if (!isFilled || isApiError(error, 401, 403, 404)) return ending.abort(error);
    trouble = { message: `Trying again: ${messageOf(error)}`, at: Date.now() };
  };
  const scene = prepare((kind, selectors, onSeen) => {
    const cache = new Cache(client, kind, { ...selectors, namespaces: [namespace], onError });
    cache.onChange((current) => {
      if (current) onSeen?.(current);
      changed();
    });
    filling.push(cache.start(signal));
    return () => cache.list();
  });
  const leave = () => {
    display.close();
    console.error(farewell ? `\n${farewell}` : '');
    process.exit(130);
  };

  const ticker = setInterval(changed, TICK_MS);
  process.once('SIGINT', leave);
  try {
    await Promise.all(filling);
    isFilled = true;
    for (;;) {
      const { picture, news, isOver } = scene();
      const warning = trouble && !isOver && Date.now() - trouble.at < 8000 ? [trouble.message] : [];
      display.show({ picture: [...picture, ...warning], news: [...news, ...warning] });
      if (isOver) return;
      await once(changes, 'change');
      await sleep(FRAME_MS);
      signal.throwIfAborted();
    }
  } finally {
    ending.abort();
    clearInterval(ticker);
    process.off('SIGINT', leave);
    display.close();
  }
}

/** Follows a deletion. `lineOf` says how the object stands while it is still there. */
export function untilGone<T extends KubeObject>(
  session: Session,
  kind: Kind<T>,
  { metadata: { name, uid } }: T,
  lineOf: (left: T) => string,
  farewell: string,
): Promise<void> {
  return follow(
    session,
    (watch) => {
      const seen = watch(kind, named(name));
      return () => {
        const lines = seen()
          .filter(({ metadata }) => metadata.uid === uid)
          .map(lineOf);
        return { picture: lines, news: lines, isOver: lines.length === 0 };
      };
    },
    { stream: process.stderr, farewell },
  );
}
