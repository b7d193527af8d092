// Turns one component's entry in a Cluster into its Component, with the definition and version chosen. Pure.
import type { ComponentSpec } from '../../api/cluster.ts';
import type { Claim, Secret } from '../../api/core.ts';
import { type Cluster, Component } from '../../api/kinds.ts';
import { ANNOTATION, componentLabels, FINALIZER } from '../../api/labels.ts';
import { type Checked, invalid } from '../../api/problems.ts';
import { plainName } from '../../engines/built-in.ts';
import { restoreAnnotationsOf } from '../backup/cluster-terms.ts';
import { resolveComponent, type Resolved } from '../component/resolve.ts';
import { type Catalogue, isUnavailable, matches, releaseOf, whyMissing } from '../definitions/catalogue.ts';
import { ownedBy } from '../store.ts';
import { changeProblems } from './changes.ts';
import { definitionNameOf } from './topology.ts';

/** What exists already of the Cluster. */
export interface Existing {
  readonly components: readonly Component[];
  readonly claims: readonly Claim[];
  /** Those that the shards of a sharding share, and those of the components that are not shards. */
  readonly secrets?: readonly Secret[];
}

export interface Setting {
  readonly cluster: Cluster;
  readonly catalogue: Catalogue;
  readonly existing: Existing;
  readonly topology?: string;
}

/** `reference` picks the ComponentDefinition, and `before` is the Component as it runs now. */
export function resolveEntry(
  setting: Setting,
  spec: ComponentSpec,
  reference: string,
  before?: Component,
): Checked<Resolved> {
  const { catalogue, existing } = setting;
  const chosen = chooseRelease(catalogue, reference, spec.serviceVersion, before?.spec);
  if (!chosen.ok) return chosen;

  const { offer, release } = chosen.value;
  const source = offer.definition.metadata.annotations?.[ANNOTATION.translatedFrom];
  if (source && source !== setting.cluster.metadata.annotations?.[ANNOTATION.translatedFrom])
    return invalid(`componentDef: ${offer.definition.metadata.name} runs only under a ${source}; write one of those`);
  const resolved = resolveComponent(
    componentOf(setting, spec, offer.definition.metadata.name, release.serviceVersion),
    catalogue,
  );
  const problems = resolved.ok ? changeProblems(resolved.value, before, catalogue, existing.claims) : [];
  return problems.length > 0 ? invalid(...problems) : resolved;
}

/** A running component keeps its definition and version until its own spec asks for others, whatever is installed or removed. */
function chooseRelease(
  catalogue: Catalogue,
  reference: string,
  version: string | undefined,
  running?: Component['spec'],
): ReturnType<typeof releaseOf> {
  const exact = catalogue.offers.get(reference);
  if (
    running &&
    matches(running.compDef, reference) &&
    (!exact || [running.compDef, plainName(running.compDef)].includes(reference))
  ) {
    const present = catalogue.offers.get(running.compDef);
    if (!present) {
      const why = whyMissing(catalogue, 'ComponentDefinition', running.compDef);
      return invalid(
        `componentDef: the component runs on ${running.compDef}, but ${why}. Restore it, or name another in full`,
      );
    }
    const kept = releaseOf([present], version || running.serviceVersion);
    if (kept.ok || !version || version === running.serviceVersion) return kept;
  }
  const offers = exact
    ? [exact]
    : [...catalogue.offers.values()].filter(({ definition }) => matches(definition.metadata.name, reference));
  // Passing over an unavailable one would quietly give a new Cluster another version, or another engine.
  const found = offers.length > 0 ? releaseOf(offers, version) : undefined;
  const name = found?.ok ? found.value.offer.definition.metadata.name : reference;
  if (found && !isUnavailable(catalogue, 'ComponentDefinition', name)) return found;
  return invalid(`componentDef: ${whyMissing(catalogue, 'ComponentDefinition', name)}`);
}

/** The annotation names components and shardings. */
function isOnHostNetwork({ metadata, spec }: Cluster, component: string): boolean {
  const unit = spec.shardings?.find(({ name }) => component.startsWith(`${name}-`))?.name ?? component;
  return metadata.annotations?.[ANNOTATION.hostNetwork]?.split(',').some((name) => name.trim() === unit) ?? false;
}

function componentOf(
  { cluster, catalogue, existing, topology }: Setting,
  { name, componentDef: _, ...spec }: ComponentSpec,
  compDef: string,
  serviceVersion: string,
): Component {
  const { terminationPolicy, runtimeClassName, schedulingPolicy } = cluster.spec;
  const clusterDefinition = definitionNameOf(cluster, catalogue, existing.components);
  const restoring = restoreAnnotationsOf(cluster);
  return {
    apiVersion: Component.apiVersion,
    kind: Component.kind,
    metadata: {
      name: `${cluster.metadata.name}-${name}`,
      namespace: cluster.metadata.namespace,
      labels: componentLabels(cluster.metadata.name, name),
      annotations:
        topology && clusterDefinition
          ? { [ANNOTATION.topology]: topology, [ANNOTATION.clusterDefinition]: clusterDefinition, ...restoring }
          : restoring,
      finalizers: [FINALIZER],
      // A foreground deletion takes an owner's dependents first, whatever finalizer the owner has.
      ownerReferences: terminationPolicy === 'DoNotTerminate' ? undefined : ownedBy(cluster),
    },
    spec: {
      schedulingPolicy,
      ...spec,
      ...(isOnHostNetwork(cluster, name) && { network: { ...spec.network, hostNetwork: true } }),
      compDef,
      serviceVersion: serviceVersion || undefined,
      terminationPolicy,
      runtimeClassName,
    },
  };
}
