// A component's ComponentParameter. It is the user's to edit, so Keelson only ever creates it.
import { ComponentParameter } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { byName, type KubeObject } from '../../api/kind.ts';
import { scopeOf, type Store } from '../store.ts';
import { keptObject } from './metadata.ts';
import type { Resolved } from './resolve.ts';

/** The index by which a shard finds the overrides of the others. */
export function shardingOf({ metadata: { namespace, labels = {} } }: KubeObject): string[] {
  return labels[LABEL.sharding] ? [scopeOf(namespace, labels[LABEL.cluster], labels[LABEL.sharding])] : [];
}

/** Kept volumes keep it, as they may depend on its values. */
export function overridesOf(
  resolved: Resolved,
  { initial, desired }: Partial<ComponentParameter['spec']> = {},
): ComponentParameter {
  return {
    ...keptObject(ComponentParameter, resolved, resolved.name),
    spec: { clusterName: resolved.cluster, componentName: resolved.shortName, initial, desired },
  };
}

/** A new shard starts with the values of the first shard that runs its own, so that scaling out undoes no change. */
export async function ensureOverrides(store: Store, resolved: Resolved): Promise<void> {
  if (resolved.parameterFiles.length === 0 || store.get(ComponentParameter, resolved.component.metadata)) return;
  const [model] = shardingOf(resolved.component)
    .flatMap((scope) => store.cache(ComponentParameter).byIndex('sharding', scope))
    .filter(({ spec, status }) => (spec.initial || spec.desired) && status?.phase === 'Finished')
    .toSorted(byName);
  await store.create(ComponentParameter, overridesOf(resolved, model?.spec));
}
