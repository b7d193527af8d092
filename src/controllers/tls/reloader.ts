// Has running members load new certificates. It works beside a group's steps, so that it never delays a failover.
import { setTimeout as delay } from 'node:timers/promises';
import { Pod } from '../../api/core.ts';
import { ANNOTATION } from '../../api/labels.ts';
import { isRunning } from '../../api/pod-state.ts';
import { messageOf } from '../../api/problems.ts';
import type { MemberState, Situation } from '../component/situation.ts';
import { digest } from '../digest.ts';
import type { Store } from '../store.ts';
import { differInTrust } from './holding.ts';

const FASTEST_MS = 100;
const SLOWEST_MS = 10_000;
const ATTEMPT_MS = 5000;
/** How long a node is given to deliver files whose arrival cannot be checked. */
const DELIVERY_MS = 5000;
const NUDGE_EVERY = 10;
const PATIENCE_MS = 30_000;

interface Run {
  readonly stop: AbortController;
  situation: Situation;
  trouble?: string;
}

export class Reloader {
  /** By the pod and what it is to load. */
  readonly #runs = new Map<string, Run>();
  readonly #notify: () => void;

  constructor(notify: () => void) {
    this.#notify = notify;
  }

  /** Why a member has not loaded its files in good time. */
  get trouble(): string | undefined {
    return [...this.#runs.values()].map(({ trouble }) => trouble).find(Boolean);
  }

  follow(store: Store, situation: Situation): void {
    const due = new Map(
      situation.members
        .filter(({ reload, pod }) => reload && isRunning(pod) && !pod?.metadata.deletionTimestamp)
        .map((member) => [digest([member.pod?.metadata.uid, situation.tls.stamps]), member]),
    );
    this.#keep((key) => due.has(key));
    for (const [key, member] of due) {
      const run = this.#runs.get(key) ?? { stop: new AbortController(), situation };
      run.situation = situation;
      // It rejects only when it is stopped.
      if (!this.#runs.has(key)) this.#reload(store, run, member).catch(() => {});
      this.#runs.set(key, run);
    }
  }

  close(): void {
    this.#keep(() => false);
  }

  #keep(isWanted: (key: string) => boolean): void {
    for (const [key, { stop }] of this.#runs) {
      if (isWanted(key)) continue;
      stop.abort();
      this.#runs.delete(key);
    }
  }

  async #reload(store: Store, run: Run, member: MemberState): Promise<void> {
    const { pod, name } = member;
    const { stamps = {} } = run.situation.tls;
    if (!pod) return;
    const { signal } = run.stop;
    const annotate = (annotations: object) => store.patch(Pod, pod, { metadata: { annotations } });
    const isBlind = Object.keys(stamps).some((key) => differInTrust(pod.metadata.annotations?.[key], stamps[key]));
    const began = Date.now();
    let nudged = -Infinity;
    for (let attempt = 0; ; attempt++) {
      let why = 'it still serves the old one';
      try {
        if (attempt - nudged >= NUDGE_EVERY) {
          // Left to itself, the kubelet takes a minute or more to refresh a volume.
          await annotate({ [ANNOTATION.certificateNudge]: String(Date.now()) });
          nudged = attempt;
          await delay(isBlind ? DELIVERY_MS : FASTEST_MS, undefined, { signal });
        }
        store.client.checkWrite();
        const { driver, group } = run.situation;
        const present = group.members.find((one) => one.name === name) ?? member;
        if (await driver.reloadCertificates?.(group, present, AbortSignal.timeout(ATTEMPT_MS))) {
          signal.throwIfAborted();
          await annotate(stamps);
          return;
        }
      } catch (error) {
        why = messageOf(error);
      }
      const waited = Date.now() - began;
      if (waited > PATIENCE_MS && !signal.aborted) {
        run.trouble = `${name} has not loaded its new certificate: ${why}`;
        this.#notify();
      }
      await delay(Math.min(Math.max(waited / 10, FASTEST_MS), SLOWEST_MS), undefined, { signal });
    }
  }
}
