// The other components of a Cluster, as a driver sees them.
import { Component } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import type { Peer } from '../../engines/engine.ts';
import type { Context } from '../controller.ts';
import { scopeOf, type Store } from '../store.ts';

export const isShard = ({ metadata }: Component): boolean => metadata.labels?.[LABEL.sharding] !== undefined;

export function unshardedOf(store: Store, namespace: string | undefined, cluster: string | undefined): Component[] {
  return store
    .cache(Component)
    .byIndex('cluster', scopeOf(namespace, cluster))
    .filter((component) => !isShard(component));
}

/** Shards are left out, on both sides: there can be thousands, and each would be told of every other. */
export function siblingsOf({ store }: Context, component: Component): Component[] {
  if (isShard(component)) return [];
  const { name, namespace, labels } = component.metadata;
  return unshardedOf(store, namespace, labels?.[LABEL.cluster]).filter((other) => other.metadata.name !== name);
}

export function peersOf(context: Context, component: Component): Peer[] {
  return asPeers(context, siblingsOf(context, component));
}

export function asPeers(context: Context, components: readonly Component[]): Peer[] {
  return components
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map(({ metadata, spec }) => ({
      name: metadata.name,
      engine: context.catalogue().offers.get(spec.compDef)?.definition.metadata.labels?.[LABEL.engine],
      heard: context.monitors.get(metadata)?.heard,
    }));
}
