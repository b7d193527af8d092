// Keeps two connections to each server: one for questions, and one on which the server announces any change of its
// state or of its set's configuration.
import type { Pod } from '../../api/core.ts';
import type { Group, Link } from '../engine.ts';
import { logIn, reach } from './access.ts';
import type { Connection } from './connection.ts';
import type { Part } from './parts.ts';
import { readReport, type ServerReport } from './report.ts';

const LISTEN_MS = 60_000;
const GRACE_MS = 10_000;

interface Contact {
  readonly uid: string | undefined;
  readonly series: string;
  readonly questions: Connection;
  readonly news: Connection;
}

interface Hello {
  readonly topologyVersion: { readonly processId: unknown; readonly counter: number };
}

export class Prober {
  readonly #link: Link;
  readonly #part: Part;
  readonly #contacts = new Map<string, Contact>();
  #closed = false;

  constructor(link: Link, part: Part) {
    this.#link = link;
    this.#part = part;
  }

  async probe(pod: Pod, group: Group, signal: AbortSignal): Promise<ServerReport> {
    const { name, uid } = pod.metadata;
    const known = this.#contacts.get(name);
    if (known && known.uid !== uid) this.#drop(name, known);
    const contact = this.#contacts.get(name) ?? (await this.#open(pod, group, signal));
    try {
      if (this.#closed) throw new Error('the driver has been closed');
      return await readReport(contact.questions, this.#part, contact.series, signal);
    } catch (error) {
      this.#drop(name, contact);
      throw error;
    }
  }

  close(): void {
    this.#closed = true;
    for (const [name, contact] of this.#contacts) this.#drop(name, contact);
  }

  async #open(pod: Pod, group: Group, signal: AbortSignal): Promise<Contact> {
    const { name, uid } = pod.metadata;
    const news = await reach(this.#link.dial, group, pod, signal);
    try {
      // Listening starts from before the first question, so no change falls between the two.
      const hello = await news.run<Hello>({ hello: 1 }, signal);
      const questions = await logIn(this.#link.dial, group, pod, signal);
      const { versionArray } = await questions.run<{ versionArray: number[] }>({ buildInfo: 1 }, signal);
      const contact = { uid, series: versionArray.slice(0, 2).join('.'), questions, news };
      const rival = this.#contacts.get(name);
      if (rival) this.#drop(name, rival);
      this.#contacts.set(name, contact);
      this.#listen(name, news, hello).catch(() => this.#drop(name, contact) && this.#link.changed(name));
      return contact;
    } catch (error) {
      news.close();
      throw error;
    }
  }

  async #listen(name: string, news: Connection, first: Hello): Promise<never> {
    for (let { processId, counter } = first.topologyVersion; ;) {
      const { topologyVersion } = await news.run<Hello>(
        { hello: 1, topologyVersion: { processId, counter: BigInt(counter) }, maxAwaitTimeMS: LISTEN_MS },
        AbortSignal.timeout(LISTEN_MS + GRACE_MS),
      );
      if (topologyVersion.counter !== counter) this.#link.changed(name);
      ({ processId, counter } = topologyVersion);
    }
  }

  /** Returns whether it was still in use. */
  #drop(name: string, contact: Contact): boolean {
    contact.questions.close();
    contact.news.close();
    return this.#contacts.get(name) === contact && this.#contacts.delete(name);
  }
}
