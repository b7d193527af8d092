// Keeps what one container's role probe last said, and keeps the probe running.
import { once, EventEmitter } from 'node:events';
import type { Probe } from '../../api/actions.ts';
import { messageOf } from '../../api/problems.ts';
import type { Job } from './job.ts';
import { type Answer, type Feed, openFeed } from './role-feeds.ts';
import { type Claim, claimOf, type RoleReport, supersedes } from './roles.ts';

/** One probe that fails, as under load, is no reason to take a member out of service. */
const DOUBT_MS = 15_000;
/** A stream to a node that is cut off stays open, and says nothing. */
const OVERDUE_MS = 3000;
const REOPEN_MS = 1000;
const LONGEST_REOPEN_MS = 30_000;

export class RoleWatch {
  #closing = new AbortController();
  /** What the running probe was given. */
  #given?: string;
  readonly #heard = new EventEmitter<{ answer: [] }>().setMaxListeners(0);
  readonly #changed: () => void;
  #feed?: Feed;
  #openings = 0;
  #reopenAt = 0;
  #asked = 0;
  #askedAt = 0;
  #answered = -1;
  #wanted = 0;
  #claim?: Claim;
  #failure?: { readonly since: number; readonly message: string };

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  /** Starts the probe, unless it is running or has only just ended. One that is outdated or mute is started again. */
  ensure(job: Omit<Job, 'signal'>, probe: Probe): void {
    const given = JSON.stringify([probe, job.group.variables]);
    // An answer may take the probe that was running, and then one more.
    const isMute = job.seconds > 0 && this.#silence > 2000 * job.seconds + DOUBT_MS;
    if (isMute) this.#hear({ failure: 'its role probe has stopped answering' });
    if (given !== this.#given || isMute) {
      this.close();
      [this.#given, this.#closing, this.#feed, this.#reopenAt] = [given, new AbortController(), undefined, 0];
    }
    const { signal } = this.#closing;
    if (this.#feed || performance.now() < this.#reopenAt) return;
    [this.#asked, this.#answered, this.#wanted] = [0, -1, 0];
    this.#reopenAt = performance.now() + Math.min(REOPEN_MS * 2 ** this.#openings++, LONGEST_REOPEN_MS);
    this.#feed = openFeed({ ...job, signal }, probe, (answer, asks) => {
      if (signal.aborted) return;
      [this.#answered, this.#openings] = [asks, 0];
      this.#pump();
      this.#hear(answer);
    });
    this.#feed.ended.catch((error: unknown) => {
      if (signal.aborted) return;
      this.#feed = undefined;
      this.#hear({ failure: `its role probe cannot run: ${messageOf(error)}` });
    });
  }

  /** Has the probe run now, and then more often for a while. */
  stir(): void {
    this.#wanted = this.#asked + 1;
    this.#pump();
  }

  /** Waits for a first answer, or with `fresh`, for one that is newer than this call. Gives up quietly at the signal. */
  async settle(fresh: boolean, signal: AbortSignal): Promise<void> {
    if (fresh) this.stir();
    const awaited = fresh ? this.#wanted : 0;
    const isBehind = () => this.#feed !== undefined && this.#answered < awaited && (fresh || !this.#claim);
    while (isBehind() && !signal.aborted) await once(this.#heard, 'answer', { signal }).catch(() => {});
  }

  /** Throws if the role is not known. */
  report(): RoleReport {
    const failure = this.#failure;
    if (!this.#claim || (failure && performance.now() - failure.since > DOUBT_MS))
      throw new Error(failure?.message ?? 'its role probe has not answered yet');
    return {
      ...this.#claim,
      steady: this.#feed !== undefined,
      doubtful: failure !== undefined || this.#silence > OVERDUE_MS,
    };
  }

  close(): void {
    this.#closing.abort();
  }

  /** For how many milliseconds a request for a fresh answer has had none. */
  get #silence(): number {
    return this.#feed && this.#asked > 0 && this.#answered < this.#asked ? performance.now() - this.#askedAt : 0;
  }

  /** Signals that arrive together count as one, so the loop is asked again only once it has answered. */
  #pump(): void {
    if (!this.#feed || this.#wanted <= this.#asked || this.#answered < this.#asked) return;
    this.#asked++;
    this.#askedAt = performance.now();
    this.#feed.ask();
  }

  #hear(answer: Answer): void {
    const state = () => JSON.stringify([this.#claim, this.#failure !== undefined, this.#feed !== undefined]);
    const before = state();
    const claim = 'output' in answer ? claimOf(answer.output) : undefined;
    if (claim && supersedes(claim, this.#claim)) this.#claim = claim;
    const message = 'failure' in answer ? answer.failure : 'its role probe printed more than a role and a version';
    this.#failure = claim ? undefined : { since: this.#failure?.since ?? performance.now(), message };
    this.#heard.emit('answer');
    if (state() !== before) this.#changed();
  }
}
