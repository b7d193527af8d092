// The other components of a Cluster, as a driver sees them.
import { Component } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import type { Peer } from '../../engines/engine.ts';
import type { Context } from '../controller.ts';
import { scopeOf } from '../store.ts';

export const isShard = ({ metadata }: Component): boolean => metadata.labels?.[LABEL.sharding] !== undefined;

/** Shards are left out, on both sides: there can be thousands, and each would be told of every other. */
export function siblingsOf({ store }: Context, component: Component): Component[] {
  if (isShard(component)) return [];
  const { name, namespace, labels } = component.metadata;
  return store
    .cache(Component)
    .byIndex('cluster', scopeOf(namespace, labels?.[LABEL.cluster]))
    .filter((other) => other.metadata.name !== name && !isShard(other));
}

export function peersOf(context: Context, component: Component): Peer[] {
  return siblingsOf(context, component)
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map(({ metadata, spec }) => ({
      name: metadata.name,
      engine: context.catalogue().offers.get(spec.compDef)?.definition.metadata.labels?.[LABEL.engine],
      heard: context.monitors.get(metadata)?.heard,
    }));
}
