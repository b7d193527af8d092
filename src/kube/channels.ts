// The WebSocket that exec and port-forward share: each message starts with one byte that names its channel.
import { text } from 'node:stream/consumers';
import { WebSocket } from 'ws';
import type { Client } from './client.ts';
import { startDeadline, unlessAborted } from './deadline.ts';
import { messageOf } from '../api/problems.ts';
import { ConnectionError, isApiError, refusalOf } from './errors.ts';
import { fullPath, headersOf, keepAliveMs, tlsOptionsOf } from './transport.ts';

const handshakeTimeoutMs = 30_000;
/** The server hangs up on a message of more than 32 MiB. */
const messageLimit = 1 << 20;

/** The socket comes paused, so that no message is missed: resume it after `onMessage`. The signal covers only opening. */
export async function openChannels(
  client: Client,
  path: string,
  protocols: string[],
  signal?: AbortSignal,
): Promise<WebSocket> {
  const deadline = startDeadline(handshakeTimeoutMs, `the API server at ${client.endpoint.server.origin}`, signal);
  try {
    return await handshake(client, path, protocols, deadline.signal);
  } catch (error) {
    if (!isApiError(error, 401)) throw error;
    client.endpoint.credentials.expire();
    return await handshake(client, path, protocols, deadline.signal);
  } finally {
    deadline.release();
  }
}

export function onMessage(socket: WebSocket, listener: (channel: number, data: Buffer) => void): void {
  socket.on('message', (message: Buffer) => {
    if (message.length > 1) listener(message.readUInt8(0), message.subarray(1));
  });
}

export function send(socket: WebSocket, channel: number, data: Uint8Array, done?: (error?: Error) => void): void {
  let start = 0;
  do {
    const message = Buffer.concat([Buffer.of(channel), data.subarray(start, start + messageLimit)]);
    start += messageLimit;
    socket.send(message, start < data.length ? undefined : done);
  } while (start < data.length);
}

async function handshake(client: Client, path: string, protocols: string[], signal: AbortSignal): Promise<WebSocket> {
  const { endpoint } = client;
  const identity = await unlessAborted(endpoint.credentials.current(), signal);
  // Whatever goes through the socket may change a pod.
  client.checkWrite();
  const socket = new WebSocket(endpoint.server.origin + fullPath(endpoint.server, path), protocols, {
    ...tlsOptionsOf(endpoint, identity),
    headers: headersOf(identity),
    perMessageDeflate: false,
  });
  const opened = new Promise<WebSocket>((resolve, reject) => {
    socket.once('upgrade', (reply) => reply.socket.setKeepAlive(true, keepAliveMs));
    socket.once('open', () => {
      socket.pause();
      resolve(socket);
    });
    socket.once('unexpected-response', (_request, reply) => {
      text(reply).then((body) => reject(refusalOf(reply.statusCode ?? 0, body)), reject);
    });
    socket.on('error', (error) => {
      reject(new ConnectionError(`cannot reach the API server at ${endpoint.server.origin}: ${messageOf(error)}`));
    });
  });
  try {
    return await unlessAborted(opened, signal);
  } catch (error) {
    socket.terminate();
    throw error;
  }
}
