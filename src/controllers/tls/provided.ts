// Checks a certificate that a user provides, so that no server is given one that it could not work with. Pure.
import { createPrivateKey } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import type { Secret } from '../../api/core.ts';
import { keyOf } from '../../api/kind.ts';
import { messageOf } from '../../api/problems.ts';
import { type Issuer, TLS_KEY } from '../../api/tls.ts';
import { timestamp } from '../conditions.ts';
import { IssuerProblem, textOf } from './secrets.ts';
import type { Offer } from './succession.ts';
import { covers, endOf, isRoot, overdueOf, parseAll, pathOf, pemOf, USAGE } from './x509.ts';

type Keys = Omit<NonNullable<Issuer['secretRef']>, 'name'>;

export interface Needs {
  /** Whether members also show it as clients. */
  readonly mutual: boolean;
  /** The names that they will look for in it. */
  readonly hosts: readonly string[];
}

export function providedOffer(secret: Secret, keys: Keys, { mutual, hosts }: Needs, now: number): Offer {
  const problem = (text: string) => new IssuerProblem(`Secret ${keyOf(secret.metadata)}: ${text}`);
  function read<T>(field: 'ca' | 'cert' | 'key', what: string, parse: (text: string) => T | undefined): T {
    const name = keys[field] || TLS_KEY[field];
    if (!secret.data?.[name]) throw problem(`it has no key "${name}"`);
    try {
      const value = parse(textOf(secret, name));
      if (value) return value;
    } catch {
      // OpenSSL's own words are error codes.
    }
    throw problem(`"${name}" does not hold ${what}`);
  }
  const authorities = read('ca', 'from 1 to 200 certificates in PEM', atLeastOne);
  const [certificate, ...chain] = read('cert', 'a certificate in PEM', atLeastOne);
  const privateKey = read('key', 'a private key in PEM, without a passphrase', createPrivateKey);

  if (!certificate.checkPrivateKey(privateKey)) throw problem('the private key does not belong to the certificate');
  const roots = authorities.filter(isRoot);
  const path = pathOf(certificate, roots, [...chain, ...authorities]);
  if (!path) throw problem('the certificate does not descend from a self-signed root in the CA; add the whole chain');
  for (const one of path) {
    const name = one === certificate ? 'the certificate' : `the CA ${one.subject.replaceAll('\n', ', ')}`;
    if (endOf(one) <= now) throw problem(`${name} expired at ${timestamp(endOf(one))}`);
    const start = Date.parse(one.validFrom);
    if (start > now) throw problem(`${name} is not valid before ${timestamp(start)}`);
  }
  // Node gives the extended usages under this name. Without any, a certificate is good for all.
  const usages = certificate.keyUsage as string[] | undefined;
  for (const usage of mutual ? (['serverAuth', 'clientAuth'] as const) : (['serverAuth'] as const)) {
    if (usages && !usages.includes(USAGE[usage])) throw problem(`the certificate lacks the extended usage ${usage}`);
  }
  const unnamed = hosts.find((host) => !covers(certificate, host));
  if (unnamed) throw problem(`the certificate does not name ${unnamed}, so the other members would turn that one away`);

  const cert = pemOf([certificate, ...path.slice(1, -1)]);
  const key = privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  try {
    createSecureContext({ cert, key });
  } catch (error) {
    throw problem(`TLS cannot use it: ${messageOf(error)}`);
  }
  const { fingerprint256: fingerprint } = certificate;
  const notAfter = Math.min(...path.map(endOf));
  const overdueAt = Math.min(overdueOf(certificate), notAfter);
  return {
    leaf: { cert, key, root: String(path.at(-1)), fingerprint, edition: fingerprint, notAfter, overdueAt },
    roots: roots.map(String),
  };
}

function atLeastOne(pem: string) {
  const [first, ...rest] = parseAll(pem);
  return first && ([first, ...rest] as const);
}
