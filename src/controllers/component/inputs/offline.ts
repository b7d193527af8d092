// The surroundings that a Cluster would have, made of manifests and of what Keelson would create for them.
import { byName, keyOf, type KubeObject } from '../../../api/kind.ts';
import { Component } from '../../../api/kinds.ts';
import { ANNOTATION, LABEL } from '../../../api/labels.ts';
import type { ResolvedCluster } from '../../cluster/resolve.ts';
import type { Catalogue } from '../../definitions/catalogue.ts';
import { accountsOf, secretOf } from '../accounts.ts';
import type { Resolved } from '../resolve.ts';
import { servicesOf } from '../services.ts';
import { resolvedIn } from './addresses.ts';
import { supplied } from './delivery.ts';
import { allotmentOf } from './host-network.ts';
import { hasInputs, supplyOf } from './inputs.ts';
import type { Surroundings } from './surroundings.ts';

export function everyComponentOf({ components, shardings }: ResolvedCluster): Resolved[] {
  const shards = shardings.flatMap(({ shards: all, resolveShard }) =>
    all.flatMap(({ component }) => resolveShard(component) ?? []),
  );
  return [...components, ...shards];
}

/** A Cluster's components with their inputs, or with why those cannot be had. */
export function suppliedOffline(around: Surroundings, cluster: ResolvedCluster): Resolved[] {
  return everyComponentOf(cluster).map((bare) => {
    if (!hasInputs(bare)) return bare;
    const resolved = resolvedIn(around, around.get(Component, bare.component.metadata) ?? bare.component);
    return supplied(resolved, supplyOf(around, resolved));
  });
}

/** What Keelson would make before any pod. Ports on the host are numbered as if nothing else had any. */
function forecastOf(cluster: ResolvedCluster, taken: Set<number>): KubeObject[] {
  const made = everyComponentOf(cluster).flatMap((resolved) => {
    const { component } = resolved;
    const ports = allotmentOf(resolved, () => taken);
    for (const port of Object.values(ports ?? {})) taken.add(port);
    const annotations = { ...component.metadata.annotations, [ANNOTATION.hostPorts]: JSON.stringify(ports) };
    return [
      ports ? { ...component, metadata: { ...component.metadata, annotations } } : component,
      ...servicesOf(resolved),
      ...accountsOf(resolved).map((account) => secretOf(resolved, account, '')),
    ];
  });
  return [cluster.cluster, ...cluster.services, ...made];
}

export function surroundingsOf(
  clusters: readonly ResolvedCluster[],
  manifests: readonly KubeObject[],
  catalogue: Catalogue,
  clusterDomain: string,
): Surroundings {
  const taken = new Set<number>();
  const objects = [...manifests, ...clusters.flatMap((cluster) => forecastOf(cluster, taken))];
  const byKey = new Map(objects.map((object) => [`${object.kind}/${keyOf(object.metadata)}`, object]));
  const components = objects.filter((object): object is Component => object.kind === Component.kind).toSorted(byName);
  const known = new Map<string, unknown>();
  const get: Surroundings['get'] = ({ kind, type }, ref) => byKey.get(`${kind}/${keyOf(ref)}`) as typeof type;
  return {
    catalogue,
    clusterDomain,
    get,
    getOwn: get,
    componentsOf: ({ namespace, name }) =>
      components.filter(
        ({ metadata }) => metadata.namespace === namespace && metadata.labels?.[LABEL.cluster] === name,
      ),
    holdersOf: () => [],
    shared: <T>(key: string, compute: () => T) => known.getOrInsertComputed(key, compute) as T,
  };
}
