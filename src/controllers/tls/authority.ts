// A CA in a Secret: reads any, and makes and renews Keelson's own.
import { createPrivateKey, type X509Certificate } from 'node:crypto';
import { Secret } from '../../api/core.ts';
import { keyOf, type Metadata, type Ref } from '../../api/kind.ts';
import { ANNOTATION } from '../../api/labels.ts';
import { messageOf } from '../../api/problems.ts';
import { secondsOf } from '../../api/tls.ts';
import type { KeyPair } from '../../engines/tls.ts';
import { isApiError } from '../../kube/errors.ts';
import type { Store } from '../store.ts';
import { dataOf, forgetSecret, IssuerProblem, patchSecret, readSecret, textOf } from './secrets.ts';
import { createAuthority, endOf, isRoot, parseAll, pathOf, timeAt } from './x509.ts';

/** Parts of a CA's life. Between the two, clients have time to learn of its successor. */
const SUCCESSOR_MADE = 2 / 3;
const SUCCESSOR_SIGNS = 5 / 6;

export interface Signer extends KeyPair {
  readonly certificate: X509Certificate;
  /** From its own certificate up to its root. */
  readonly path: readonly X509Certificate[];
}

const unusable = ({ metadata }: Secret, why: string) =>
  new IssuerProblem(`Secret ${keyOf(metadata)} holds no CA to sign with: ${why}`);

/** Each `X.crt` that has an `X.key` and has not expired, the first to expire first. */
function signersIn(secret: Secret, now: number): Signer[] {
  try {
    return parseSigners(secret, now).toSorted((a, b) => endOf(a.certificate) - endOf(b.certificate));
  } catch (error) {
    throw unusable(secret, messageOf(error));
  }
}

function parseSigners(secret: Secret, now: number): Signer[] {
  const files = Object.keys(secret.data ?? {}).filter((name) => name.endsWith('.crt'));
  const all = files.flatMap((name) => parseAll(textOf(secret, name)));
  return files.flatMap((name): Signer[] => {
    const key = textOf(secret, name.replace(/crt$/, 'key'));
    const [certificate] = parseAll(textOf(secret, name));
    if (!key || !certificate || endOf(certificate) <= now) return [];
    if (!certificate.ca) throw new Error(`${name} is not the certificate of a CA`);
    if (!certificate.checkPrivateKey(createPrivateKey(key))) throw new Error(`the key is not the one of ${name}`);
    const path = pathOf(certificate, all.filter(isRoot), all);
    if (!path) throw new Error(`it lacks the root that ${name} descends from`);
    return [{ cert: certificate.toString(), key, certificate, path }];
  });
}

export interface Authority {
  readonly signer: Signer;
  readonly roots: readonly X509Certificate[];
}

export function authorityIn(secret: Secret, now: number): Authority {
  const signers = signersIn(secret, now);
  const signer = signers.find(({ certificate }) => now < timeAt(certificate, SUCCESSOR_SIGNS)) ?? signers.at(-1);
  if (!signer) throw unusable(secret, 'it has no ca.crt with a ca.key, or that has expired');
  return { signer, roots: signers.flatMap(({ path }) => path.slice(-1)) };
}

export interface AuthorityOptions extends Pick<Metadata, 'labels' | 'annotations' | 'ownerReferences'> {
  readonly lifetime?: string;
}

/** Makes the Secret unless it is there. From then on, whoever signs with it renews it. */
export async function ensureAuthority(store: Store, ref: Ref, options: AuthorityOptions = {}): Promise<Secret> {
  const existing = await readSecret(store, ref);
  if (existing) return existing;
  const { lifetime = '3650d', annotations, ...rest } = options;
  const { cert, key } = await createAuthority(ref.name, secondsOf(lifetime));
  const { apiVersion, kind } = Secret;
  const metadata = { ...ref, ...rest, annotations: { ...annotations, [ANNOTATION.authorityLifetime]: lifetime } };
  try {
    return await store.client.create(Secret, {
      apiVersion,
      kind,
      metadata,
      data: dataOf({ 'ca.crt': cert, 'ca.key': key }),
    });
  } catch (error) {
    // All components of a new Cluster get here at once, and one of them wins.
    const winner = isApiError(error, 409) && (await store.client.get(Secret, ref));
    if (!winner) throw error;
    return winner;
  } finally {
    forgetSecret(store, ref);
  }
}

/** What a generated CA's Secret should hold from now on, if that is something else. */
export async function successionOf(secret: Secret, now: number): Promise<Record<string, string> | undefined> {
  const seconds = secondsOf(secret.metadata.annotations?.[ANNOTATION.authorityLifetime] ?? '');
  const isYoung = ({ certificate }: Signer) => now < timeAt(certificate, SUCCESSOR_MADE);
  if (seconds === 0 || signersIn(secret, now).some(isYoung)) return undefined;
  const { cert, key } = await createAuthority(secret.metadata.name, seconds, now);
  const former = { 'former.crt': textOf(secret, 'ca.crt'), 'former.key': textOf(secret, 'ca.key') };
  return dataOf({ 'ca.crt': cert, 'ca.key': key, ...(former['former.crt'] && former) });
}

export async function renewed(store: Store, secret: Secret, now: number): Promise<Secret> {
  const data = await successionOf(secret, now);
  return data ? patchSecret(store, secret, { data }) : secret;
}
