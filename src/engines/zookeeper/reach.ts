// How the operator reaches a server: over TLS if its pod has a certificate, and otherwise in plaintext.
import type { Duplex } from 'node:stream';
import type { Pod } from '../../api/core.ts';
import type { Group, Link, Member } from '../engine.ts';
import { dialMember, hasCertificate, hasLoaded } from '../tls.ts';
import { PORT } from './servers.ts';
import { Session } from './session.ts';

const SESSION_DEADLINE_MS = 15_000;

export interface Route extends Pick<Link, 'dial'> {
  /** Where a server that has a certificate serves TLS. */
  readonly securePort: number;
}

/** A port that serves TLS may take plaintext too. The admin's password never goes that way, as there is no falling back. */
export function reach({ dial, securePort }: Route, group: Group, pod: Pod, signal: AbortSignal): Promise<Duplex> {
  return dialMember(dial, group, pod, hasCertificate(pod) ? securePort : PORT.client, signal);
}

/** Ending the session is an ordinary write, so whatever `use` changed is known to be in force afterwards. */
export async function inSession<T>(
  route: Route,
  group: Group,
  pod: Pod,
  use: (session: Session, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const signal = AbortSignal.timeout(SESSION_DEADLINE_MS);
  const session = await Session.open(await reach(route, group, pod, signal), signal);
  return use(session, signal).finally(() => session.end(signal));
}

/** A server knows the password that it started with, and a session may log in with several. */
export async function logInAsAdmin(session: Session, { accounts }: Group, signal: AbortSignal): Promise<void> {
  const { username = '', password, formerPassword } = accounts.admin ?? {};
  for (const known of new Set([password ?? [], formerPassword ?? []].flat()))
    await session.logIn(username, known, signal);
}

/** A server reloads its certificates by itself, so there is only this to ask. */
export async function servesPresentCertificates(
  { dial, securePort }: Route,
  { certificates = {} }: Group,
  { pod }: Member,
  signal: AbortSignal,
): Promise<boolean> {
  const ports = [['server', securePort] as const, ['peer', PORT.election] as const];
  for (const [purpose, port] of ports) {
    const certificate = certificates[purpose];
    if (!pod || !certificate || !hasCertificate(pod, purpose)) continue;
    if (!(await hasLoaded(await dial(pod, port, signal), certificate, signal))) return false;
  }
  return true;
}
