// Turns a group's tasks into moves, and keeps its ledger and its detached actions.
import { isOverdue, secondsOf } from '../../api/actions.ts';
import { messageOf } from '../../api/problems.ts';
import { CalledOff, type Group, type Link, type Move, ParameterRefused, wait } from '../engine.ts';
import { ActionFailed, type Scene, targetsOf } from './call.ts';
import { type Ledger, memoryOf, put, readLedger, update } from './ledger.ts';
import { perform } from './perform.ts';
import type { Entry, Task } from './task.ts';

const RETRY_DETACHED_MS = 5000;

interface Detached {
  readonly calloff: AbortController;
  /** Why it ended badly. */
  error?: Error;
  retryAt?: number;
}

export class Runner {
  readonly #link: Link;
  readonly #closing = new AbortController();
  readonly #detached = new Map<string, Detached>();
  /** The task that a step is waiting for. With `calloff` it has no time limit, and would hold up all other steps. */
  #attended?: { readonly task: string; readonly calloff?: AbortController };
  #ledger?: Ledger;
  #founding = false;

  constructor(link: Link) {
    this.#link = link;
  }

  /** The ledger as it is to be stored. It is read once: from then on, the stored one can only be behind. */
  ledgerOf(group: Group): Ledger {
    const isRefounded = group.founding && !this.#founding && group.memory.actions === undefined;
    this.#founding = group.founding;
    return (this.#ledger = update((isRefounded ? undefined : this.#ledger) ?? readLedger(group.memory), group));
  }

  note(entry: Entry | undefined): void {
    if (this.#ledger && entry) this.#ledger = entry(this.#ledger);
  }

  /** Ends the detached or endless actions that are no longer due, as when a scale-in is undone. */
  keepOnly(isDue: (task: string) => boolean): void {
    if (this.#attended && !isDue(this.#attended.task)) this.#attended.calloff?.abort(new CalledOff());
    for (const task of Object.keys(this.#ledger?.runs ?? {}).filter((one) => !isDue(one))) {
      this.#detached.get(task)?.calloff.abort(new CalledOff());
      this.#forget(task);
    }
  }

  /** Whether the stored ledger says all that is known. Nothing starts before it does. */
  isOnRecord({ memory }: Group): boolean {
    return this.#ledger !== undefined && memoryOf(this.#ledger).actions === memory.actions;
  }

  /** Takes the beginning of a task's message. */
  isUnderWay(task: string): boolean {
    const detached = [...this.#detached].flatMap(([message, { error }]) => (error ? [] : [message]));
    return [...detached, this.#attended?.task].some((message) => message?.startsWith(task));
  }

  /** Does the work of a step. */
  async attend(task: string, isEndless: boolean, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const calloff = new AbortController();
    this.#attended = { task, calloff: isEndless ? calloff : undefined };
    try {
      await work(AbortSignal.any([this.#closing.signal, calloff.signal]));
    } finally {
      this.#attended = undefined;
    }
  }

  isBusy({ message }: Task): boolean {
    return this.#ledger?.runs[message] !== undefined;
  }

  /** `ended` hears whether the action succeeded, and nothing if it could not be run. */
  moveFor(scene: Scene, task: Task, ended?: (succeeded: boolean) => void): Move {
    const { reason, message, call, aside } = task;
    const detached = this.#detached.get(message);
    if (detached && (!detached.error || performance.now() < (detached.retryAt ?? 0)))
      return { ...wait(detached.error ? `${message} failed: ${detached.error.message}` : message), aside };
    const targets = targetsOf(scene, call);
    if (typeof targets === 'string' && !this.isBusy(task))
      return { ...wait(`${call.name} is waiting for ${targets}`), aside };

    const wasOnRecord = this.isOnRecord(scene.group);
    if (wasOnRecord) this.#begin(task);
    if (!this.isOnRecord(scene.group)) {
      if (wasOnRecord) this.#link.wake();
      return { ...wait(message), aside };
    }
    const since = this.#ledger?.runs[message];
    const run = async () =>
      since === undefined
        ? this.attend(message, secondsOf(call.action) === 0, (signal) => this.#perform(scene, task, signal, ended))
        : this.#detach(scene, task, since, ended);
    return { kind: 'step', reason, message, aside, run };
  }

  close(): void {
    this.#closing.abort();
  }

  #begin(task: Task): void {
    this.note(task.begun);
    if (task.call.action.nonBlocking && !this.isBusy(task))
      this.note((ledger) => ({ ...ledger, runs: put(ledger.runs, task.message, Date.now()) }));
  }

  #forget(task: string): void {
    this.#detached.delete(task);
    this.note((ledger) => ({ ...ledger, runs: put(ledger.runs, task, undefined) }));
  }

  async #perform(scene: Scene, task: Task, signal: AbortSignal, ended?: (succeeded: boolean) => void): Promise<void> {
    try {
      await perform(this.#link, scene, task.call, signal);
    } catch (error) {
      this.note(task.failed);
      if (error instanceof ActionFailed) ended?.(false);
      throw task.judgesParameter && error instanceof ActionFailed ? new ParameterRefused(error.message) : error;
    }
    this.note(task.succeeded);
    ended?.(true);
  }

  #detach(scene: Scene, task: Task, since: number, ended?: (succeeded: boolean) => void): void {
    const { message, call } = task;
    const earlier = this.#detached.get(message)?.error;
    // Only a step can tell the controller of a refusal.
    if (earlier instanceof ParameterRefused) {
      this.#forget(message);
      throw earlier;
    }
    const detached: Detached = { calloff: new AbortController() };
    this.#detached.set(message, detached);
    const signal = AbortSignal.any([this.#closing.signal, detached.calloff.signal]);
    const run = { id: String(since), since };
    void this.#perform(scene, { ...task, call: { ...call, run } }, signal, ended)
      .then(
        () => this.#forget(message),
        (error: unknown) => {
          detached.error = error instanceof Error ? error : new Error(messageOf(error));
          detached.retryAt = performance.now() + RETRY_DETACHED_MS;
          // The pod has ended the job by now, so a new run with a new budget overlaps nothing.
          if (isOverdue(call.action, since))
            this.note((ledger) => ({ ...ledger, runs: put(ledger.runs, message, undefined) }));
          setTimeout(this.#link.wake, RETRY_DETACHED_MS + 1).unref();
        },
      )
      .finally(this.#link.wake);
  }
}
