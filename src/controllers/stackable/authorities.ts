// Makes the CA of a SecretClass, and lets it sign for a namespace.
import { Secret } from '../../api/core.ts';
import { keyOf } from '../../api/kind.ts';
import { ANNOTATION } from '../../api/labels.ts';
import type { Store } from '../store.ts';
import { ensureAuthority } from '../tls/authority.ts';
import type { Authority } from './security.ts';

/** A SecretClass has no namespace, so whoever made it has offered its CA to all. The grant covers signing, and never the key. */
export async function prepareAuthority(store: Store, authority: Authority, namespace = 'default'): Promise<void> {
  const { field, secret: ref, lifetime } = authority;
  const secret = await (lifetime ? ensureAuthority(store, ref, { lifetime }) : store.client.get(Secret, ref));
  if (!secret) throw new Error(`${field}: its CA, Secret ${keyOf(ref)}, does not exist; make it, or set autoGenerate`);
  const { annotations = {}, resourceVersion } = secret.metadata;
  const granted = annotations[ANNOTATION.signsFor]?.split(',').map((entry) => entry.trim()) ?? [];
  if ([ref.namespace, ...granted].includes(namespace) || granted.includes('*')) return;
  const metadata = { resourceVersion, annotations: { [ANNOTATION.signsFor]: [...granted, namespace].join() } };
  await store.client.patch(Secret, ref, { metadata });
}
