// The controllers' view of the API: reads come from caches, and every write shows in them at once.
import { keyOf, type Kind, type KubeObject, type OwnerReference, type Ref } from '../api/kind.ts';
import { ANNOTATION, FINALIZER, LABEL } from '../api/labels.ts';
import { Cache, type CacheOptions } from '../kube/cache.ts';
import type { Client, PatchOptions } from '../kube/client.ts';
import { isApiError } from '../kube/errors.ts';
import { contains, digest, same } from './digest.ts';

/** The key under which an object is indexed: its component's if it has one, else its Cluster's. */
export function scopeOf(namespace: string | undefined, cluster: string | undefined, component?: string): string {
  return `${namespace}/${cluster}/${component ?? ''}`;
}

function labelledScope({ metadata: { namespace, labels = {} } }: KubeObject): string {
  return scopeOf(namespace, labels[LABEL.cluster], labels[LABEL.component]);
}

export function ownedBy({ apiVersion, kind, metadata: { name, uid } }: KubeObject): OwnerReference[] | undefined {
  return uid ? [{ apiVersion, kind, name, uid, controller: true }] : undefined;
}

export function isOwnedBy(object: KubeObject, owner: KubeObject): boolean {
  return object.metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid) ?? false;
}

/** Whether a write only lost to another, so that trying again is all there is to do and nothing to tell. */
export function isRace(error: unknown): boolean {
  return isApiError(error, 404) || (isApiError(error, 409) && error.reason === 'Conflict');
}

/** Lets every write run to its end, and returns what failed. */
export async function failuresOf(...writes: Promise<unknown>[]): Promise<unknown[]> {
  return (await Promise.allSettled(writes)).flatMap((result) =>
    result.status === 'rejected' ? [result.reason as unknown] : [],
  );
}

/** An object that Keelson wants to make exists already, and belongs to something else. */
export class NameTaken extends Error {
  constructor({ kind, metadata }: KubeObject) {
    super(
      `${kind} ${keyOf(metadata)} already exists and is not part of this Cluster; remove it, or choose another name`,
    );
  }
}

export class Store {
  readonly client: Client;
  readonly #shared: CacheOptions<never>;
  readonly #caches = new Map<Kind, Cache<KubeObject>>();
  /** What the server made of our own writes. Admission may have changed them, and writing again would not undo that. */
  readonly #accepted = new WeakSet<KubeObject>();

  constructor(client: Client, shared: Pick<CacheOptions<never>, 'namespaces' | 'onError'>) {
    this.client = client;
    this.#shared = shared;
  }

  /** Whether it sees only some namespaces. Other operators may then manage the rest. */
  get isConfined(): boolean {
    return Boolean(this.#shared.namespaces?.length);
  }

  manages(namespace: string): boolean {
    return !this.isConfined || Boolean(this.#shared.namespaces?.includes(namespace));
  }

  /** Call it for each kind before `start`. */
  watch<T extends KubeObject>(kind: Kind<T>, options: CacheOptions<T> = {}): void {
    const indexes = { scope: (object: T) => [labelledScope(object)], ...options.indexes };
    const { namespaces, onError } = this.#shared;
    this.#caches.set(
      kind,
      new Cache(this.client, kind, { namespaces, onError, ...options, indexes }) as unknown as Cache<KubeObject>,
    );
  }

  async start(signal: AbortSignal): Promise<void> {
    await Promise.all([...this.#caches.values()].map((cache) => cache.start(signal)));
  }

  cache<T extends KubeObject>(kind: Kind<T>): Cache<T> {
    const cache = this.#caches.get(kind);
    if (!cache) throw new TypeError(`${kind.plural} are not watched`);
    return cache as unknown as Cache<T>;
  }

  get<T extends KubeObject>(kind: Kind<T>, ref: Ref): T | undefined {
    return this.cache(kind).get(ref);
  }

  /** The objects whose labels put them in a scope; see `scopeOf`. */
  within<T extends KubeObject>(kind: Kind<T>, scope: string): T[] {
    return this.cache(kind).byIndex('scope', scope);
  }

  /** Asks the API server whether this very object is still there, with this spec. A cache may show the past. */
  async confirms<T extends KubeObject>(kind: Kind<T>, { metadata }: T): Promise<boolean> {
    const current = await this.client.get(kind, metadata);
    return current?.metadata.uid === metadata.uid && current?.metadata.generation === metadata.generation;
  }

  /** Whether `ensure` would write nothing. */
  isCurrent<T extends KubeObject>(kind: Kind<T>, wanted: T): boolean {
    const existing = this.get(kind, wanted.metadata);
    if (existing?.metadata.annotations?.[ANNOTATION.applied] !== digest(wanted)) return false;
    return this.#accepted.has(existing) || contains(existing, wanted);
  }

  /** Applies `wanted` if it differs, never over someone else's object. `notes` are annotations that ride along. */
  async ensure<T extends KubeObject>(kind: Kind<T>, wanted: T, notes: Record<string, string> = {}): Promise<void> {
    if (this.isCurrent(kind, wanted)) return;
    const existing = this.get(kind, wanted.metadata) ?? (await this.client.get(kind, wanted.metadata));
    if (existing && labelledScope(existing) !== labelledScope(wanted)) throw new NameTaken(existing);
    const annotations = { ...wanted.metadata.annotations, ...notes, [ANNOTATION.applied]: digest(wanted) };
    const written = this.#remember(
      kind,
      await this.client.apply(kind, { ...wanted, metadata: { ...wanted.metadata, annotations } }),
    );
    this.#accepted.add(this.get(kind, written.metadata) ?? written);
  }

  async create<T extends KubeObject>(kind: Kind<T>, object: T): Promise<T> {
    return this.#remember(kind, await this.client.create(kind, object));
  }

  /** A merge patch that reaches this very object, and never a successor of the same name. */
  async patch<T extends KubeObject>(
    kind: Kind<T>,
    object: T,
    body: { metadata?: object; [field: string]: unknown },
    options?: PatchOptions,
  ): Promise<T> {
    const metadata = { uid: object.metadata.uid, ...body.metadata };
    return this.#remember(kind, await this.client.patch(kind, object.metadata, { ...body, metadata }, options));
  }

  /** Deletes this very object, unless it is already going. */
  async delete<T extends KubeObject>(kind: Kind<T>, object: T): Promise<void> {
    if (object.metadata.deletionTimestamp) return;
    const terminating = await this.client.delete(kind, object.metadata, { uid: object.metadata.uid });
    if (terminating) this.#remember(kind, terminating);
    else this.cache(kind).forget(object);
  }

  /** Replaces the status, if it has changed. */
  async setStatus<T extends KubeObject & { status?: unknown }>(
    kind: Kind<T>,
    object: T,
    status: T['status'],
  ): Promise<void> {
    if (same(object.status, status)) return;
    const operations = [
      { op: 'test', path: '/metadata/uid', value: object.metadata.uid },
      { op: 'add', path: '/status', value: status },
    ];
    this.#remember(
      kind,
      await this.client.patch(kind, object.metadata, operations, { type: 'json', subresource: 'status' }),
    );
  }

  async setFinalizer<T extends KubeObject>(kind: Kind<T>, object: T, wanted: boolean): Promise<T> {
    const { finalizers = [], resourceVersion } = object.metadata;
    if (finalizers.includes(FINALIZER) === wanted) return object;
    const others = finalizers.filter((finalizer) => finalizer !== FINALIZER);
    const patched = await this.patch(kind, object, {
      metadata: { resourceVersion, finalizers: wanted ? [...others, FINALIZER] : others },
    });
    if (!wanted && others.length === 0 && object.metadata.deletionTimestamp) this.cache(kind).forget(patched);
    return patched;
  }

  #remember<T extends KubeObject>(kind: Kind<T>, object: T): T {
    this.cache(kind).remember(object);
    return object;
  }
}
