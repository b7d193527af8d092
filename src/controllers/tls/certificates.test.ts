import { X509Certificate } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { authorityIn, successionOf } from './authority.ts';
import { issuedOffer } from './issued.ts';
import { providedOffer } from './provided.ts';
import { dataOf } from './secrets.ts';
import { covers, createAuthority, generateKey, issue, parseAll } from './x509.ts';

const DAY = 86_400_000;
const now = Math.floor(Date.now() / 1000) * 1000;
const secretOf = (texts, annotations?) => ({
  metadata: { namespace: 'demo', name: 'certs', annotations },
  data: dataOf(texts),
});
const ca = await createAuthority('test', 3600 * 86_400, now);
const authority = authorityIn(secretOf({ 'ca.crt': ca.cert, 'ca.key': ca.key }), now);
const request = {
  subject: 'db',
  names: ['*.db.demo.svc', '10.0.0.1', '::1'],
  vital: [],
  seconds: 90 * 86_400,
  keyType: 'ec',
};
const offered = async (latest?, at = now, changes = {}, from = authority) =>
  (await issuedOffer(from, { ...request, ...changes }, latest, at)).leaf;

describe('an issued certificate', async () => {
  const first = await offered();

  test('has its names, and serves both ends of a connection', () => {
    const certificate = new X509Certificate(first.cert);
    expect(['db-7.db.demo.svc', '10.0.0.1', '::1'].every((name) => covers(certificate, name))).toBe(true);
    expect(['db', 'a.b.db.demo.svc', '10.0.0.2'].some((name) => covers(certificate, name))).toBe(false);
    expect(certificate.keyUsage).toHaveLength(2);
    expect(certificate.ca).toBe(false);
  });

  test('stays for two thirds of its life, and is then replaced along with its key', async () => {
    expect(await offered(first, now + 59 * DAY)).toBe(first);
    const second = await offered(first, now + 61 * DAY);
    expect(second.key).not.toBe(first.key);
    expect(second.notAfter).toBe(now + 151 * DAY);
  });

  test('gains a name and keeps its edition and its time of renewal', async () => {
    const wider = await offered(first, now + 50 * DAY, { names: [...request.names, 'lb.example.com'] });
    expect(covers(new X509Certificate(wider.cert), 'lb.example.com')).toBe(true);
    expect(wider).toMatchObject({ edition: first.edition, notAfter: first.notAfter });
    expect(await offered(wider, now + 59 * DAY)).toBe(wider);
    expect((await offered(wider, now + 61 * DAY)).edition).not.toBe(first.edition);
  });

  test('gets a new edition for a name that running members need', async () => {
    expect((await offered(first, now, { names: ['db'], vital: ['db'] })).edition).not.toBe(first.edition);
  });

  test('takes a shorter lifetime at once', async () => {
    expect((await offered(first, now, { seconds: 86_400 })).notAfter).toBe(now + DAY);
  });

  test('ends with its CA, and is not renewed over and over before that', async () => {
    const last = await offered(first, now + 3570 * DAY);
    expect(last.notAfter).toBe(now + 3600 * DAY);
    expect(await offered(last, now + 3599 * DAY)).toBe(last);
  });

  test('can come from an intermediate CA with an RSA key, and then carries it', async () => {
    const middle = await issue(ca, { subject: 'middle', notAfter: now + 900 * DAY, key: await generateKey('rsa') });
    const secret = secretOf({ 'tls.crt': middle.cert, 'tls.key': middle.key, 'ca.crt': ca.cert });
    const leaf = await offered(first, now, { keyType: 'rsa' }, authorityIn(secret, now));
    const [certificate, above] = parseAll(leaf.cert);
    expect(certificate.verify(above.publicKey)).toBe(true);
    expect(leaf.root).toBe(first.root);
  });
});

test("a generated CA's successor is trusted long before it signs", async () => {
  const secret = secretOf({ 'ca.crt': ca.cert, 'ca.key': ca.key }, { 'keelson.dev/authority-lifetime': '3600d' });
  expect(await successionOf(secret, now + 2399 * DAY)).toBeUndefined();
  const both = { ...secret, data: await successionOf(secret, now + 2401 * DAY) };
  const at = (days) => {
    const { roots, signer } = authorityIn(both, now + days * DAY);
    return [roots.length, signer.key === ca.key ? 'old' : 'new'];
  };
  expect([2401, 2999, 3001, 3601].map(at)).toEqual([
    [2, 'old'],
    [2, 'old'],
    [2, 'new'],
    [1, 'new'],
  ]);
  expect(await successionOf(both, now + 3601 * DAY)).toBeUndefined();
});

test("a CA under the secret operator's keys gets a successor, once, though that ends before it", async () => {
  const secret = secretOf({ '0.ca.crt': ca.cert, '0.ca.key': ca.key }, { 'keelson.dev/authority-lifetime': '365d' });
  expect(await successionOf(secret, now + 2399 * DAY)).toBeUndefined();
  const both = { ...secret, data: { ...secret.data, ...(await successionOf(secret, now + 2401 * DAY)) } };
  expect(authorityIn(both, now + 2401 * DAY).roots).toHaveLength(2);
  expect(await successionOf(both, now + 2402 * DAY)).toBeUndefined();
});

test("someone else's CA is never rewritten", async () => {
  expect(await successionOf(secretOf({ 'ca.crt': ca.cert, 'ca.key': ca.key }), now + 3599 * DAY)).toBeUndefined();
});

describe('a provided certificate', async () => {
  const order = { subject: 'db', names: ['db'], notAfter: now + DAY };
  const leaf = await issue(ca, order);
  const good = { 'ca.crt': ca.cert, 'tls.crt': leaf.cert, 'tls.key': leaf.key };
  const other = await createAuthority('other', 86_400);
  const check = (changes, at = now, hosts = ['db']) =>
    providedOffer(secretOf({ ...good, ...changes }), {}, { mutual: true, hosts }, at);

  test('is completed with an intermediate from its CA file', async () => {
    const middle = await issue(ca, { subject: 'middle', notAfter: now + 9 * DAY });
    const { cert, key } = await issue(middle, order);
    const offer = check({ 'ca.crt': middle.cert + ca.cert, 'tls.crt': cert, 'tls.key': key });
    expect(offer.leaf.cert).toBe(cert + middle.cert);
    expect(offer.roots).toEqual([ca.cert]);
  });

  test('may sign itself', async () => {
    const { cert, key } = await issue(undefined, order);
    expect(check({ 'ca.crt': cert, 'tls.crt': cert, 'tls.key': key }).leaf).toMatchObject({ cert, root: cert });
  });

  test.each([
    [{ 'ca.crt': '' }, 'it has no key "ca.crt"'],
    [{ 'tls.crt': 'text' }, '"tls.crt" does not hold a certificate'],
    [{ 'tls.key': leaf.cert }, '"tls.key" does not hold a private key'],
    [{ 'tls.key': other.key }, 'does not belong to the certificate'],
    [{ 'ca.crt': other.cert }, 'does not descend from'],
    [{ 'ca.crt': ca.cert.repeat(201) }, 'from 1 to 200 certificates'],
  ])('is refused with its fault: %#', (changes, fault) => {
    expect(() => check(changes)).toThrow(fault);
  });

  test('is refused if it leaves out a member whose name the others check', () => {
    expect(() => check({}, now, ['db', 'db-1'])).toThrow('does not name db-1');
  });

  test('is refused outside its time', () => {
    expect(() => check({}, now + 2 * DAY)).toThrow('Secret demo/certs: the certificate expired at');
    expect(() => check({}, now - DAY)).toThrow('is not valid before');
  });
});
