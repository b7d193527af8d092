// A Job's way to a member: straight to its pod, and over TLS if its group has a certificate.
import { once } from 'node:events';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Contact, Endpoint } from './archivist.ts';
import { secure } from './tls.ts';

const DEADLINE_MS = 10_000;

export async function dialContact(
  { certificate }: Contact,
  { address, host }: Endpoint,
  port: number,
): Promise<Duplex> {
  const signal = AbortSignal.timeout(DEADLINE_MS);
  const socket = connect({ host: address, port, keepAlive: true, keepAliveInitialDelay: DEADLINE_MS });
  try {
    await once(socket, 'connect', { signal });
  } catch (error) {
    socket.destroy();
    throw signal.aborted
      ? new Error(`${address}:${port} does not answer; does a NetworkPolicy keep the Job out?`)
      : error;
  }
  return secure(socket, certificate, host, signal);
}
