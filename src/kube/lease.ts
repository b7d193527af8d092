// Leader election by Lease.
//
// No two clocks are ever compared. A standby takes over once it has seen the Lease stand still for its whole duration,
// and the holder stops two thirds of that duration after it *sent* its last good renewal, which is earlier than any
// standby can have seen it. The remaining third is for writes that were already on their way.
import { Lease } from '../api/core.ts';
import type { Ref } from '../api/kind.ts';
import { pause } from './backoff.ts';
import type { Client } from './client.ts';
import { isApiError } from './errors.ts';

export interface ElectionOptions extends Required<Ref> {
  /** No two live processes may share one: a Lease under our own identity is taken back without waiting. */
  readonly identity: string;
  readonly durationSeconds?: number;
  readonly onWaiting?: (holder: string) => void;
  /** Hears of each failed request, which is tried again. */
  readonly onError?: (error: unknown) => void;
}

const defaultDurationSeconds = 15;
const pollMs = 500;

/** Waits for the lease, then keeps renewing it. Resolves with nothing if the signal aborts first. */
export async function acquireLease(
  client: Client,
  options: ElectionOptions,
  signal: AbortSignal,
): Promise<Tenure | undefined> {
  let seen: { version?: string; holder?: string; at: number } = { at: 0 };
  let found: Lease | undefined;
  while (!signal.aborted) {
    try {
      const lease = await client.get(Lease, options, { signal });
      // Deleting the Lease does not stop its holder, so the last one that was found must still run out.
      found = lease ?? found;
      const { holderIdentity: holder, leaseDurationSeconds = defaultDurationSeconds } = found?.spec ?? {};
      const version = found?.metadata.resourceVersion;
      if (holder && holder !== options.identity && holder !== seen.holder) options.onWaiting?.(holder);
      if (version !== seen.version) seen = { version, holder, at: performance.now() };

      const sentAt = performance.now();
      if (!holder || holder === options.identity || sentAt - seen.at >= leaseDurationSeconds * 1000) {
        return new Tenure(client, options, await claim(client, options, lease), sentAt);
      }
    } catch (error) {
      if (isApiError(error, 401, 403, 404, 422)) throw error;
      if (!signal.aborted && !isApiError(error, 409)) options.onError?.(error);
    }
    await pause(pollMs, signal);
  }
  return undefined;
}

function claim(client: Client, options: ElectionOptions, lease: Lease | undefined): Promise<Lease> {
  const { name, namespace, identity, durationSeconds = defaultDurationSeconds } = options;
  const now = microTime();
  const spec = {
    holderIdentity: identity,
    leaseDurationSeconds: durationSeconds,
    acquireTime: now,
    renewTime: now,
    leaseTransitions: lease ? (lease.spec?.leaseTransitions ?? 0) + 1 : 0,
  };
  if (lease) return client.replace(Lease, { ...lease, spec });
  return client.create(Lease, { apiVersion: Lease.apiVersion, kind: Lease.kind, metadata: { name, namespace }, spec });
}

/** One unbroken spell of holding the lease. Once over, it never resumes. */
export class Tenure {
  readonly #client: Client;
  readonly #options: ElectionOptions;
  readonly #lost = new AbortController();
  readonly #over = new AbortController();
  readonly #holdMs: number;
  readonly #renewing: Promise<void>;
  #lease: Lease;
  #heldUntil: number;

  constructor(client: Client, options: ElectionOptions, lease: Lease, claimedAt: number) {
    this.#client = client;
    this.#options = options;
    this.#lease = lease;
    this.#holdMs = ((options.durationSeconds ?? defaultDurationSeconds) * 1000 * 2) / 3;
    this.#heldUntil = claimedAt + this.#holdMs;
    this.#renewing = this.#keepRenewing();
  }

  /** Aborts, with the cause, when the lease is lost. Releasing it does not count. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  /** Reads the clock, so it is false straight after a long pause, before any timer has had its turn. */
  held(): boolean {
    return !this.#over.signal.aborted && performance.now() < this.#heldUntil;
  }

  /** Lets a standby take over at once. Call it only when all work has stopped. */
  async release(): Promise<void> {
    const held = this.held();
    this.#over.abort();
    await this.#renewing;
    if (held) await this.#update({ holderIdentity: '' }).catch((error) => this.#options.onError?.(error));
  }

  async #keepRenewing(): Promise<void> {
    const intervalMs = this.#holdMs / 4;
    let delayMs = intervalMs;
    for (;;) {
      await pause(Math.min(delayMs, Math.max(this.#heldUntil - performance.now(), 0)), this.#over.signal);
      if (this.#over.signal.aborted) return;
      if (!this.held()) return this.#lose(`it could not be renewed for ${Math.round(this.#holdMs / 1000)} s`);
      const sentAt = performance.now();
      try {
        if (!(await this.#update({ renewTime: microTime() }))) return this.#lose('it was taken over or deleted');
        if (this.held()) this.#heldUntil = sentAt + this.#holdMs;
        delayMs = intervalMs;
      } catch (error) {
        this.#options.onError?.(error);
        delayMs = Math.min(intervalMs, pollMs);
      }
    }
  }

  /** False if the Lease is no longer ours. Its resourceVersion keeps us from overwriting a successor's. */
  async #update(change: NonNullable<Lease['spec']>): Promise<boolean> {
    const timeoutMs = Math.max(Math.min(this.#holdMs / 2, Math.ceil(this.#heldUntil - performance.now())), 1);
    const { holderIdentity, acquireTime } = this.#lease.spec ?? {};
    for (;;) {
      try {
        const wanted = { ...this.#lease, spec: { ...this.#lease.spec, ...change } };
        this.#lease = await this.#client.replace(Lease, wanted, { timeoutMs });
        return true;
      } catch (error) {
        if (!isApiError(error, 404, 409)) throw error;
      }
      // A renewal whose answer never came, or someone's new label, changes the version and leaves the lease ours.
      const current = await this.#client.get(Lease, this.#options, { timeoutMs });
      if (!current || current.spec?.holderIdentity !== holderIdentity || current.spec?.acquireTime !== acquireTime) {
        return false;
      }
      this.#lease = current;
    }
  }

  #lose(why: string): void {
    this.#over.abort();
    this.#lost.abort(new Error(`lost the lease ${this.#options.namespace}/${this.#options.name}: ${why}`));
  }
}

/** A Lease's times must have exactly six decimals. */
function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}
