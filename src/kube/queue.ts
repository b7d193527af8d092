// A queue of keys to work on. A key waits at most once, never runs twice at a time, and is retried when it fails.
import { backoffMs } from './backoff.ts';
import { Fifo } from './fifo.ts';
import { telemetry } from './telemetry.ts';
import type { ReconcileResult } from './telemetry.ts';

export interface WorkQueueOptions {
  readonly name: string;
  readonly workers: number;
  readonly handle: (key: string) => Promise<{ readonly requeueAfterMs?: number } | void>;
  readonly onError?: (key: string, error: unknown) => void;
  /** Groups take turns, so that a few keys of one do not wait behind thousands of another. */
  readonly groupOf?: (key: string) => string;
}

interface Group {
  readonly name: string;
  readonly keys: Fifo<string>;
}

const firstRetryMs = 50;
const slowestRetryMs = 30_000;
/** Node fires a longer timer at once. */
const longestTimerMs = 2 ** 31 - 1;

export class WorkQueue {
  readonly #options: WorkQueueOptions;
  /** Keys that are due: in a group's line or, if they are running, about to join it. */
  readonly #due = new Set<string>();
  readonly #running = new Map<string, Promise<void>>();
  readonly #groups = new Map<string, Group>();
  readonly #turns = new Fifo<Group>();
  readonly #failures = new Map<string, number>();
  /** What the last run of a key asked for, or its backoff. The next run supersedes it. */
  readonly #followUps = new Map<string, NodeJS.Timeout>();
  readonly #reminders = new Map<string, { readonly at: number; readonly timer: NodeJS.Timeout }>();
  #state: 'new' | 'started' | 'stopped' = 'new';
  #dispatching = false;

  constructor(options: WorkQueueOptions) {
    this.#options = options;
  }

  get waiting(): number {
    return this.#due.size;
  }

  /** Runs the key as soon as a worker is free, even while it is backing off. If it is running, it runs once more. */
  add(key: string): void {
    if (this.#state === 'stopped' || this.#due.has(key)) return;
    this.#due.add(key);
    if (!this.#running.has(key)) this.#enqueue(key);
  }

  /** Of several delays for one key, the one that ends first counts. */
  addAfter(key: string, ms: number): void {
    const at = performance.now() + ms;
    const pending = this.#reminders.get(key);
    if (this.#state === 'stopped' || (pending && pending.at <= at)) return;
    clearTimeout(pending?.timer);
    const timer = startTimer(ms, () => {
      this.#reminders.delete(key);
      this.add(key);
    });
    this.#reminders.set(key, { at, timer });
  }

  start(): void {
    if (this.#state === 'new') this.#state = 'started';
    this.#dispatchSoon();
  }

  /** Drops what is waiting, and resolves when what is running has finished. */
  async stop(): Promise<void> {
    this.#state = 'stopped';
    for (const timer of this.#followUps.values()) clearTimeout(timer);
    for (const { timer } of this.#reminders.values()) clearTimeout(timer);
    await Promise.all(this.#running.values());
  }

  #enqueue(key: string): void {
    const name = this.#options.groupOf?.(key) ?? '';
    let group = this.#groups.get(name);
    if (!group) {
      group = { name, keys: new Fifo() };
      this.#groups.set(name, group);
      this.#turns.push(group);
    }
    group.keys.push(key);
    this.#dispatchSoon();
  }

  #dequeue(): string | undefined {
    const group = this.#turns.shift();
    if (!group) return undefined;
    const key = group.keys.shift();
    if (group.keys.empty) this.#groups.delete(group.name);
    else this.#turns.push(group);
    return key;
  }

  /** By way of the event loop, so that handlers that never wait cannot starve watches, probes and the lease. */
  #dispatchSoon(): void {
    if (this.#dispatching) return;
    this.#dispatching = true;
    setImmediate(() => {
      this.#dispatching = false;
      while (this.#state === 'started' && this.#running.size < this.#options.workers) {
        const key = this.#dequeue();
        if (key === undefined) break;
        this.#due.delete(key);
        // Listed as running before the handler starts, since the handler may add its own key.
        this.#running.set(
          key,
          Promise.resolve(key).then((next) => this.#run(next)),
        );
      }
      telemetry.emit('depth', this.#options.name, this.waiting);
    });
  }

  async #run(key: string): Promise<void> {
    const startedAt = performance.now();
    clearTimeout(this.#followUps.get(key));
    this.#followUps.delete(key);
    let result: ReconcileResult = 'error';
    try {
      const delay = (await this.#options.handle(key))?.requeueAfterMs;
      this.#failures.delete(key);
      result = delay === undefined ? 'done' : 'requeue';
      if (delay !== undefined) this.#followUp(key, delay);
    } catch (error) {
      const failures = (this.#failures.get(key) ?? 0) + 1;
      this.#failures.set(key, failures);
      this.#followUp(key, backoffMs(failures, firstRetryMs, slowestRetryMs));
      this.#options.onError?.(key, error);
    } finally {
      telemetry.emit('reconcile', this.#options.name, result, (performance.now() - startedAt) / 1000);
      this.#running.delete(key);
      if (this.#due.has(key)) this.#enqueue(key);
      this.#dispatchSoon();
    }
  }

  #followUp(key: string, ms: number): void {
    if (this.#state !== 'stopped')
      this.#followUps.set(
        key,
        startTimer(ms, () => this.add(key)),
      );
  }
}

function startTimer(ms: number, callback: () => void): NodeJS.Timeout {
  return setTimeout(callback, Math.min(Math.max(ms, 0), longestTimerMs));
}
