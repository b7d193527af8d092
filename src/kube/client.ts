// The Kubernetes API, typed by kind. Objects pass through as plain JSON, so no field is ever dropped.
import type { Readable } from 'node:stream';
import { Pod } from '../api/core.ts';
import type { Kind, KubeObject, Metadata, Ref } from '../api/kind.ts';
import { ApiError, ConnectionError, isApiError } from './errors.ts';
import type { Status } from './errors.ts';
import { collectionPath, objectPath } from './paths.ts';
import { Requester, WriteRefusedError } from './requester.ts';
import type { Request } from './requester.ts';
import type { Endpoint } from './transport.ts';

export interface CallOptions {
  readonly signal?: AbortSignal;
  readonly timeoutMs?: number;
}

export interface ListOptions extends CallOptions {
  /** All namespaces unless given. */
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  readonly pageSize?: number;
}

export interface WatchOptions extends ListOptions {
  /** Without one, the watch starts with an ADDED event for each object that exists. */
  readonly resourceVersion?: string;
}

export interface WriteOptions extends CallOptions {
  readonly subresource?: string;
  readonly dryRun?: boolean;
}

export interface PatchOptions extends WriteOptions {
  readonly type?: keyof typeof patchTypes;
}

export interface DeleteOptions extends CallOptions {
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly gracePeriodSeconds?: number;
  readonly dryRun?: boolean;
}

export interface LogOptions extends CallOptions {
  readonly container?: string;
  readonly follow?: boolean;
  readonly tailLines?: number;
  readonly sinceSeconds?: number;
  readonly previous?: boolean;
  readonly timestamps?: boolean;
}

export interface Snapshot<T> {
  readonly items: T[];
  readonly resourceVersion: string;
}

export interface WatchEvent<T> {
  /** A bookmark's object holds nothing but a resourceVersion. */
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  readonly object: T;
}

interface Page<T> {
  readonly metadata: { readonly resourceVersion: string; readonly continue?: string };
  readonly items: T[] | null;
}

const patchTypes = {
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
} as const;

export const FIELD_MANAGER = 'keelson';

export class Client {
  readonly endpoint: Endpoint;
  /** The context's default, used for a reference that names none. */
  readonly namespace: string;
  readonly inCluster: boolean;
  readonly #mayWrite: () => boolean;
  readonly #requester: Requester;

  constructor(endpoint: Endpoint, mayWrite: () => boolean = () => true) {
    this.endpoint = endpoint;
    this.namespace = endpoint.namespace;
    this.inCluster = endpoint.inCluster;
    this.#mayWrite = mayWrite;
    this.#requester = new Requester(endpoint, () => this.checkWrite());
  }

  /** A client with its own connections, which refuses writes, execs and dials whenever the guard says no. */
  guardedBy(mayWrite: () => boolean): Client {
    return new Client(this.endpoint, mayWrite);
  }

  /** Throws if the guard says no. Call it before changing anything by a route other than this client. */
  checkWrite(): void {
    if (!this.#mayWrite()) throw new WriteRefusedError();
  }

  async get<T extends KubeObject>(kind: Kind<T>, ref: Ref, options: CallOptions = {}): Promise<T | undefined> {
    return unlessMissing(this.request<T>({ ...options, verb: 'get', kind: kind.kind, path: this.pathOf(kind, ref) }));
  }

  async list<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}): Promise<T[]> {
    return (await this.snapshot(kind, options, (item) => item)).items;
  }

  /** Every page of one moment's list. `keep` runs page by page, so that what it drops is never held all at once. */
  async snapshot<T extends KubeObject, Kept>(
    kind: Kind<T>,
    { namespace, labelSelector, fieldSelector, pageSize = 500, ...call }: ListOptions,
    keep: (item: T) => Kept,
  ): Promise<Snapshot<Kept>> {
    const path = collectionPath(kind, namespace);
    const request = { ...call, verb: 'list', kind: kind.kind, path, headers: { 'accept-encoding': 'gzip' } };
    const type = { apiVersion: kind.apiVersion, kind: kind.kind };
    let items: Kept[] = [];
    let next: string | undefined;
    for (let restarts = 0; ;) {
      try {
        const query = { labelSelector, fieldSelector, limit: pageSize, continue: next };
        const page = await this.request<Page<T>>({ ...request, query });
        for (const item of page.items ?? []) items.push(keep({ ...type, ...item }));
        next = page.metadata.continue;
        if (!next) return { items, resourceVersion: page.metadata.resourceVersion };
      } catch (error) {
        // That moment was compacted away between two pages, and pages of two moments must not be mixed.
        if (!isApiError(error, 410) || ++restarts > 2) throw error;
        items = [];
        next = undefined;
      }
    }
  }

  async create<T extends KubeObject>(kind: Kind<T>, object: T, options: WriteOptions = {}): Promise<T> {
    const path = collectionPath(kind, object.metadata.namespace ?? this.namespace);
    return this.#write(kind, options, { verb: 'create', method: 'POST', path, body: object });
  }

  /** Fails with 409 if the object has changed since its resourceVersion. */
  async replace<T extends KubeObject>(kind: Kind<T>, object: T, options: WriteOptions = {}): Promise<T> {
    const path = this.pathOf(kind, object.metadata, options.subresource);
    return this.#write(kind, options, { verb: 'update', method: 'PUT', path, body: object });
  }

  async patch<T extends KubeObject>(kind: Kind<T>, ref: Ref, body: unknown, options: PatchOptions = {}): Promise<T> {
    const { type = 'merge', subresource } = options;
    return this.#write(kind, options, {
      verb: type === 'apply' ? 'apply' : 'patch',
      method: 'PATCH',
      path: this.pathOf(kind, ref, subresource),
      query: { force: type === 'apply' || undefined },
      headers: { 'content-type': patchTypes[type] },
      body,
    });
  }

  /** Server-side apply, taking over any field that another manager has set. */
  apply<T extends KubeObject>(kind: Kind<T>, object: Partial<T> & KubeObject, options: WriteOptions = {}): Promise<T> {
    return this.patch(kind, object.metadata, object, { ...options, type: 'apply' });
  }

  /** Returns the object if it is still terminating, and nothing once it is gone. A failed precondition is a 409. */
  async delete<T extends KubeObject>(kind: Kind<T>, ref: Ref, options: DeleteOptions = {}): Promise<T | undefined> {
    const { uid, resourceVersion, gracePeriodSeconds, dryRun, signal, timeoutMs } = options;
    const body = {
      propagationPolicy: 'Background',
      preconditions: { uid, resourceVersion },
      gracePeriodSeconds,
      dryRun: dryRun ? ['All'] : undefined,
    };
    const path = this.pathOf(kind, ref);
    const answer = await unlessMissing(
      this.request<T>({ verb: 'delete', kind: kind.kind, method: 'DELETE', path, body, signal, timeoutMs }),
    );
    return answer && isTerminating(answer) ? answer : undefined;
  }

  /** One watch, which ends after five to ten minutes or with its connection. A Cache resumes it. */
  async *watch<T extends KubeObject>(kind: Kind<T>, options: WatchOptions = {}): AsyncGenerator<WatchEvent<T>> {
    const { namespace, labelSelector, fieldSelector, resourceVersion, signal, timeoutMs } = options;
    const timeoutSeconds = Math.round(300 * (1 + Math.random()));
    // Asked for bookmarks from no version, the server streams a list, which it refuses to do over an older etcd.
    const allowWatchBookmarks = resourceVersion !== undefined;
    const body = await this.#requester.stream({
      verb: 'watch',
      kind: kind.kind,
      path: collectionPath(kind, namespace),
      query: { watch: true, allowWatchBookmarks, labelSelector, fieldSelector, resourceVersion, timeoutSeconds },
      signal,
      timeoutMs,
    });
    const giveUp = () => body.destroy(new ConnectionError(`the watch of ${kind.plural} outlived its deadline`));
    const timer = setTimeout(giveUp, (timeoutSeconds + 30) * 1000).unref();
    try {
      for await (const line of wholeLines(body)) {
        const event = JSON.parse(line) as WatchEvent<T> | { type: 'ERROR'; object: Status };
        if (event.type === 'ERROR') throw new ApiError(event.object);
        yield event;
      }
    } finally {
      clearTimeout(timer);
    }
  }

  async logs(pod: Ref, { signal, timeoutMs, ...query }: LogOptions = {}): Promise<Readable> {
    const path = this.pathOf(Pod, pod, 'log');
    return this.#requester.stream({ verb: 'logs', kind: Pod.kind, path, query, signal, timeoutMs });
  }

  /** Any request that is answered in JSON. */
  async request<T = unknown>(request: Request): Promise<T> {
    const text = await this.requestText(request);
    try {
      return JSON.parse(text) as T;
    } catch {
      // The parser's own message would quote the body, which may be a Secret.
      throw new ConnectionError(
        `the reply from ${this.endpoint.server.origin}${request.path} is cut short or not JSON`,
      );
    }
  }

  requestText(request: Request): Promise<string> {
    return this.#requester.text(request);
  }

  pathOf(kind: Kind, { name, namespace = this.namespace }: Ref, subresource?: string): string {
    return objectPath(kind, { name, namespace }, subresource);
  }

  /** Ends every request and watch. An idle client need not be closed: it does not keep the process alive. */
  close(): void {
    this.#requester.close();
  }

  #write<T extends KubeObject>(kind: Kind<T>, { dryRun, signal, timeoutMs }: WriteOptions, request: Request) {
    // By default the server drops a field that it does not know, such as a misspelt one in a user's tolerations.
    const query = {
      ...request.query,
      fieldManager: FIELD_MANAGER,
      fieldValidation: 'Strict',
      dryRun: dryRun ? 'All' : undefined,
    };
    return this.request<T>({ ...request, kind: kind.kind, query, signal, timeoutMs });
  }
}

async function unlessMissing<T>(answer: Promise<T>): Promise<T | undefined> {
  try {
    return await answer;
  } catch (error) {
    if (isApiError(error, 404)) return undefined;
    throw error;
  }
}

/** Some kinds answer a delete with the object even when it is gone. Only a finalizer or a grace period keeps it. */
function isTerminating({ kind, metadata }: KubeObject): boolean {
  const {
    deletionTimestamp,
    deletionGracePeriodSeconds,
    finalizers,
  }: Metadata & { deletionGracePeriodSeconds?: number } = metadata;
  // A namespace has its finalizers in its spec.
  return Boolean(deletionTimestamp && (deletionGracePeriodSeconds || finalizers?.length || kind === 'Namespace'));
}

/** Leaves out a last line that was cut short. */
async function* wholeLines(body: Readable): AsyncGenerator<string> {
  let partial = '';
  for await (const chunk of body.setEncoding('utf8')) {
    const lines = (chunk as string).split('\n');
    lines[0] = partial + lines[0];
    partial = lines.pop() ?? '';
    yield* lines;
  }
}
