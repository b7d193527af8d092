// One HTTP/2 connection. It notices a dead peer by pinging, and keeps the process alive only while it is in use.
import { connect, constants } from 'node:http2';
import type { ClientHttp2Session, IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http2';
import type { Readable } from 'node:stream';
import type { TLSSocket } from 'node:tls';
import { ConnectionError } from './errors.ts';

export interface Reply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** Read it to its end, or destroy it. */
  readonly body: Readable;
}

/** The server did not start on the request, so that even a write can be sent again. */
export class UnsentError extends Error {}

const pingEveryMs = 15_000;
/** What kube-apiserver allows by default, and so what is safe before its settings arrive. */
const streamLimit = 100;
/** The protocol's default of 64 KiB would make a large list wait for a round trip after every 64 KiB. */
const streamWindow = 4 << 20;

export class Connection {
  readonly #session: ClientHttp2Session;
  #streams = 0;

  constructor(server: URL, socket: TLSSocket, onClose: () => void) {
    const session = connect(server.origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: streamWindow },
      maxSessionMemory: 256,
    });
    this.#session = session;
    session.unref();
    session.once('connect', () => session.destroyed || session.setLocalWindowSize(16 * streamWindow));
    // Each open stream reports the failure to its own caller.
    session.on('error', () => {});

    let answered = true;
    const pinger = setInterval(() => {
      if (!answered) return session.destroy(new Error('it stopped answering pings'));
      answered = false;
      // After GOAWAY no ping can be sent, so streams that linger are ended at the next tick.
      if (!session.closed && !session.destroyed) session.ping((error) => (answered = !error));
    }, pingEveryMs).unref();
    session.once('close', () => {
      clearInterval(pinger);
      onClose();
    });
  }

  /** False once the server has sent GOAWAY: the streams under way finish, and new ones need another connection. */
  get hasRoom(): boolean {
    const session = this.#session;
    if (session.closed || session.destroyed) return false;
    return this.#streams < Math.min(streamLimit, session.remoteSettings.maxConcurrentStreams ?? streamLimit);
  }

  send(headers: OutgoingHttpHeaders, body: string | undefined, signal: AbortSignal): Promise<Reply> {
    const session = this.#session;
    const stream = session.request(headers, { endStream: body === undefined, signal });
    if (this.#streams++ === 0) session.ref();
    if (body !== undefined) stream.end(body);

    return new Promise((resolve, reject) => {
      const fail = (error: Error) =>
        reject(stream.rstCode === constants.NGHTTP2_REFUSED_STREAM ? new UnsentError(error.message) : error);
      stream.once('response', (reply) => resolve({ status: reply[':status'] ?? 0, headers: reply, body: stream }));
      stream.on('error', fail);
      stream.once('close', () => {
        if (--this.#streams === 0) session.unref();
        // A missed deadline may mean a dead connection, and pings find that out too late to save a lease.
        if (signal.reason instanceof ConnectionError) this.retire();
        if (!stream.readableDidRead) fail(new Error('the connection closed'));
      });
    });
  }

  /** Takes no new streams, and closes when those under way are done. */
  retire(): void {
    this.#session.close();
  }

  close(): void {
    this.#session.destroy(new Error('the client was closed'));
  }
}
