// A Job's connection to one server, for commands whose documents have to stay exactly as they are.
import { dialContact } from '../archivist-dial.ts';
import type { Contact, Endpoint } from '../archivist.ts';
import { authenticate, PORT } from './access.ts';
import { batchIn, type Exact, exactOf } from './backup-documents.ts';
import { type Command, Connection, MAJORITY } from './connection.ts';

/** A batch has as many documents as fit this, going by the last one. The server's own limit is 16 MiB. */
const BATCH_BYTES = 2 * 2 ** 20;

interface Cursor {
  readonly cursor: { readonly id: unknown; readonly ns: string };
}

export class Session {
  readonly #connection: Connection;
  readonly #signal: AbortSignal;

  static async open(contact: Contact, endpoint: Endpoint, signal: AbortSignal): Promise<Session> {
    const connection = await Connection.over(await dialContact(contact, endpoint, PORT));
    return new Session(await authenticate(connection, contact.accounts, signal), signal);
  }

  private constructor(connection: Connection, signal: AbortSignal) {
    this.#connection = connection;
    this.#signal = signal;
  }

  run<T>(command: Command): Promise<T> {
    return this.#connection.run<T>(command, this.#signal);
  }

  async exact(command: Command): Promise<Exact> {
    return exactOf((await this.#connection.runRaw(command, this.#signal)).bytes);
  }

  /** Bypasses validators, which documents that are older than them need not satisfy. */
  async insert($db: string, collection: string, documents: Buffer): Promise<void> {
    const command = { insert: collection, bypassDocumentValidation: true, ...MAJORITY, $db };
    await this.#connection.runRaw(command, this.#signal, { documents });
  }

  async *batches(query: Command): AsyncIterable<Buffer[]> {
    for (let command = query; ;) {
      const { answer, bytes } = await this.#connection.runRaw<Cursor>(command, this.#signal);
      const [batch, { id, ns }] = [batchIn(bytes), answer.cursor];
      yield batch;
      if (String(id) === '0') return;
      command = {
        getMore: BigInt(String(id)),
        collection: ns.slice(ns.indexOf('.') + 1),
        batchSize: Math.ceil((BATCH_BYTES * Math.max(batch.length, 1)) / bytes.length),
        $db: query.$db,
      };
    }
  }

  async list(query: Command): Promise<Exact[]> {
    const documents = [];
    for await (const batch of this.batches(query)) for (const document of batch) documents.push(exactOf(document));
    return documents;
  }

  close(): void {
    this.#connection.close();
  }
}
