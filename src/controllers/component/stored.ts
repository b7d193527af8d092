// Looks up, in the caches, what the API server holds for a component.
import { Claim, ConfigMap, Pod, Secret, Service } from '../../api/core.ts';
import type { Kind, KubeObject } from '../../api/kind.ts';
import { Cluster, type Component, ComponentParameter } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { isOwnedBy, scopeOf, type Store } from '../store.ts';
import { readRecord, recordName } from './record.ts';
import type { Stored } from './situation.ts';

/** The objects that carry the component's labels, kept ones from an earlier Component of this name included. */
export function labelledFor<T extends KubeObject>(
  store: Store,
  kind: Kind<T>,
  { metadata: { namespace, labels } }: Component,
): T[] {
  return store.within(kind, scopeOf(namespace, labels?.[LABEL.cluster], labels?.[LABEL.component] ?? '?'));
}

export function ownedFor<T extends KubeObject>(store: Store, kind: Kind<T>, component: Component): T[] {
  return labelledFor(store, kind, component).filter((object) => isOwnedBy(object, component));
}

export function storedFor(store: Store, component: Component): Stored {
  const { name, namespace, labels } = component.metadata;
  return {
    record: readRecord(store.get(ConfigMap, { namespace, name: recordName(name) })),
    overrides: store.get(ComponentParameter, component.metadata),
    isClusterRunning:
      store.get(Cluster, { namespace, name: labels?.[LABEL.cluster] ?? '' })?.status?.phase === 'Running',
    pods: ownedFor(store, Pod, component),
    claims: labelledFor(store, Claim, component),
    secrets: labelledFor(store, Secret, component),
    services: ownedFor(store, Service, component),
  };
}
