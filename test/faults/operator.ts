// An operator in this process, confined to one namespace, that can be made to crash or to see the past.
import { setTimeout as sleep } from 'node:timers/promises';
import pino from 'pino';
import { runControllers } from '../../src/controllers/run.ts';
import { Client } from '../../src/kube/client.ts';
import { ConnectionError } from '../../src/kube/errors.ts';

export interface Faults {
  /** Its first lists are of this resourceVersion, as from an API server that has fallen behind. */
  readonly listsAt?: string;
  /** Watch events are late by up to this long, and each kind differently. */
  readonly lagMs?: number;
  /** The share of watch events at which the connection drops. */
  readonly dropRate?: number;
  readonly random?: () => number;
}

class FaultyClient extends Client {
  readonly #healthy: Client;
  readonly #faults: Faults;

  constructor(healthy: Client, mayWrite: () => boolean, faults: Faults) {
    super(healthy.endpoint, mayWrite);
    this.#healthy = healthy;
    this.#faults = faults;
  }

  /** A read that goes around the caches is always current. */
  override list(kind, options) {
    return this.#healthy.list(kind, options);
  }

  override request(request) {
    const { listsAt: resourceVersion } = this.#faults;
    const isStale = resourceVersion && request.verb === 'list' && !request.query.continue;
    return super.request(
      isStale ? { ...request, query: { ...request.query, resourceVersion, resourceVersionMatch: 'Exact' } } : request,
    );
  }

  override async *watch(kind, options) {
    const { lagMs = 0, dropRate = 0, random = Math.random } = this.#faults;
    const events = super.watch(kind, options);
    if (lagMs) await sleep(lagMs * random());
    for await (const event of events) {
      if (random() < dropRate) throw new ConnectionError('dropped');
      if (lagMs && random() < 0.2) await sleep(lagMs * random());
      yield event;
    }
  }
}

export function startOperator(healthy: Client, namespace: string, faults: Faults = {}) {
  const stopping = new AbortController();
  const crash = Promise.withResolvers<void>();
  let [writes, allowed] = [0, Infinity];
  const mayWrite = () => {
    if (writes >= allowed) crash.resolve();
    return !stopping.signal.aborted && writes < allowed && Boolean(++writes);
  };
  const client = new FaultyClient(healthy, mayWrite, faults);
  const log = pino({ level: process.env.KEELSON_TEST_LOG ?? 'silent' });
  const running = runControllers({
    client,
    log,
    namespaces: [namespace],
    clusterDomain: 'cluster.local',
    signal: stopping.signal,
  });
  return {
    /** Writes to the API, and steps in the engine. */
    writes: () => writes,
    /** Resolves when it tries one more write than that. None of its writes is let through from then on. */
    crashAfter(more: number) {
      allowed = writes + more;
      return crash.promise;
    },
    async stop() {
      stopping.abort();
      await running;
      client.close();
    },
  };
}
