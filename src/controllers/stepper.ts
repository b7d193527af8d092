// Runs the steps for one group, one at a time and outside the work queue, so that a long one holds up no worker.
import { messageOf } from '../api/problems.ts';

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 15_000;
/** A step can fail once or twice just because the group changed under it. */
const FAILURES_WORTH_TELLING = 3;

export class Stepper {
  readonly #afterwards: () => Promise<void>;
  readonly #notify: () => void;
  #running?: { readonly reason?: string };
  #failure?: { readonly step: string; readonly message: string; readonly count: number; readonly retryAt: number };

  /** `afterwards` looks at the group again, so that the next step is not chosen from what the last has outdated. */
  constructor(afterwards: () => Promise<void>, notify: () => void) {
    this.#afterwards = afterwards;
    this.#notify = notify;
  }

  get busy(): boolean {
    return this.#running !== undefined;
  }

  /** Of the step under way, which lasts until the group has been looked at again. */
  get reason(): string | undefined {
    return this.#running?.reason;
  }

  /** Starts a step, unless one is under way or the same one has just failed. */
  run(step: string, work: () => Promise<void>, reason?: string): void {
    if (this.busy || (this.#failure?.step === step && performance.now() < this.#failure.retryAt)) return;
    this.#running = { reason };
    void this.#attempt(step, work);
  }

  /** What to tell the user, if this step keeps failing. */
  troubleWith(step: string): string | undefined {
    const failure = this.#failure;
    return failure?.step === step && failure.count >= FAILURES_WORTH_TELLING
      ? `${step} failed: ${failure.message}`
      : undefined;
  }

  async #attempt(step: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
      this.#failure = undefined;
    } catch (error) {
      const count = this.#failure?.step === step ? this.#failure.count + 1 : 1;
      const pause = Math.min(FIRST_PAUSE_MS * 2 ** (count - 1), LONGEST_PAUSE_MS);
      this.#failure = { step, count, message: messageOf(error), retryAt: performance.now() + pause };
      setTimeout(this.#notify, pause + 1).unref();
    }
    await this.#afterwards();
    this.#running = undefined;
    this.#notify();
  }
}
