// What the components of a Cluster know of each other's certificates, and what its clients are told to trust.
import { ConfigMap, Secret, Service } from '../../api/core.ts';
import { keyOf, type Kind, type KubeObject } from '../../api/kind.ts';
import { Cluster, Component } from '../../api/kinds.ts';
import { clusterLabels, LABEL } from '../../api/labels.ts';
import { certificateSecretName, type Purpose, TLS_KEY, trustConfigMapName } from '../../api/tls.ts';
import type { Resolved } from '../component/resolve.ts';
import { same } from '../digest.ts';
import { isOwnedBy, ownedBy, scopeOf, type Store } from '../store.ts';
import { type Holding, holdingIn, rootsInUse } from './holding.ts';

const componentsOf = (store: Store, namespace?: string, cluster?: string): Component[] =>
  store.cache(Component).byIndex('cluster', scopeOf(namespace, cluster));

export function holdingsOf(
  store: Store,
  { namespace, cluster }: Resolved,
  purpose: Purpose,
  except?: string,
): Holding[] {
  return componentsOf(store, namespace, cluster)
    .filter(({ metadata }) => metadata.name !== except && !metadata.deletionTimestamp)
    .flatMap(
      ({ metadata }) =>
        holdingIn(store.get(Secret, { namespace, name: certificateSecretName(metadata.name, purpose) })) ?? [],
    );
}

/** Every component works out the same content, so it does not matter which of them writes it. */
export async function publishTrust(store: Store, resolved: Resolved): Promise<void> {
  const { namespace, cluster: name } = resolved;
  const cluster = store.get(Cluster, { namespace, name });
  if (!cluster) return;
  const ref = { namespace, name: trustConfigMapName(name) };
  const roots = new Set(holdingsOf(store, resolved, 'server').flatMap(({ trust }) => trust));
  if (roots.size === 0) {
    const existing = store.get(ConfigMap, ref);
    if (existing && isOwnedBy(existing, cluster)) await store.delete(ConfigMap, existing);
    return;
  }
  // A foreground deletion takes an owner's dependents first, whatever finalizer the owner has.
  const ownerReferences = cluster.metadata.deletionTimestamp ? undefined : ownedBy(cluster);
  await store.ensure(ConfigMap, {
    apiVersion: ConfigMap.apiVersion,
    kind: ConfigMap.kind,
    metadata: { ...ref, labels: clusterLabels(name), ownerReferences },
    data: { [TLS_KEY.ca]: [...roots].toSorted().join('') },
  });
}

/** What the Cluster's other components act on. It stands still under one root, so a renewal wakes no other shard. */
function newsIn(secret: Secret | undefined) {
  const held = holdingIn(secret);
  const roots = held && [...new Set(rootsInUse(held))];
  return held && held.trust.length > 1 ? { roots, accepted: held.accepted } : undefined;
}

/** Wakes a Cluster's components when its CA, its trust or one of its own Services changes. */
export function followTrust(store: Store, enqueue: (key: string) => void): void {
  function wake(object: KubeObject | undefined): void {
    const { namespace, labels } = object?.metadata ?? {};
    for (const { metadata, spec } of componentsOf(store, namespace, labels?.[LABEL.cluster])) {
      if (spec.tls || spec.peerIssuer) enqueue(keyOf(metadata));
    }
  }
  for (const kind of [Secret, ConfigMap, Service] as Kind[]) {
    store.cache(kind).onChange((current, previous) => {
      const object = current ?? previous;
      const isShared = !object?.metadata.labels?.[LABEL.component];
      if (isShared || (kind === Secret && !same(newsIn(current), newsIn(previous)))) wake(object);
    });
  }
}
