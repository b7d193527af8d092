// Reads the Secrets that an issuer names. Most are not in the caches, so they are asked for again every few seconds.
import { isSharedWith } from '../../api/consent.ts';
import { Secret } from '../../api/core.ts';
import { keyOf, type Ref } from '../../api/kind.ts';
import type { Store } from '../store.ts';

export const POLL_MS = 5000;

/** The issuer cannot be used as it is. The message is for the status. */
export class IssuerProblem extends Error {}

export const textOf = ({ data }: Secret, key: string): string => Buffer.from(data?.[key] ?? '', 'base64').toString();

export const dataOf = (texts: Readonly<Record<string, string>>): Record<string, string> =>
  Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, Buffer.from(text).toString('base64')]));

/** So that a thousand shards which name one Secret ask for it once. */
const recent = new WeakMap<Store, Map<string, Promise<Secret | undefined>>>();

export function readSecret(store: Store, ref: Ref): Promise<Secret | undefined> {
  const cached = store.get(Secret, ref);
  if (cached) return Promise.resolve(cached);
  const answers = recent.getOrInsert(store, new Map());
  return answers.getOrInsertComputed(keyOf(ref), (key) => {
    setTimeout(() => answers.delete(key), POLL_MS / 2).unref();
    return store.client.get(Secret, ref);
  });
}

/** For a Secret that has just been written, of which the last answer is no longer true. */
export function forgetSecret(store: Store, ref: Ref): void {
  recent.get(store)?.delete(keyOf(ref));
}

/** Fails if the Secret has changed since it was read. */
export function patchSecret(
  store: Store,
  { metadata }: Secret,
  { data, annotations }: Partial<Record<'data' | 'annotations', Record<string, string>>>,
): Promise<Secret> {
  const patch = { metadata: { resourceVersion: metadata.resourceVersion, annotations }, data };
  return store.client.patch(Secret, metadata, patch).finally(() => forgetSecret(store, metadata));
}

/** `consent` is the annotation in which a Secret of another namespace must list `home`. */
export async function referredSecret(
  store: Store,
  home: string,
  { name, namespace: given }: Ref,
  consent: string,
): Promise<Secret> {
  const namespace = given || home;
  const secret = await readSecret(store, { namespace, name });
  // One message for both cases, so that it does not reveal which Secrets another namespace has.
  if (namespace !== home && !isSharedWith(secret, home, consent))
    throw new IssuerProblem(`Secret ${namespace}/${name} must exist and list "${home}" in its annotation ${consent}`);
  if (!secret) throw new IssuerProblem(`Secret ${namespace}/${name} does not exist`);
  return secret;
}
