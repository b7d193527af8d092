// The ConfigMaps and Secrets that Keelson reads but did not make, such as a chart's templates.
//
// They carry no label to select by, and caching all of a Kubernetes cluster's would cost more memory than all else. So
// each has a watch of its own, by name, for as long as something is computed from it.
import { keyOf, type Kind, type KubeObject, type Ref } from '../../../api/kind.ts';
import { messageOf } from '../../../api/problems.ts';
import { Cache } from '../../../kube/cache.ts';
import type { Client } from '../../../kube/client.ts';
import { isApiError } from '../../../kube/errors.ts';
import { Awaited, InputError } from './surroundings.ts';

export const objectKey = ({ kind }: Kind, ref: Ref): string => `${kind}/${keyOf(ref)}`;

/** The API server's first answer is on its way. Saying so would make every addon's Cluster flicker when the operator starts. */
export class Unread extends Error {}

interface Watch {
  readonly cache: Cache<KubeObject>;
  readonly stopping: AbortController;
  /** Why the object is not known. */
  trouble?: InputError | Unread;
}

export class Outsiders {
  readonly #client: Client;
  readonly #onChange: (key: string) => void;
  readonly #watches = new Map<string, Watch>();

  constructor(client: Client, onChange: (key: string) => void) {
    this.#client = client;
    this.#onChange = onChange;
  }

  /** Throws until the first answer has come, which counts as a change. */
  get<T extends KubeObject>(kind: Kind<T>, ref: Ref): T | undefined {
    const { cache, trouble } = this.#watches.get(objectKey(kind, ref)) ?? this.#start(kind, ref);
    if (trouble) throw trouble;
    return cache.get(ref) as T | undefined;
  }

  keepOnly(isNeeded: (key: string) => boolean): void {
    for (const [key, { stopping }] of this.#watches) {
      if (isNeeded(key)) continue;
      stopping.abort();
      this.#watches.delete(key);
    }
  }

  #start(kind: Kind, ref: Ref): Watch {
    const [key, name] = [objectKey(kind, ref), `${kind.kind} ${keyOf(ref)}`];
    if (![ref.name, ref.namespace ?? ''].every((part) => /^[a-z0-9][a-z0-9.-]*$/.test(part)))
      throw new InputError(`${name} cannot exist, as that is not a valid name`);
    const learn = (trouble?: InputError) => {
      if (watch.trouble?.message === trouble?.message) return;
      watch.trouble = trouble;
      this.#onChange(key);
    };
    const cache = new Cache(this.#client, kind, {
      namespaces: [ref.namespace ?? ''],
      fieldSelector: `metadata.name=${ref.name}`,
      // Once it is known, the last copy serves while the watch is mended.
      onError: (error) => watch.trouble && learn(unreadable(name, error)),
    });
    const watch: Watch = { cache, stopping: new AbortController(), trouble: new Unread(name) };
    cache.onChange(() => this.#onChange(key));
    cache.start(watch.stopping.signal).then(
      () => learn(undefined),
      () => {},
    );
    this.#watches.set(key, watch);
    return watch;
  }
}

function unreadable(name: string, error: unknown): InputError {
  return isApiError(error, 403)
    ? new InputError(
        `Keelson may not read ${name}; if it is an addon's, add its namespace to the chart's addons.namespaces`,
      )
    : new Awaited(`${name}, which could not be read: ${messageOf(error)}`);
}
