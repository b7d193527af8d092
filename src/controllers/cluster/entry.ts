// Turns one component's entry in a Cluster into its Component, with the definition and version chosen. Pure.
import type { ComponentSpec } from '../../api/cluster.ts';
import type { Claim, Secret } from '../../api/core.ts';
import { type Cluster, Component } from '../../api/kinds.ts';
import { componentLabels, FINALIZER } from '../../api/labels.ts';
import { type Checked, invalid } from '../../api/problems.ts';
import { resolveComponent, type Resolved } from '../component/resolve.ts';
import { type Catalogue, matches, releaseOf, whyMissing } from '../definitions/catalogue.ts';
import { ownedBy } from '../store.ts';
import { changeProblems } from './changes.ts';

/** What exists already of the Cluster. */
export interface Existing {
  readonly components: readonly Component[];
  readonly claims: readonly Claim[];
  /** Those that the shards of a sharding share. */
  readonly secrets?: readonly Secret[];
}

export interface Setting {
  readonly cluster: Cluster;
  readonly catalogue: Catalogue;
  readonly existing: Existing;
}

/** `reference` picks the ComponentDefinition, and `before` is the Component as it runs now. */
export function resolveEntry(
  { cluster, catalogue, existing }: Setting,
  spec: ComponentSpec,
  reference: string,
  before?: Component,
): Checked<Resolved> {
  const offers = [...catalogue.offers.values()].filter(({ definition }) =>
    matches(definition.metadata.name, reference),
  );
  if (offers.length === 0) return invalid(`componentDef: ${whyMissing(catalogue, 'ComponentDefinition', reference)}`);

  // A running component keeps its definition and version until the spec asks for others: installing one upgrades nothing.
  const present = offers.filter(({ definition }) => definition.metadata.name === before?.spec.compDef);
  const kept = releaseOf(present, spec.serviceVersion || before?.spec.serviceVersion);
  const exact = offers.filter(({ definition }) => definition.metadata.name === reference);
  const keeps = kept.ok && exact.every((offer) => present.includes(offer));
  const chosen = keeps ? kept : releaseOf(exact.length > 0 ? exact : offers, spec.serviceVersion);
  if (!chosen.ok) return chosen;

  const { offer, release } = chosen.value;
  const resolved = resolveComponent(
    componentOf(cluster, spec, offer.definition.metadata.name, release.serviceVersion),
    catalogue,
  );
  const problems = resolved.ok && before ? changeProblems(resolved.value, before, catalogue, existing.claims) : [];
  return problems.length > 0 ? invalid(...problems) : resolved;
}

function componentOf(
  cluster: Cluster,
  { name, componentDef: _, ...spec }: ComponentSpec,
  compDef: string,
  serviceVersion: string,
): Component {
  const { terminationPolicy, runtimeClassName, schedulingPolicy } = cluster.spec;
  return {
    apiVersion: Component.apiVersion,
    kind: Component.kind,
    metadata: {
      name: `${cluster.metadata.name}-${name}`,
      namespace: cluster.metadata.namespace,
      labels: componentLabels(cluster.metadata.name, name),
      finalizers: [FINALIZER],
      // A foreground deletion takes an owner's dependents first, whatever finalizer the owner has.
      ownerReferences: terminationPolicy === 'DoNotTerminate' ? undefined : ownedBy(cluster),
    },
    spec: {
      schedulingPolicy,
      ...spec,
      compDef,
      serviceVersion: serviceVersion || undefined,
      terminationPolicy,
      runtimeClassName,
    },
  };
}
