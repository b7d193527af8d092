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
  /** Objects that we deleted and the watch has yet to: the last version that we knew, by UID. */
  readonly #deleted = new Map<string | undefined, string>();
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
    if (!isAfter(versionOf(object), this.#position) || this.#deleted.has(object.metadata.uid)) return;
    if (!isAfter(versionOf(object), versionOf(this.#objects.get(key)))) return;
    this.#ahead.add(key);
    this.#show(key, object);
  }

  forget(object: KubeObject): void {
    const key = keyOf(object.metadata);
    const shown = this.#objects.get(key);
    const isShown = shown !== undefined && shown.metadata.uid === object.metadata.uid;
    const version = versionOf(isShown ? shown : object);
    // Otherwise the watch has seen the deletion already, or something newer hides whatever it still has to say.
    if (isShown || isAfter(version, this.#position)) this.#deleted.set(object.metadata.uid, version);
    if (!isShown) return;
    this.#ahead.delete(key);
    this.#show(key, undefined);
  }

  observe({ type, object }: WatchEvent<T>): void {
    this.#position = versionOf(object);
    if (type === 'BOOKMARK') return this.#dropUnconfirmed();

    const key = keyOf(object.metadata);
    const gone = type === 'DELETED' || this.#deleted.has(object.metadata.uid);
    if (type === 'DELETED') this.#deleted.delete(object.metadata.uid);
    this.#settle(key, gone ? undefined : object);
  }

  /** Takes a fresh list in place of the events that were missed, and reports the differences. */
  replace({ items, resourceVersion }: Snapshot<T>): void {
    this.#position = resourceVersion;
    const listed = new Map(items.map((item) => [keyOf(item.metadata), item]));
    for (const key of this.#objects.keys()) if (!listed.has(key)) this.#settle(key, undefined);
    for (const [key, item] of listed) this.#settle(key, this.#deleted.has(item.metadata.uid) ? undefined : item);

    const uids = new Set(items.map((item) => item.metadata.uid));
    for (const [uid, version] of this.#deleted) {
      if (!uids.has(uid) && !isAfter(version, resourceVersion)) this.#deleted.delete(uid);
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

function versionOf(object: KubeObject | undefined): string {
  return object?.metadata.resourceVersion ?? '0';
}

/** Within one kind, resource versions are decimal numbers of any length that grow with each write. */
function isAfter(version: string, other: string): boolean {
  return version.length === other.length ? version > other : version.length > other.length;
}
