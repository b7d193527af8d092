// Writes an object for its owner, and never over anyone else's.
import { keyOf, type Kind, type KubeObject } from '../../api/kind.ts';
import { isOwnedBy, type Store } from '../store.ts';

export async function ensureOwned<T extends KubeObject>(
  store: Store,
  owner: KubeObject,
  kind: Kind<T>,
  wanted: T,
  notes?: Record<string, string>,
): Promise<void> {
  if (store.isCurrent(kind, wanted)) return;
  const existing = store.get(kind, wanted.metadata) ?? (await store.client.get(kind, wanted.metadata));
  if (existing && !isOwnedBy(existing, owner)) {
    const advice = existing.metadata.deletionTimestamp ? 'waiting for it to go' : 'remove it, or choose another name';
    throw new Error(`${kind.kind} ${keyOf(wanted.metadata)} already exists and is not this ${owner.kind}'s; ${advice}`);
  }
  await store.ensure(kind, wanted, notes);
}
