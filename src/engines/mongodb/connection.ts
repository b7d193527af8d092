// One connection to a MongoDB server, on which commands take turns.
import type { Duplex } from 'node:stream';
import type * as Bson from 'bson';

export type Command = Readonly<Record<string, unknown>>;

export const MAJORITY = { writeConcern: { w: 'majority' } };

const OP_MSG = 2013;
/** Four numbers of header, one of flags, and the kind of the only section. */
const BODY_OFFSET = 21;
const MAX_MESSAGE_LENGTH = 48_000_000;

interface Failure {
  readonly codeName?: string;
  readonly errmsg?: string;
}

interface Answer extends Failure {
  readonly ok?: number;
  readonly writeErrors?: readonly Failure[];
  readonly writeConcernError?: Failure;
}

interface Batch<T> {
  readonly cursor: { readonly id: number | Bson.Long; readonly firstBatch?: T[]; readonly nextBatch?: T[] };
}

interface Raw {
  readonly documents?: Buffer;
  readonly decodesBatch?: boolean;
}

/** A section of kind 1: its length, the field that it stands for, and the documents. */
function sequenceOf(documents: Buffer): Buffer[] {
  const head = Buffer.from('\x01\0\0\0\0documents\0');
  head.writeInt32LE(head.length - 1 + documents.length, 1);
  return [head, documents];
}

/** The server's own refusal. Any other error leaves it open whether the command took effect. */
export class ServerError extends Error {
  readonly codeName: string;

  constructor({ codeName = '', errmsg }: Failure) {
    super(errmsg);
    this.codeName = codeName;
  }
}

export const isServerError = (error: unknown, ...codeNames: string[]): boolean =>
  error instanceof ServerError && codeNames.includes(error.codeName);

/** For a `catch`: this refusal becomes undefined. */
export const tolerate =
  (codeName: string) =>
  (error: unknown): undefined => {
    if (!isServerError(error, codeName)) throw error;
  };

export class Connection {
  readonly #stream: Duplex;
  readonly #chunks: AsyncIterator<Buffer, undefined>;
  readonly #bson: typeof Bson;

  static async over(stream: Duplex): Promise<Connection> {
    stream.on('error', () => stream.destroy());
    return new Connection(stream, await import('bson'));
  }

  private constructor(stream: Duplex, bson: typeof Bson) {
    this.#stream = stream;
    this.#chunks = stream[Symbol.asyncIterator]();
    this.#bson = bson;
  }

  /** Runs in `admin` unless the command has a `$db`. An abort closes the connection, as its answer would come out of turn. */
  async run<T = unknown>(command: Command, signal: AbortSignal): Promise<T> {
    return (await this.runRaw<T>(command, signal, { decodesBatch: true })).answer;
  }

  /** Also gives the answer as it came. `documents` are an insert's, already encoded. */
  async runRaw<T>(command: Command, signal: AbortSignal, { documents, decodesBatch }: Raw = {}) {
    const body = this.#bson.serialize({ ...command, $db: command.$db ?? 'admin' }, { ignoreUndefined: true });
    const head = Buffer.alloc(BODY_OFFSET);
    const request = Buffer.concat([head, body, ...(documents ? sequenceOf(documents) : [])]);
    request.writeInt32LE(request.length, 0);
    request.writeInt32LE(OP_MSG, 12);
    const bytes = await this.#exchange(request, signal);
    const fieldsAsRaw = decodesBatch ? undefined : { firstBatch: true, nextBatch: true };
    const answer: Answer = this.#bson.deserialize(bytes, { fieldsAsRaw });
    const failure = answer.ok === 1 ? (answer.writeErrors?.[0] ?? answer.writeConcernError) : answer;
    if (failure) throw new ServerError(failure);
    return { answer: answer as T, bytes };
  }

  /** All that a `find` or an `aggregate` returns. */
  async list<T>(query: Command, signal: AbortSignal): Promise<T[]> {
    const { cursor } = await this.run<Batch<T>>(query, signal);
    const documents = cursor.firstBatch ?? [];
    for (let { id } = cursor; String(id) !== '0';) {
      const more = { getMore: BigInt(String(id)), collection: query.find ?? query.aggregate, $db: query.$db };
      const { cursor: next } = await this.run<Batch<T>>(more, signal);
      for (const document of next.nextBatch ?? []) documents.push(document);
      id = next.id;
    }
    return documents;
  }

  close(): void {
    this.#stream.destroy();
  }

  async #exchange(request: Buffer, signal: AbortSignal): Promise<Buffer> {
    const close = () => this.close();
    signal.addEventListener('abort', close);
    try {
      signal.throwIfAborted();
      this.#stream.write(request);
      const chunks: Buffer[] = [];
      let [received, length] = [0, Infinity];
      while (received < length) {
        const { value: chunk } = await this.#chunks.next();
        if (!chunk) throw new Error('the server closed the connection');
        chunks.push(chunk);
        received += chunk.length;
        if (length !== Infinity || received < BODY_OFFSET) continue;
        length = Buffer.concat(chunks, BODY_OFFSET).readInt32LE(0);
        if (length > MAX_MESSAGE_LENGTH) throw new Error('the answer is not from MongoDB');
      }
      return Buffer.concat(chunks).subarray(BODY_OFFSET);
    } catch (error) {
      close();
      throw signal.aborted ? signal.reason : error;
    } finally {
      signal.removeEventListener('abort', close);
    }
  }
}
