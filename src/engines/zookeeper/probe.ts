// Finds out what each server is. A server closes every session when its role changes, so one idle session to it is
// both the cheapest probe and the quickest alarm.
import { addAbortSignal } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import type { Pod } from '../../api/core.ts';
import type { Group, Link } from '../engine.ts';
import type { Mode, ServerReport } from './ensemble.ts';
import { reach, type Route } from './reach.ts';
import { parseConfig } from './servers.ts';
import { Session } from './session.ts';

const MAX_ANSWER_LENGTH = 4096;
const CHANGE_OF_MODE_MS = 3000;

interface Contact {
  readonly uid: string | undefined;
  readonly mode: Mode;
  readonly session?: Session;
}

export class Prober {
  readonly #route: Route;
  readonly #changed: Link['changed'];
  readonly #contacts = new Map<string, Contact>();
  #closed = false;

  constructor(route: Route, changed: Link['changed']) {
    this.#route = route;
    this.#changed = changed;
  }

  async probe(pod: Pod, group: Group, signal: AbortSignal): Promise<ServerReport> {
    const { name, uid } = pod.metadata;
    const known = this.#contacts.get(name);
    if (known?.uid === uid && known?.session?.isOpen) return this.#ask(known.session, known.mode, signal);
    this.#contacts.delete(name);
    known?.session?.destroy();

    // The first sight of a serving server is reported at once, for the sake of its Service; the session comes next time.
    if (!known) return this.#withoutSession(pod, await this.#askForMode(pod, group, signal));
    const session = await Session.open(await reach(this.#route, group, pod, signal), signal).catch(() => undefined);
    // Read after the session has opened, the mode holds for as long as the session does.
    const report = await this.#askForMode(pod, group, signal).catch((error: unknown) => {
      session?.destroy();
      throw error;
    });
    if (!report.mode || !session?.isOpen || this.#closed) {
      session?.destroy();
      return this.#withoutSession(pod, report);
    }
    this.#contacts.set(name, { uid, mode: report.mode, session });
    session.onClose(() => {
      if (this.#contacts.get(name)?.session !== session) return;
      this.#contacts.delete(name);
      this.#changed(name);
    });
    return this.#ask(session, report.mode, signal);
  }

  /** Resolves once the server has left this mode, which closes its session, or after a short while. */
  async untilNot(mode: Mode, name: string): Promise<void> {
    const { session, mode: present } = this.#contacts.get(name) ?? {};
    if (present !== mode) return;
    await Promise.race([new Promise<void>((resolve) => session?.onClose(resolve)), delay(CHANGE_OF_MODE_MS)]);
  }

  close(): void {
    this.#closed = true;
    for (const { session } of this.#contacts.values()) session?.destroy();
    this.#contacts.clear();
  }

  #withoutSession({ metadata: { name, uid } }: Pod, report: ServerReport): ServerReport {
    if (report.mode) this.#contacts.set(name, { uid, mode: report.mode });
    return report;
  }

  async #ask(session: Session, mode: Mode, signal: AbortSignal): Promise<ServerReport> {
    if (mode !== 'leader') return { steady: true, mode, zxid: await session.ping(signal) };
    const { text: config, zxid } = await session.readConfig(signal);
    return { steady: true, mode, zxid, config: parseConfig(config) };
  }

  async #askForMode(pod: Pod, group: Group, signal: AbortSignal): Promise<ServerReport> {
    const socket = addAbortSignal(signal, await reach(this.#route, group, pod, signal));
    socket.write('srvr');
    let answer = '';
    // A port-forward passes the server's close on a second late, so the end is told from the text.
    for await (const chunk of socket) {
      answer += String(chunk);
      if (/^Mode: .*\n|not currently serving/m.test(answer) || answer.length > MAX_ANSWER_LENGTH) break;
    }
    return parseStatus(answer);
  }
}

/** Reads the answer to the `srvr` command. */
export function parseStatus(answer: string): ServerReport {
  if (answer.includes('not currently serving')) return { steady: false, zxid: 0n };
  const mode = /^Mode: (leader|follower|observer)$/m.exec(answer)?.[1] as Mode | undefined;
  const zxid = /^Zxid: (0x[0-9a-f]+)$/m.exec(answer)?.[1];
  if (!mode || !zxid)
    throw new TypeError(`ZooKeeper's answer to srvr was not understood: ${JSON.stringify(answer.slice(0, 80))}`);
  return { steady: false, mode, zxid: BigInt(zxid) };
}
