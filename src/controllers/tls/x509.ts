// Makes and reads certificates. Knows no Kubernetes.
import { createPrivateKey, createPublicKey, generateKeyPair, webcrypto, X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { promisify } from 'node:util';
import type { KeyPair } from '../../engines/tls.ts';

/** A certificate is dated back by this, for nodes whose clocks are behind. */
const SKEW_MS = 300_000;
const MOST_CERTIFICATES = 200;

const EC = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const RSA = { name: 'RSASSA-PKCS1-v1_5', hash: 'SHA-256' };
const CURVES: Record<string, typeof EC> = {
  prime256v1: EC,
  secp384r1: { ...EC, namedCurve: 'P-384', hash: 'SHA-384' },
  secp521r1: { ...EC, namedCurve: 'P-521', hash: 'SHA-512' },
};

export const USAGE = { serverAuth: '1.3.6.1.5.5.7.3.1', clientAuth: '1.3.6.1.5.5.7.3.2' } as const;

async function library() {
  await import('reflect-metadata');
  return import('@peculiar/x509');
}

export function parseAll(pem = ''): X509Certificate[] {
  const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g) ?? [];
  if (blocks.length > MOST_CERTIFICATES) throw new Error(`it has more than ${MOST_CERTIFICATES} certificates`);
  return blocks.map((block) => new X509Certificate(block));
}

export const pemOf = (certificates: readonly X509Certificate[]): string => certificates.map(String).join('');
export const endOf = ({ validTo }: X509Certificate): number => Date.parse(validTo);

/** The time at which this part of a certificate's life is over. */
export function timeAt(certificate: X509Certificate, part: number): number {
  const start = Math.min(Date.parse(certificate.validFrom) + SKEW_MS, endOf(certificate));
  return start + (endOf(certificate) - start) * part;
}

/** By then, it should long have been replaced. */
export const overdueOf = (certificate: X509Certificate): number => timeAt(certificate, 0.9);

const isIssuedBy = (certificate: X509Certificate, issuer: X509Certificate): boolean =>
  certificate.checkIssued(issuer) && certificate.verify(issuer.publicKey);

export const isRoot = (certificate: X509Certificate): boolean =>
  certificate.issuer === certificate.subject && certificate.verify(certificate.publicKey);

/** The way from a certificate up to one of `roots`, both included. Undefined if there is none. */
export function pathOf(
  start: X509Certificate,
  roots: readonly X509Certificate[],
  between: readonly X509Certificate[],
): X509Certificate[] | undefined {
  // Of a CA that was renewed with the same key, the later certificate counts.
  const issuers = [...roots, ...between.filter((one) => one.ca && !isRoot(one))].toSorted(
    (a, b) => endOf(b) - endOf(a),
  );
  const path = [start];
  for (let last = start; !roots.some(({ raw }) => raw.equals(last.raw)); path.push(last)) {
    const issuer = issuers.find((candidate) => !path.includes(candidate) && isIssuedBy(last, candidate));
    if (!issuer) return undefined;
    last = issuer;
  }
  return path;
}

export function covers(certificate: X509Certificate, name: string): boolean {
  if (isIP(name)) return certificate.checkIP(name) !== undefined;
  return certificate.checkHost(name.replace('*', 'any'), { subject: 'never' }) !== undefined;
}

export async function generateKey(type: 'ec' | 'rsa' = 'ec'): Promise<string> {
  const generate = promisify(generateKeyPair);
  const { privateKey } = await (type === 'ec'
    ? generate('ec', { namedCurve: 'P-256' })
    : generate('rsa', { modulusLength: 2048 }));
  return privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
}

function signingKeyOf(pem: string): Promise<webcrypto.CryptoKey> {
  const key = createPrivateKey(pem);
  const algorithm = key.asymmetricKeyType === 'rsa' ? RSA : CURVES[key.asymmetricKeyDetails?.namedCurve ?? ''];
  if (!algorithm) throw new Error('its key is neither RSA nor on the curve P-256, P-384 or P-521');
  return webcrypto.subtle.importKey('pkcs8', key.export({ type: 'pkcs8', format: 'der' }), algorithm, false, ['sign']);
}

export interface Order {
  readonly subject: string;
  /** DNS names and IP addresses. Without any, the certificate is a CA's. */
  readonly names?: readonly string[];
  readonly notAfter: number;
  /** A new one by default. */
  readonly key?: string;
  readonly now?: number;
}

/** Without a signer, the certificate signs itself. */
export async function issue(signer: KeyPair | undefined, order: Order): Promise<KeyPair> {
  const { subject, names, notAfter, key = await generateKey(), now = Date.now() } = order;
  const x509 = await library();
  const publicKey = new x509.PublicKey(createPublicKey(key).export({ type: 'spki', format: 'der' }));
  const parent = signer && new x509.X509Certificate(new X509Certificate(signer.cert).raw);
  const parentId = parent?.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const name = new x509.Name([{ O: ['Keelson'] }, { CN: [subject.slice(0, 64)] }]);
  const { digitalSignature, keyEncipherment, keyCertSign, cRLSign } = x509.KeyUsageFlags;
  const isRsa = createPublicKey(key).asymmetricKeyType === 'rsa';
  const uses = names
    ? [
        new x509.KeyUsagesExtension(digitalSignature | (isRsa ? keyEncipherment : 0), true),
        new x509.ExtendedKeyUsageExtension(Object.values(USAGE)),
        new x509.SubjectAlternativeNameExtension(names.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }))),
      ]
    : [new x509.KeyUsagesExtension(keyCertSign | cRLSign, true)];
  const signingKey = await signingKeyOf(signer?.key ?? key);
  const certificate = await x509.X509CertificateGenerator.create({
    subject: name,
    issuer: parent?.subjectName ?? name,
    notBefore: new Date(now - SKEW_MS),
    notAfter: new Date(notAfter),
    publicKey,
    signingKey,
    signingAlgorithm: { hash: 'SHA-256', ...signingKey.algorithm },
    extensions: [
      new x509.BasicConstraintsExtension(!names, undefined, true),
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
      ...(parentId ? [new x509.AuthorityKeyIdentifierExtension(parentId)] : []),
      ...uses,
    ],
  });
  return { cert: `${certificate.toString('pem')}\n`, key };
}

/** Its name ends in something new, as some clients find a CA by name alone and old and new are trusted side by side. */
export function createAuthority(name: string, seconds: number, now = Date.now()): Promise<KeyPair> {
  const subject = `${name.slice(0, 48)} CA ${webcrypto.randomUUID().slice(0, 8)}`;
  return issue(undefined, { subject, notAfter: now + seconds * 1000, now });
}
