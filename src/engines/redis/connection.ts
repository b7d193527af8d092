// One connection to a server or a Sentinel, over a stream that someone else has dialled.
import { setMaxListeners } from 'node:events';
import type { Duplex } from 'node:stream';
import type { Redis, RedisOptions } from 'iovalkey';
import type { Account } from '../engine.ts';

export type Command = readonly [name: string, ...parameters: (string | number | Buffer)[]];

/** The server's own refusal of a command, as opposed to a connection that failed. It does not hold the arguments. */
export class ServerError extends Error {}

/**
 * Commands are sent at once, so those started together are pipelined. It never reconnects and never sends a command
 * twice. A signal that aborts during a command closes it, since all later answers would queue behind that one.
 */
export class Connection {
  readonly #stream: Duplex;
  readonly #client: Redis;

  private constructor(stream: Duplex, client: Redis) {
    this.#stream = stream;
    this.#client = client;
  }

  static async open(dial: () => Promise<Duplex>, account: Account, signal: AbortSignal): Promise<Connection> {
    const { Redis } = (await import('iovalkey')).default;
    const stream = await dial();
    // The stream's failure reaches each caller through its command.
    stream.on('error', () => {});
    const client = new Redis(optionsFor(stream)).on('error', () => {});
    const connection = new Connection(stream, client);
    try {
      await connection.call(['AUTH', account.username, account.password], signal);
      return connection;
    } catch (error) {
      connection.close();
      throw error;
    }
  }

  get isOpen(): boolean {
    return !this.#stream.destroyed;
  }

  /** Strings in the answer are text. `T` is the shape that the command's documentation gives. */
  call<T = string>([name, ...parameters]: Command, signal: AbortSignal): Promise<T> {
    return this.#within(signal, () => this.#client.call(name, parameters) as Promise<T>);
  }

  /** Strings in the answer are Buffers, as keys need not be text. */
  callForBytes<T = Buffer>([name, ...parameters]: Command, signal: AbortSignal): Promise<T> {
    return this.#within(signal, () => this.#client.callBuffer(name, parameters) as Promise<T>);
  }

  /** Pipelines the commands, and rejects if any is refused. */
  callAll(commands: readonly Command[], signal: AbortSignal): Promise<unknown[]> {
    return Promise.all(commands.map((command) => this.call<unknown>(command, signal)));
  }

  /** Calls the listener at each message on any channel. The connection then takes no other command. */
  async listen(listener: () => void, signal: AbortSignal): Promise<void> {
    await this.#within(signal, () => this.#client.on('pmessage', listener).psubscribe('*'));
  }

  onClose(listener: () => void): void {
    this.#stream.once('close', listener);
  }

  close(): void {
    this.#stream.destroy();
  }

  async #within<T>(signal: AbortSignal, send: () => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    setMaxListeners(0, signal);
    const close = () => this.close();
    signal.addEventListener('abort', close);
    try {
      return await send();
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof Error && error.name === 'ReplyError') throw new ServerError(error.message);
      throw this.#stream.errored ?? error;
    } finally {
      signal.removeEventListener('abort', close);
    }
  }
}

function optionsFor(stream: Duplex): RedisOptions {
  class Given {
    connect = () => Promise.resolve(stream);
    check = () => true;
    disconnect = () => stream.destroy();
  }
  return {
    Connector: Given as unknown as RedisOptions['Connector'],
    retryStrategy: () => null,
    enableReadyCheck: false,
    // A port-forward is not a socket, and has neither setting.
    noDelay: false,
    keepAlive: null as unknown as number,
  };
}

/** The `name:value` lines of INFO or CLUSTER INFO. */
export type Info = ReadonlyMap<string, string>;

export function parseInfo(text: string): Info {
  return new Map([...text.matchAll(/^([^#:\r\n]+):(.*)$/gm)].map(([, name = '', value = '']) => [name, value]));
}

/** Reads an answer that alternates names and values. */
export function parsePairs<T = string>(answer: readonly (string | T)[]): ReadonlyMap<string, T> {
  return new Map(
    answer.flatMap((name, index) => (index % 2 ? [] : [[name as string, answer[index + 1] as T] as const])),
  );
}
