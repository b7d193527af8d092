// Decides which version of each object a cache shows, when one watch and our own writes both bring news of it.
//
// A watch delivers changes in order, so everything up to its position has been seen, deletions included. A write's
// result at or before that position is therefore old news, and one after it stands until the watch gets that far.
import { keyOf } from '../api/kind.ts';
import type { KubeObject } from '../api/kind.ts';
import type { Snapshot, WatchEvent } from './client.ts';

export type ChangeListener<T> = (current: T | undefined, previous: T | undefined) => void;

export class Mirror<T extends KubeObject> {
  readonly #objects = new Map<string, T>();
  /** Keys whose object came from our own write, and which the watch has yet to confirm. */
  readonly #ahead = new Set<string>();
  /** Objects that we deleted and the watch has yet to: for each key, the last one that we knew. */
  readonly #deleted = new Map<string, T>();
  readonly #onChange: ChangeListener<T>;
  #position = '0';

  constructor(onChange: ChangeListener<T>) {
    this.#onChange = onChange;
  }

  /** The resourceVersion from which to resume the watch. */
  get position(): string {
    return this.#position;
  }

  get objects(): ReadonlyMap<string, T> {
    return this.#objects;
  }

  remember(object: T): void {
    const key = keyOf(object.metadata);
    if (!isAfter(versionOf(object), this.#position) || this.#isDeleted(object)) return;
    if (!isAfter(versionOf(object), versionOf(this.#objects.get(key)))) return;
    this.#ahead.add(key);
    this.#show(key, object);
  }

  forget(object: T): void {
    const key = keyOf(object.metadata);
    const shown = this.#objects.get(key);
    // Whatever the watch still has to say of it is already hidden, by an earlier `forget` or by its successor.
    if (this.#isDeleted(object) || (shown && !diedWith(shown, object))) return;
    // The watch has seen the deletion.
    if (!shown && !isAfter(versionOf(object), this.#position)) return;
    this.#deleted.set(key, object);
    this.#ahead.delete(key);
    if (shown) this.#show(key, undefined);
  }

  observe({ type, object }: WatchEvent<T>): void {
    this.#position = versionOf(object);
    if (type === 'BOOKMARK') return this.#dropUnconfirmed();

    const key = keyOf(object.metadata);
    const gone = type === 'DELETED' || this.#isDeleted(object);
    if (type === 'DELETED' && isSame(object, this.#deleted.get(key))) this.#deleted.delete(key);
    this.#settle(key, gone ? undefined : object);
  }

  /** Takes a fresh list in place of the events that were missed, and reports the differences. */
  replace({ items, resourceVersion }: Snapshot<T>): void {
    this.#position = resourceVersion;
    const listed = new Map(items.map((item) => [keyOf(item.metadata), item]));
    for (const key of this.#objects.keys()) if (!listed.has(key)) this.#settle(key, undefined);
    for (const [key, item] of listed) this.#settle(key, this.#isDeleted(item) ? undefined : item);
    for (const [key, last] of this.#deleted) {
      if (!isSame(last, listed.get(key)) && !isAfter(versionOf(last), resourceVersion)) this.#deleted.delete(key);
    }
  }

  /** Shows what the server had at the current position, unless our own write is later still. */
  #settle(key: string, object: T | undefined): void {
    if (this.#isAhead(key)) return;
    this.#ahead.delete(key);
    if (versionOf(object) !== versionOf(this.#objects.get(key))) this.#show(key, object);
  }

  /** The watch went past these writes without a word, so they do not match its selectors. */
  #dropUnconfirmed(): void {
    for (const key of this.#ahead) this.#settle(key, undefined);
  }

  #isDeleted(object: T): boolean {
    const last = this.#deleted.get(keyOf(object.metadata));
    return last !== undefined && diedWith(object, last);
  }

  #isAhead(key: string): boolean {
    return this.#ahead.has(key) && isAfter(versionOf(this.#objects.get(key)), this.#position);
  }

  #show(key: string, object: T | undefined): void {
    const previous = this.#objects.get(key);
    if (object) this.#objects.set(key, object);
    else this.#objects.delete(key);
    this.#onChange(object, previous);
  }
}

/** Every version of a deleted object is gone, and so is whatever had its name before it. */
function diedWith(object: KubeObject, deleted: KubeObject): boolean {
  return isSame(object, deleted) || isAfter(versionOf(deleted), versionOf(object));
}

function isSame(object: KubeObject, other: KubeObject | undefined): boolean {
  return other !== undefined && object.metadata.uid === other.metadata.uid;
}

function versionOf(object: KubeObject | undefined): string {
  return object?.metadata.resourceVersion ?? '0';
}

/** Within one kind, resource versions are decimal numbers of any length that grow with each write. */
function isAfter(version: string, other: string): boolean {
  return version.length === other.length ? version > other : version.length > other.length;
}
