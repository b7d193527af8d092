// What a driver knows of its members' certificates, and how it connects to a member over TLS.
import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import { checkServerIdentity, connect, type TLSSocket } from 'node:tls';
import type { Pod } from '../api/core.ts';
import { ANNOTATION } from '../api/labels.ts';
import { messageOf } from '../api/problems.ts';
import { type Purpose, TLS_KEY, type TlsFiles } from '../api/tls.ts';
import type { Group, Link } from './engine.ts';

/** In PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

/** The certificate that all members of a group are given. It serves for both ends of a connection. */
export interface Certificate extends KeyPair {
  readonly ca: string;
  /** SHA-256, as Node writes it. */
  readonly fingerprint: string;
  /** The fingerprints of earlier ones that a member may still be serving. */
  readonly former: readonly string[];
  /** A successor from another CA. It waits until every member accepts it. */
  readonly next?: KeyPair;
}

export type Certificates = Readonly<Partial<Record<Purpose, Certificate>>>;

/** What differs between engines. The pod's first container and its init containers get the files. */
export interface TlsSupport {
  /** Whether its driver has `reloadCertificates`. If not, a renewal rolls the pods. */
  readonly reloads?: boolean;
  /** Whether clients are sent to pods' addresses, so that the certificate must name them. Needs `reloads`. */
  readonly namesPodAddresses?: boolean;
  /** Whether members check each other's host names, so that a provided certificate must name them all. */
  readonly checksHosts?: boolean;
  /** Whether members with and without TLS work together, so that a rolling restart can turn it on or off. */
  readonly togglesLive?: boolean;
  /** Whether the components of a Cluster that say this must all have TLS, or none. */
  readonly allOrNone?: boolean;
}

/** For a built-in definition's `tls` or `peerTls`. Each file is named as its key in `TLS_KEY`. */
export const tlsFilesAt = (volumeName: string, mountPath: string): TlsFiles => ({
  volumeName,
  mountPath,
  defaultMode: 0o440,
  caFile: TLS_KEY.ca,
  certFile: TLS_KEY.cert,
  keyFile: TLS_KEY.key,
  pemFile: TLS_KEY.pem,
});

/** Whether this pod was given the certificate. While TLS is being turned on or off, that differs from pod to pod. */
export const hasCertificate = (pod: Pod, purpose: Purpose = 'server'): boolean =>
  pod.metadata.annotations?.[ANNOTATION.certificate[purpose]] !== undefined;

/**
 * Turns a dialled stream into a TLS connection to the member at `host`, or passes it on if there is no certificate.
 * The member must show a trusted certificate for its host, or the very one that Keelson gave it. That one counts even
 * if it has expired or lacks the name, as otherwise the member could never be told to load a better one.
 */
export async function secure(
  stream: Duplex,
  certificate: Certificate | undefined,
  host: string,
  signal: AbortSignal,
): Promise<Duplex> {
  if (!certificate) return stream;
  const socket = await handshake(stream, certificate, signal);
  const shown = socket.getPeerCertificate();
  if ([certificate.fingerprint, ...certificate.former].includes(shown.fingerprint256)) return socket;
  const fault = socket.authorized ? checkServerIdentity(host, shown) : socket.authorizationError;
  if (!fault) return socket;
  socket.destroy();
  throw new Error(`${host} shows a certificate that is not to be trusted: ${messageOf(fault)}`);
}

/** Dials a member, with TLS if its pod has a certificate. It never falls back to plain text for one that has. */
export async function dialMember(
  dial: Link['dial'],
  { members, certificates }: Pick<Group, 'members' | 'certificates'>,
  pod: Pod,
  port: number,
  signal: AbortSignal,
): Promise<Duplex> {
  if (!hasCertificate(pod)) return dial(pod, port, signal);
  const { name } = pod.metadata;
  if (!certificates?.server) throw new Error(`the Secret with the certificate of ${name} is missing`);
  const host = members.find((member) => member.name === name)?.host ?? name;
  return secure(await dial(pod, port, signal), certificates.server, host, signal);
}

/** In TLS 1.3 a server turns a client's certificate down only after the client has finished its handshake. */
const VERDICT_MS = 500;

/** Whether the port shows the present certificate, and accepts its successor if one waits. It closes the stream. */
export async function hasLoaded(stream: Duplex, certificate: Certificate, signal: AbortSignal): Promise<boolean> {
  const socket = await handshake(stream, { ...certificate, ...certificate.next }, signal);
  try {
    if (socket.getPeerCertificate().fingerprint256 !== certificate.fingerprint) return false;
    if (!certificate.next) return true;
    const patience = AbortSignal.timeout(VERDICT_MS);
    return await once(socket.resume(), 'close', { signal: patience }).then(
      () => false,
      () => patience.aborted,
    );
  } finally {
    socket.destroy();
  }
}

/** Leaves the verdict on the server to the caller, who sends nothing before it. */
async function handshake(stream: Duplex, { ca, cert, key }: Certificate, signal: AbortSignal): Promise<TLSSocket> {
  try {
    const socket = connect({
      socket: stream,
      ca,
      cert,
      key,
      rejectUnauthorized: false,
      checkServerIdentity: () => undefined,
    });
    socket.on('error', () => socket.destroy()).once('close', () => stream.destroy());
    stream.on('error', () => {}).once('close', () => socket.destroy(stream.errored ?? undefined));
    await new Promise((resolve, reject) => {
      once(socket, 'secureConnect', { signal }).then(resolve, reject);
      socket.once('close', () => reject(new Error('the connection was closed')));
    });
    return socket;
  } catch (error) {
    stream.destroy();
    signal.throwIfAborted();
    throw new Error(`the TLS handshake failed: ${messageOf(error).trim()}`);
  }
}
