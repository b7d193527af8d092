// Makes the CA of a SecretClass, and lets it sign for a namespace.
import { keyOf } from '../../api/kind.ts';
import { ANNOTATION } from '../../api/labels.ts';
import type { Store } from '../store.ts';
import { ensureAuthority } from '../tls/authority.ts';
import { listedIn, patchSecret, readSecret } from '../tls/secrets.ts';
import type { Authority } from './security.ts';

/** A SecretClass has no namespace, so whoever made it has offered its CA to all. The grant covers signing, and never the key. */
export async function prepareAuthority(store: Store, authority: Authority, namespace = 'default'): Promise<void> {
  const { field, secret: ref, lifetime } = authority;
  const secret = await (lifetime ? ensureAuthority(store, ref, { lifetime }) : readSecret(store, ref));
  if (!secret) throw new Error(`${field}: its CA, Secret ${keyOf(ref)}, does not exist; make it, or set autoGenerate`);
  const granted = listedIn(secret, ANNOTATION.signsFor);
  if ([ref.namespace, ...granted].includes(namespace) || granted.includes('*')) return;
  await patchSecret(store, secret, { annotations: { [ANNOTATION.signsFor]: [...granted, namespace].join() } });
}
