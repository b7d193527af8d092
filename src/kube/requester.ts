// The rules that every request follows: its turn, its deadline, the write guard, and when to send it again.
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { pause } from './backoff.ts';
import { UnsentError } from './connection.ts';
import type { Reply } from './connection.ts';
import { startDeadline, unlessAborted } from './deadline.ts';
import { messageOf } from '../api/problems.ts';
import { ConnectionError, refusalOf } from './errors.ts';
import { Fifo } from './fifo.ts';
import { withQuery } from './paths.ts';
import type { Query } from './paths.ts';
import { telemetry } from './telemetry.ts';
import { Transport } from './transport.ts';
import type { Endpoint, Message } from './transport.ts';

export interface Request {
  /** GET unless given. */
  readonly method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: Query;
  readonly headers?: Readonly<Record<string, string>>;
  /** Sent as JSON. */
  readonly body?: unknown;
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
  /** How the request is counted in the metrics. */
  readonly verb?: string;
  readonly kind?: string;
}

export class WriteRefusedError extends Error {
  override readonly name = 'WriteRefusedError';
  override readonly message = 'this process no longer holds the lease, so it changes nothing';
}

const inFlightLimit = 32;
const defaultTimeoutMs = 30_000;
const resendLimit = 2;

export class Requester {
  readonly #endpoint: Endpoint;
  readonly #transport: Transport;
  readonly #checkWrite: () => void;
  readonly #subject: string;
  readonly #waiting = new Fifo<() => void>();
  #inFlight = 0;

  constructor(endpoint: Endpoint, checkWrite: () => void) {
    this.#endpoint = endpoint;
    this.#transport = new Transport(endpoint);
    this.#checkWrite = checkWrite;
    this.#subject = `the API server at ${endpoint.server.origin}`;
  }

  /** The whole body of a successful reply. The deadline starts with the request's turn, so a burst cannot use it up. */
  async text(request: Request): Promise<string> {
    if (this.#inFlight < inFlightLimit) this.#inFlight++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      const deadline = startDeadline(request.timeoutMs ?? defaultTimeoutMs, this.#subject, request.signal);
      try {
        return await this.#read(await this.#succeed(request, deadline.signal), deadline.signal);
      } finally {
        deadline.release();
      }
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#inFlight--;
    }
  }

  /** The body of a successful reply as it arrives. It takes no turn, and the deadline covers only its start. */
  async stream(request: Request): Promise<Readable> {
    const deadline = startDeadline(request.timeoutMs ?? defaultTimeoutMs, this.#subject, request.signal);
    try {
      const { body } = await this.#succeed(request, deadline.signal);
      deadline.lift();
      return body.once('close', () => deadline.release());
    } catch (error) {
      deadline.release();
      throw error;
    }
  }

  close(): void {
    this.#transport.close();
  }

  async #succeed(request: Request, signal: AbortSignal): Promise<Reply> {
    const { credentials } = this.#endpoint;
    const message = this.#messageOf(request);
    const count = (code: number) => telemetry.emit('request', request.verb ?? 'raw', request.kind ?? '', code);
    let resends = 0;
    let renewed = false;
    for (;;) {
      const identity = await unlessAborted(credentials.current(), signal);
      let reply: Reply;
      try {
        reply = await this.#transport.send(message, identity, signal);
      } catch (error) {
        if (error instanceof WriteRefusedError) throw error;
        count(0);
        // A write that may have arrived is never sent twice: the caller must look at what happened.
        const repeatable = message.method === 'GET' || error instanceof UnsentError;
        if (repeatable && !signal.aborted && resends++ < resendLimit) continue;
        throw this.#failure(error, signal);
      }
      count(reply.status);
      if (reply.status < 300) return reply;

      const refusal = refusalOf(reply.status, await this.#read(reply, signal));
      if (reply.status === 401 && !renewed) {
        renewed = true;
        credentials.expire();
        continue;
      }
      const seconds = retryAfterSeconds(reply);
      if (seconds === undefined || seconds * 1000 >= (request.timeoutMs ?? defaultTimeoutMs)) throw refusal;
      await pause(seconds * 1000, signal);
      if (signal.aborted) throw request.signal?.aborted ? request.signal.reason : refusal;
    }
  }

  #messageOf({ method = 'GET', path, query, headers, body }: Request): Message {
    return {
      method,
      path: withQuery(path, query),
      headers: { ...(body !== undefined && { 'content-type': 'application/json' }), ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
      check: method === 'GET' ? undefined : this.#checkWrite,
    };
  }

  async #read({ headers, body }: Reply, signal: AbortSignal): Promise<string> {
    try {
      const chunks: Buffer[] = [];
      for await (const chunk of body) chunks.push(chunk as Buffer);
      signal.throwIfAborted();
      const bytes = Buffer.concat(chunks);
      return (headers['content-encoding'] === 'gzip' ? await promisify(gunzip)(bytes) : bytes).toString();
    } catch (error) {
      throw this.#failure(error, signal);
    }
  }

  #failure(error: unknown, signal: AbortSignal): unknown {
    return signal.aborted ? signal.reason : new ConnectionError(`cannot reach ${this.#subject}: ${messageOf(error)}`);
  }
}

/** The server sends Retry-After with 429 when it sheds load, and with 503 while it starts; it has done nothing yet. */
function retryAfterSeconds({ status, headers }: Reply): number | undefined {
  if (status !== 429 && status !== 503) return undefined;
  const seconds = Number(headers['retry-after']);
  // An eviction that a disruption budget forbids is a 429 too, and may come without the header.
  return Number.isNaN(seconds) ? undefined : Math.max(seconds, 0.1);
}
