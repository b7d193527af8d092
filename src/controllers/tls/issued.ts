// The certificate that Keelson issues to a component: the one that it has, for as long as that is right.
import { X509Certificate } from 'node:crypto';
import type { Authority } from './authority.ts';
import type { Leaf } from './holding.ts';
import type { Names } from './names.ts';
import type { Offer } from './succession.ts';
import { covers, endOf, generateKey, issue, overdueOf, pemOf, timeAt } from './x509.ts';

const RENEWED_AT = 2 / 3;

export interface Request extends Names {
  readonly subject: string;
  readonly seconds: number;
  readonly keyType: 'ec' | 'rsa';
}

export const renewalOf = ({ cert }: Leaf): number => timeAt(new X509Certificate(cert), RENEWED_AT);

/** `latest` is the last one that the component was given. */
export async function issuedOffer(
  { signer, roots }: Authority,
  { subject, names, vital, seconds, keyType }: Request,
  latest: Leaf | undefined,
  now: number,
): Promise<Offer> {
  const offer = (leaf: Leaf): Offer => ({ leaf, roots: roots.map(String) });
  const notAfter = Math.min(now + seconds * 1000, ...signer.path.map(endOf));
  const present = latest && new X509Certificate(latest.cert);
  const stands =
    present !== undefined &&
    present.verify(signer.certificate.publicKey) &&
    latest?.root === String(signer.path.at(-1)) &&
    // A shorter lifetime applies at once. Near the end of a CA, a renewal would gain nothing.
    latest.notAfter <= notAfter &&
    (now < renewalOf(latest) || latest.notAfter === notAfter);
  if (stands && names.every((name) => covers(present, name))) return offer(latest);

  // An added name changes nothing else, so that a member which has not loaded it is still renewed in time.
  const terms = stands
    ? { key: latest.key, notAfter: latest.notAfter, now: timeAt(present, 0) }
    : { key: await generateKey(keyType), notAfter, now };
  const { cert, key } = await issue(signer, { subject, names, ...terms });
  const certificate = new X509Certificate(cert);
  return offer({
    cert: pemOf([certificate, ...signer.path.slice(0, -1)]),
    key,
    root: String(signer.path.at(-1)),
    fingerprint: certificate.fingerprint256,
    edition: stands && vital.every((name) => covers(present, name)) ? latest.edition : certificate.fingerprint256,
    notAfter: endOf(certificate),
    overdueAt: overdueOf(certificate),
  });
}
