// Opens a connection to a port of a pod: directly from inside the cluster, and by port-forward from anywhere else.
import { once } from 'node:events';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Pod } from '../api/core.ts';
import { keyOf } from '../api/kind.ts';
import type { Client } from './client.ts';
import { messageOf } from '../api/problems.ts';
import { ConnectionError } from './errors.ts';
import { keepAliveMs } from './transport.ts';

/**
 * The signal covers only the dialling: the caller destroys the stream when done with it.
 * A refused port rejects when dialled directly, and fails or ends the stream soon after through a port-forward.
 * containerd passes on the pod's close of a forwarded connection a second late, so avoid reading to the end.
 */
export type Dial = (pod: Pod, port: number, signal: AbortSignal) => Promise<Duplex>;

export function dialerFor(client: Client): Dial {
  if (client.inCluster) {
    return async (pod, port, signal) => {
      client.checkWrite();
      return dialDirectly(pod, port, signal);
    };
  }
  // Outside the cluster a pod's address means nothing, or belongs to someone else's machine.
  return async (pod, port, signal) => {
    const { portForward } = await import('./port-forward.ts');
    return portForward(client, pod.metadata, port, signal);
  };
}

async function dialDirectly(pod: Pod, port: number, signal: AbortSignal): Promise<Duplex> {
  signal.throwIfAborted();
  const host = pod.status?.podIP;
  if (!host) throw new ConnectionError(`pod ${keyOf(pod.metadata)} has no address yet`);
  const socket = connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: keepAliveMs });
  try {
    await once(socket, 'connect', { signal });
    return socket;
  } catch (error) {
    socket.destroy();
    signal.throwIfAborted();
    throw new ConnectionError(`cannot reach port ${port} of pod ${keyOf(pod.metadata)}: ${messageOf(error)}`);
  }
}
