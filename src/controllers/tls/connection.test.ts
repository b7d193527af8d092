import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { createServer } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { createAuthority, issue } from './x509.ts';
import { hasLoaded, secure } from '../../engines/tls.ts';

const [ca, stranger] = await Promise.all([createAuthority('ours', 3600), createAuthority('theirs', 3600)]);
const leafOf = (signer, name = '*.db.test', notAfter = Date.now() + 60_000) =>
  issue(signer, { subject: 'db', names: [name], notAfter });
const fingerprintOf = ({ cert }) => new X509Certificate(cert).fingerprint256;
const present = await leafOf(ca);
const certificate = { ...present, ca: ca.cert, fingerprint: fingerprintOf(present), former: [] };
const signal = () => AbortSignal.timeout(5000);

async function dial(options) {
  const server = createServer({ ca: ca.cert, requestCert: true, ...options }, (socket) => socket.write('hello'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const socket = connect(server.address().port, '127.0.0.1');
  onTestFinished(() => void (socket.destroy(), server.close()));
  await once(socket, 'connect');
  return socket;
}

async function greeting(served, given = certificate) {
  const socket = await secure(await dial(served), given, 'db-0.db.test', signal());
  return String(await once(socket, 'data'));
}

test('a member with a trusted certificate for its host is reached, and is shown ours', async () => {
  expect(await greeting(await leafOf(ca))).toBe('hello');
});

test('another CA, another name and an expired certificate are turned down', async () => {
  await expect(greeting(await leafOf(stranger))).rejects.toThrow('not to be trusted');
  await expect(greeting(await leafOf(ca, 'other.test'))).rejects.toThrow('does not match');
  await expect(greeting(await leafOf(ca, undefined, Date.now() - 1000))).rejects.toThrow('CERT_HAS_EXPIRED');
});

test('the very certificate that the member was given counts, even expired, so that it can be replaced', async () => {
  const expired = await leafOf(ca, 'other.test', Date.now() - 1000);
  expect(await greeting(expired, { ...certificate, former: [fingerprintOf(expired)] })).toBe('hello');
});

test('a member has loaded a certificate once it serves it and accepts its successor', async () => {
  expect(await hasLoaded(await dial(await leafOf(ca)), certificate, signal())).toBe(false);
  expect(await hasLoaded(await dial(present), certificate, signal())).toBe(true);
  const switching = { ...certificate, next: await leafOf(stranger) };
  expect(await hasLoaded(await dial(present), switching, signal())).toBe(false);
  expect(await hasLoaded(await dial({ ...present, ca: ca.cert + stranger.cert }), switching, signal())).toBe(true);
});
