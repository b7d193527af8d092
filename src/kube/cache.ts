// An indexed copy of one kind's objects, kept current by a list and a watch, that shows our own writes at once.
import { setMaxListeners } from 'node:events';
import { keyOf } from '../api/kind.ts';
import type { Kind, KubeObject, Metadata, Ref } from '../api/kind.ts';
import { backoffMs, pause } from './backoff.ts';
import type { Client } from './client.ts';
import { unlessAborted } from './deadline.ts';
import { isApiError } from './errors.ts';
import { Mirror } from './mirror.ts';
import type { ChangeListener } from './mirror.ts';

export interface CacheOptions<T> {
  /** All namespaces if absent or empty. */
  readonly namespaces?: readonly string[];
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  /** Drops what nobody reads. It must keep name, namespace, uid and resourceVersion, and leave its argument as it is. */
  readonly trim?: (object: T) => T;
  readonly indexes?: Readonly<Record<string, (object: T) => readonly string[]>>;
  /** Hears of each failed list or watch, which is tried again, and of anything that a listener throws. */
  readonly onError?: (error: unknown) => void;
}

interface Index<T> {
  readonly keysOf: (object: T) => readonly string[];
  readonly entries: Map<string, Set<T>>;
}

/** A watch that lasts this long has worked, however it ends. */
const steadyWatchMs = 1000;

/** The objects that it returns are shared: never change one. */
export class Cache<T extends KubeObject> {
  readonly kind: Kind<T>;
  readonly #client: Client;
  readonly #options: CacheOptions<T>;
  /** One for each namespace that is watched, or a single one under `undefined` for all of them. */
  readonly #mirrors = new Map<string | undefined, Mirror<T>>();
  readonly #indexes = new Map<string, Index<T>>();
  readonly #listeners = new Set<ChangeListener<T>>();

  constructor(client: Client, kind: Kind<T>, options: CacheOptions<T> = {}) {
    this.kind = kind;
    this.#client = client;
    this.#options = options;
    for (const namespace of kind.namespaced && options.namespaces?.length ? options.namespaces : [undefined]) {
      this.#mirrors.set(namespace, new Mirror((current, previous) => this.#changed(current, previous)));
    }
    for (const [name, keysOf] of Object.entries(options.indexes ?? {})) {
      this.#indexes.set(name, { keysOf, entries: new Map() });
    }
  }

  /**
   * Resolves once the cache is full, and keeps it current until the signal aborts.
   * An abort before that rejects, so that nobody takes an unfilled cache for an empty cluster.
   */
  async start(signal: AbortSignal): Promise<void> {
    setMaxListeners(Infinity, signal);
    const filled = [...this.#mirrors].map(
      ([namespace, mirror]) => new Promise<void>((resolve) => void this.#follow(namespace, mirror, signal, resolve)),
    );
    await unlessAborted(Promise.all(filled), signal);
  }

  get(ref: Ref): T | undefined {
    return this.#mirrorOf(ref)?.objects.get(this.kind.namespaced ? keyOf(ref) : ref.name);
  }

  list(): T[] {
    return [...this.#mirrors.values()].flatMap((mirror) => [...mirror.objects.values()]);
  }

  /** In no particular order. */
  byIndex(name: string, key: string): T[] {
    const index = this.#indexes.get(name);
    if (!index) throw new Error(`the cache of ${this.kind.plural} has no index "${name}"`);
    return [...(index.entries.get(key) ?? [])];
  }

  /**
   * Calls the listener once for each change from now on, the first fill included, and returns a way to stop.
   * If an object was deleted and made again unseen, `current` and `previous` differ in their UID.
   */
  onChange(listener: ChangeListener<T>): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** As `onChange`, for a listener that only needs to know which object: as it is now or, once gone, as it last was. */
  onTouch(listener: (object: T) => void): () => void {
    return this.onChange((current, previous) => {
      const object = current ?? previous;
      if (object) listener(object);
    });
  }

  /** Shows what the server answered to our own write, without waiting for the watch. */
  remember(object: T): void {
    this.#mirrorOf(object.metadata)?.remember(this.#trim(object));
  }

  /** Hides an object that we deleted. Only for one that is gone: `remember` one that is still terminating. */
  forget(object: T): void {
    this.#mirrorOf(object.metadata)?.forget(object);
  }

  async #follow(namespace: string | undefined, mirror: Mirror<T>, signal: AbortSignal, onFilled: () => void) {
    const { labelSelector, fieldSelector } = this.#options;
    const scope = { namespace, labelSelector, fieldSelector, signal };
    let mustList = true;
    let failures = 0;
    while (!signal.aborted) {
      let watchedFrom = Infinity;
      try {
        if (mustList) {
          mirror.replace(await this.#client.snapshot(this.kind, scope, (item) => this.#trim(item)));
          mustList = false;
          onFilled();
        }
        watchedFrom = performance.now();
        const events = this.#client.watch(this.kind, { ...scope, resourceVersion: mirror.position });
        for await (const { type, object } of events) {
          mirror.observe({ type, object: type === 'BOOKMARK' ? object : this.#trim(object) });
        }
      } catch (error) {
        if (signal.aborted) return;
        if (isPositionLost(error)) mustList = true;
        else this.#options.onError?.(error);
      }
      failures = performance.now() - watchedFrom >= steadyWatchMs ? 0 : failures + 1;
      if (failures > 0) await pause(backoffMs(failures, 100, 5000), signal);
    }
  }

  #mirrorOf({ namespace }: Ref): Mirror<T> | undefined {
    return this.#mirrors.get(undefined) ?? this.#mirrors.get(namespace);
  }

  #trim(object: T): T {
    const { managedFields: _dropped, ...metadata }: Metadata & { managedFields?: unknown } = object.metadata;
    const lean = { ...object, metadata };
    return this.#options.trim?.(lean) ?? lean;
  }

  #changed(current: T | undefined, previous: T | undefined): void {
    for (const index of this.#indexes.values()) {
      if (previous) this.#contain(() => unindex(index, previous));
      if (current) this.#contain(() => reindex(index, current));
    }
    for (const listener of this.#listeners) this.#contain(() => listener(current, previous));
  }

  /** One object that a callback chokes on must not stop the watch for all the others. */
  #contain(callback: () => void): void {
    try {
      callback();
    } catch (error) {
      this.#options.onError?.(error);
    }
  }
}

function reindex<T>({ keysOf, entries }: Index<T>, object: T): void {
  for (const key of keysOf(object)) entries.set(key, (entries.get(key) ?? new Set<T>()).add(object));
}

function unindex<T>({ keysOf, entries }: Index<T>, object: T): void {
  for (const key of keysOf(object)) {
    const objects = entries.get(key);
    if (objects?.delete(object) && objects.size === 0) entries.delete(key);
  }
}

/** The server's history no longer reaches back to our position or, after etcd was restored, does not reach up to it. */
function isPositionLost(error: unknown): boolean {
  if (!isApiError(error)) return false;
  return error.code === 410 || error.causes.some((cause) => cause.reason === 'ResourceVersionTooLarge');
}
