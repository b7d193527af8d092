// Runs a command in a container, with its standard streams.
import { Writable } from 'node:stream';
import type { Readable } from 'node:stream';
import type { WebSocket } from 'ws';
import { Pod } from '../api/core.ts';
import { keyOf } from '../api/kind.ts';
import type { Ref } from '../api/kind.ts';
import { onMessage, openChannels, send } from './channels.ts';
import type { Client } from './client.ts';
import { ApiError, ConnectionError } from './errors.ts';
import type { Status } from './errors.ts';
import { withQuery } from './paths.ts';

type Output = Writable & { readonly columns?: number; readonly rows?: number };

export interface ExecOptions {
  readonly container?: string;
  /** The program and its arguments. No shell reads them. */
  readonly command: readonly string[];
  /** Kubernetes may hang or hang up if the command ends with much of this unread, so pass a signal too. */
  readonly stdin?: Readable;
  /** Neither output is ended, and what has none to go to is dropped. */
  readonly stdout?: Output;
  readonly stderr?: Writable;
  /** The terminal follows the size of stdout and carries stderr too. Putting stdin in raw mode is up to the caller. */
  readonly tty?: boolean;
  /** Hangs up. Kubernetes has no way to stop the command itself. */
  readonly signal?: AbortSignal;
}

/** `exec` on a client. The signal is required, since a command that leaves its input unread can hang. */
export type Exec = (pod: Pod, options: ExecOptions & { readonly signal: AbortSignal }) => Promise<number>;

const channels = { stdin: 0, stdout: 1, stderr: 2, status: 3, resize: 4, close: 255 } as const;

/** Resolves with the exit code, and rejects if there is none: a broken connection is never taken for success. */
export async function exec(client: Client, pod: Ref, options: ExecOptions): Promise<number> {
  const { container, command, stdin, stdout, tty = false, signal } = options;
  const query = { container, command, stdin: stdin !== undefined, stdout: true, stderr: !tty, tty };
  // Only v5 (Kubernetes 1.30) can close stdin, and without that a command that reads to the end would wait for ever.
  const protocols = stdin && !tty ? ['v5.channel.k8s.io'] : ['v5.channel.k8s.io', 'v4.channel.k8s.io'];
  const socket = await openChannels(client, withQuery(client.pathOf(Pod, pod, 'exec'), query), protocols, signal);

  const input = inputOf(socket);
  const hangUp = () => socket.terminate();
  const resize = () => {
    const size = { Width: stdout?.columns ?? 80, Height: stdout?.rows ?? 24 };
    send(socket, channels.resize, Buffer.from(JSON.stringify(size)));
  };
  let streamError: Error | undefined;
  const fail = (error: Error) => {
    streamError ??= error;
    hangUp();
  };
  const streams = [stdin, stdout, options.stderr];

  try {
    signal?.throwIfAborted();
    signal?.addEventListener('abort', hangUp);
    for (const stream of streams) stream?.on('error', fail);
    if (tty) {
      stdout?.on('resize', resize);
      resize();
    }
    stdin?.pipe(input);
    const status = await relayOutput(socket, options);
    signal?.throwIfAborted();
    if (streamError) throw streamError;
    if (!status) throw new ConnectionError(`the connection to pod ${keyOf(pod)} closed before the command ended`);
    return exitCodeOf(JSON.parse(status) as Status);
  } finally {
    hangUp();
    stdin?.unpipe(input);
    stdout?.off('resize', resize);
    for (const stream of streams) stream?.off('error', fail);
    signal?.removeEventListener('abort', hangUp);
  }
}

/** A failed send is not reported: the command may end without reading its input, and its status says how it went. */
function inputOf(socket: WebSocket): Writable {
  return new Writable({
    write: (chunk: Buffer, _encoding, done) => send(socket, channels.stdin, chunk, () => done()),
    final(done) {
      if (socket.protocol.startsWith('v5.')) send(socket, channels.close, Buffer.of(channels.stdin));
      done();
    },
  });
}

/** Copies output no faster than it is taken. Resolves with the status, which comes last, or with nothing if none does. */
function relayOutput(socket: WebSocket, { stdout, stderr }: ExecOptions): Promise<string | undefined> {
  return new Promise((resolve) => {
    onMessage(socket, (channel, data) => {
      if (channel === channels.status) return resolve(data.toString());
      const output = channel === channels.stdout ? stdout : stderr;
      if (!output || output.write(data) || socket.isPaused) return;
      socket.pause();
      output.once('drain', () => socket.resume());
    });
    socket.once('close', () => resolve(undefined));
    socket.resume();
  });
}

function exitCodeOf(status: Status): number {
  if (status.status === 'Success') return 0;
  const code = status.details?.causes?.find((cause) => cause.reason === 'ExitCode')?.message;
  if (code === undefined) throw new ApiError(status);
  return Number(code);
}
