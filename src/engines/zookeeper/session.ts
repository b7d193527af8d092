// One client session with one ZooKeeper server.
import type { Duplex } from 'node:stream';
import { type Field, frame, OPCODE, parseReply, type Reply, unframe, XID } from './wire.ts';

const CONFIG = '/zookeeper/config';
const TIMEOUT_MS = 30_000;
const ALL_RIGHTS = 31;
const ANY_VERSION = -1;

export class ConnectionLost extends Error {}

export class Session {
  readonly #socket: Duplex;
  /** A server answers in the order that it was asked, and Keelson sets no watch that could speak in between. */
  readonly #waiting: { resolve: (item: Buffer) => void; reject: (error: Error) => void }[] = [];
  #unread: Buffer = Buffer.alloc(0);
  #xid = 0;

  private constructor(socket: Duplex) {
    this.#socket = socket;
    socket.on('data', (chunk: Buffer) => this.#receive(chunk));
    socket.on('end', () => socket.destroy());
    socket.on('error', () => socket.destroy());
    socket.on('close', () => {
      for (const { reject } of this.#waiting.splice(0)) reject(new ConnectionLost('ZooKeeper closed the connection'));
    });
  }

  /** Only a server that is part of a working quorum grants a session. */
  static async open(socket: Duplex, signal: AbortSignal): Promise<Session> {
    const session = new Session(socket);
    await session.#exchange(frame(0, 0n, TIMEOUT_MS, 0n, Buffer.alloc(16), false), signal);
    return session;
  }

  get isOpen(): boolean {
    return !this.#socket.destroyed;
  }

  onClose(listener: () => void): void {
    this.#socket.once('close', listener);
  }

  async logIn(username: string, password: string, signal: AbortSignal): Promise<void> {
    parseReply(await this.#exchange(frame(XID.auth, OPCODE.auth, 0, 'digest', `${username}:${password}`), signal));
  }

  /** Keeps the session alive, and returns the last write that the server has applied. */
  async ping(signal: AbortSignal): Promise<bigint> {
    return parseReply(await this.#exchange(frame(XID.ping, OPCODE.ping), signal)).zxid;
  }

  /** The committed membership, as text. */
  async readConfig(signal: AbortSignal): Promise<{ text: string; zxid: bigint }> {
    await this.#request(signal, OPCODE.sync, CONFIG);
    const { body, zxid } = await this.#request(signal, OPCODE.getData, CONFIG, false);
    return { text: unframe(body)?.item.toString() ?? '', zxid };
  }

  /** Replaces the membership, unless it is no longer at `version`. */
  async reconfigure(servers: readonly string[], version: bigint, signal: AbortSignal): Promise<void> {
    await this.#request(signal, OPCODE.reconfig, null, null, servers.join(','), version);
  }

  /** An empty, persistent node that is open to all. */
  async create(path: string, signal: AbortSignal): Promise<void> {
    await this.#request(signal, OPCODE.create, path, '', 1, ALL_RIGHTS, 'world', 'anyone', 0);
  }

  async delete(path: string, signal: AbortSignal): Promise<void> {
    await this.#request(signal, OPCODE.delete, path, ANY_VERSION);
  }

  async children(path: string, signal: AbortSignal): Promise<string[]> {
    const { body } = await this.#request(signal, OPCODE.getChildren, path, false);
    const names = [];
    for (let next = unframe(body.subarray(4)); next; next = unframe(next.rest)) names.push(next.item.toString());
    return names;
  }

  /** Ends the session, which the ensemble commits as a write. */
  async end(signal: AbortSignal): Promise<void> {
    await this.#request(signal, OPCODE.close).catch(() => {});
    this.destroy();
  }

  destroy(): void {
    this.#socket.destroy();
  }

  async #request(signal: AbortSignal, opcode: number, ...fields: Field[]): Promise<Reply> {
    return parseReply(await this.#exchange(frame(++this.#xid, opcode, ...fields), signal));
  }

  async #exchange(request: Buffer, signal: AbortSignal): Promise<Buffer> {
    const giveUp = () => this.destroy();
    if (signal.aborted) giveUp();
    if (!this.isOpen) throw new ConnectionLost('the connection to ZooKeeper is closed');
    signal.addEventListener('abort', giveUp);
    try {
      return await new Promise((resolve, reject) => {
        this.#waiting.push({ resolve, reject });
        this.#socket.write(request);
      });
    } finally {
      signal.removeEventListener('abort', giveUp);
    }
  }

  #receive(chunk: Buffer): void {
    this.#unread = Buffer.concat([this.#unread, chunk]);
    try {
      for (let next = unframe(this.#unread); next; next = unframe(this.#unread)) {
        this.#unread = next.rest;
        this.#waiting.shift()?.resolve(next.item);
      }
    } catch {
      this.destroy();
    }
  }
}
