// Carries requests to the API server over pooled HTTP/2 connections, or over HTTP/1.1 where a proxy offers no more.
import { once } from 'node:events';
import type { Agent } from 'node:http';
import { isIP } from 'node:net';
import { connect as connectTls } from 'node:tls';
import { Connection } from './connection.ts';
import type { Reply } from './connection.ts';
import type { Credentials, Identity } from './credentials.ts';
import { unlessAborted } from './deadline.ts';

export interface Endpoint {
  readonly server: URL;
  readonly tls: { readonly ca?: string; readonly servername?: string; readonly rejectUnauthorized?: boolean };
  readonly credentials: Credentials;
  readonly namespace: string;
  /** Whether this process runs in a pod of that cluster, and so can reach other pods. */
  readonly inCluster: boolean;
}

export interface Message {
  readonly method: string;
  /** With its query, and without the server's own prefix. */
  readonly path: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
  /** Runs after all waiting, just before the bytes leave. It throws to hold them back. */
  readonly check?: () => void;
}

const connectTimeoutMs = 10_000;
/** How long a TCP connection may be silent before the kernel starts to probe its peer. */
export const keepAliveMs = 15_000;

export function fullPath({ pathname }: URL, path: string): string {
  return pathname.replace(/\/$/, '') + path;
}

export function headersOf({ authorization }: Identity): Record<string, string> {
  return { 'user-agent': 'keelson', ...(authorization && { authorization }) };
}

export function tlsOptionsOf({ server, tls }: Endpoint, { cert, key }: Identity) {
  const host = server.hostname.replace(/^\[|\]$/g, '');
  return { ...tls, cert, key, host, servername: tls.servername || (isIP(host) ? undefined : host) };
}

export class Transport {
  readonly #endpoint: Endpoint;
  readonly #connections = new Set<Connection>();
  readonly #closing = new AbortController();
  #dialling?: Promise<void>;
  #http2: boolean;
  #agent?: Agent;
  #certificate?: string;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
    this.#http2 = endpoint.server.protocol === 'https:';
  }

  async send(message: Message, identity: Identity, signal: AbortSignal): Promise<Reply> {
    const path = fullPath(this.#endpoint.server, message.path);
    const headers = { ...headersOf(identity), ...message.headers };
    if (identity.cert !== this.#certificate) {
      // A connection keeps the certificate that it was opened with, so a renewed one needs new connections.
      this.#certificate = identity.cert;
      for (const connection of this.#connections) connection.retire();
    }
    while (this.#http2) {
      this.#closing.signal.throwIfAborted();
      const connection = [...this.#connections].find((candidate) => candidate.hasRoom);
      if (connection) {
        message.check?.();
        return connection.send({ ...headers, ':method': message.method, ':path': path }, message.body, signal);
      }
      this.#dialling ??= this.#dial(identity).finally(() => (this.#dialling = undefined));
      await unlessAborted(this.#dialling, signal);
    }
    return this.#sendHttp1({ ...message, path, headers }, identity, signal);
  }

  close(): void {
    this.#closing.abort(new Error('the client was closed'));
    for (const connection of this.#connections) connection.close();
    this.#agent?.destroy();
  }

  async #dial(identity: Identity): Promise<void> {
    const { server } = this.#endpoint;
    const options = tlsOptionsOf(this.#endpoint, identity);
    const socket = connectTls({ ...options, port: Number(server.port || 443), ALPNProtocols: ['h2', 'http/1.1'] });
    const giveUp = () => socket.destroy(new Error(`no connection within ${connectTimeoutMs / 1000} s`));
    const timer = setTimeout(giveUp, connectTimeoutMs);
    try {
      await once(socket, 'secureConnect', { signal: this.#closing.signal });
    } catch (error) {
      socket.destroy();
      throw error;
    } finally {
      clearTimeout(timer);
    }
    if (socket.alpnProtocol === 'h2') {
      const connection: Connection = new Connection(server, socket, () => this.#connections.delete(connection));
      this.#connections.add(connection);
    } else {
      this.#http2 = false;
      socket.destroy();
    }
  }

  async #sendHttp1({ body, check, ...message }: Message, identity: Identity, signal: AbortSignal): Promise<Reply> {
    const { server } = this.#endpoint;
    const http = await (server.protocol === 'https:' ? import('node:https') : import('node:http'));
    this.#closing.signal.throwIfAborted();
    check?.();
    const agent = (this.#agent ??= new http.Agent({ keepAlive: true }));
    // Node frames the body of a DELETE only when it is told the length.
    const headers = { ...message.headers, ...(body && { 'content-length': Buffer.byteLength(body) }) };
    const options = { ...tlsOptionsOf(this.#endpoint, identity), ...message, headers, agent, signal };
    return new Promise((resolve, reject) => {
      http
        .request(server, options, (reply) => {
          resolve({ status: reply.statusCode ?? 0, headers: reply.headers, body: reply });
        })
        .on('error', reject)
        .end(body);
    });
  }
}
