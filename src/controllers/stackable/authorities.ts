// Makes the CA of a SecretClass, and lets it sign for a namespace.
import { listedIn } from '../../api/consent.ts';
import { keyOf } from '../../api/kind.ts';
import { ANNOTATION } from '../../api/labels.ts';
import { isEmpty } from '../digest.ts';
import type { Store } from '../store.ts';
import { authorityIn, ensureAuthority, renewed } from '../tls/authority.ts';
import { patchSecret, readSecret } from '../tls/secrets.ts';
import type { Authority } from './security.ts';

/** A SecretClass has no namespace, so whoever made it has offered its CA to all. The grant covers signing, and never the key. */
export async function prepareAuthority(store: Store, authority: Authority, namespace = 'default'): Promise<void> {
  const { field, secret: ref, lifetime, admitsClients } = authority;
  const found = await (lifetime ? ensureAuthority(store, ref, { lifetime }) : readSecret(store, ref));
  if (!found) throw new Error(`${field}: its CA, Secret ${keyOf(ref)}, does not exist; make it, or set autoGenerate`);
  const granted = listedIn(found, ANNOTATION.signsFor);
  const isGranted = [ref.namespace, ...granted].includes(namespace) || granted.includes('*');
  const annotations = {
    ...(!isGranted && { [ANNOTATION.signsFor]: [...granted, namespace].join() }),
    // One that the secret operator made is Keelson's to renew from now on. That operator renews sooner, while it runs.
    ...(lifetime &&
      !found.metadata.annotations?.[ANNOTATION.authorityLifetime] && { [ANNOTATION.authorityLifetime]: lifetime }),
  };
  const secret = isEmpty(annotations) ? found : await patchSecret(store, found, { annotations });
  if (!admitsClients) return;

  const now = Date.now();
  if (authorityIn(await renewed(store, secret, now), now).signer.path.length > 1)
    throw new Error(
      `${field}: its CA is an intermediate, and servers would admit all that its root has signed; use a root`,
    );
}
