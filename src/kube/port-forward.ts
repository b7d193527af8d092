// One TCP connection to a pod, carried through the API server and the kubelet.
import { Duplex } from 'node:stream';
import { Pod } from '../api/core.ts';
import { keyOf } from '../api/kind.ts';
import type { Ref } from '../api/kind.ts';
import { onMessage, openChannels, send } from './channels.ts';
import type { Client } from './client.ts';
import { ConnectionError } from './errors.ts';
import { withQuery } from './paths.ts';

const dataChannel = 0;

export async function portForward(client: Client, pod: Ref, port: number, signal: AbortSignal): Promise<Duplex> {
  const path = withQuery(client.pathOf(Pod, pod, 'portforward'), { ports: port });
  const socket = await openChannels(client, path, ['v4.channel.k8s.io'], signal);

  // The protocol cannot close one direction alone, so ending the stream tells the pod nothing: destroying it does.
  const stream = new Duplex({
    allowHalfOpen: false,
    read: () => socket.resume(),
    write: (chunk: Buffer, _encoding, done) => send(socket, dataChannel, chunk, done),
    destroy(error, done) {
      socket.terminate();
      done(error);
    },
  });
  const fail = (why: string) =>
    stream.destroy(new ConnectionError(`cannot reach port ${port} of pod ${keyOf(pod)}: ${why}`));

  const greeted = new Set<number>();
  onMessage(socket, (channel, data) => {
    // Each channel first repeats the port's number.
    if (!greeted.has(channel)) greeted.add(channel);
    else if (channel !== dataChannel) fail(data.toString());
    else if (!stream.push(data)) socket.pause();
  });
  socket.on('error', (error) => fail(error.message));
  socket.once('close', () => {
    stream.push(null);
    // Like a socket, it closes without being read if there is nothing left to read.
    stream.read(0);
  });
  socket.resume();
  return stream;
}
