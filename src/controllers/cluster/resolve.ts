// Turns a Cluster into the Components and Services that it stands for, or into problems that name their fields. Pure.
import { type ClusterService, clusterSchema, type ComponentSpec } from '../../api/cluster.ts';
import { type Claim, Service } from '../../api/core.ts';
import type { Topology } from '../../api/definitions.ts';
import { type Cluster, Component } from '../../api/kinds.ts';
import { clusterLabels, componentLabels, FINALIZER, LABEL } from '../../api/labels.ts';
import { check, type Checked, choices, invalid, valid } from '../../api/problems.ts';
import { resolveComponent, type Resolved } from '../component/resolve.ts';
import { servicesOf } from '../component/services.ts';
import { type Catalogue, matches, releaseOf, whyMissing } from '../definitions/catalogue.ts';
import { ownedBy } from '../store.ts';
import { changeProblems } from './changes.ts';
import { type Entry, entriesOf, topologyOf } from './topology.ts';

/** What exists already of the Cluster. */
export interface Existing {
  readonly components: readonly Component[];
  readonly claims: readonly Claim[];
}

export interface ResolvedCluster {
  readonly cluster: Cluster;
  readonly topology?: Topology;
  readonly components: readonly Resolved[];
  readonly services: readonly Service[];
}

const REFUSED_ANNOTATIONS = [
  'kubeblocks.io/host-network',
  'apps.kubeblocks.io/pvc-name-prefix',
  'kubeblocks.io/restore-from-backup',
];

export function resolveCluster(
  cluster: Cluster,
  catalogue: Catalogue,
  existing: Existing = { components: [], claims: [] },
): Checked<ResolvedCluster> {
  const parsed = check(clusterSchema, { ...cluster, status: undefined });
  if (!parsed.ok) return parsed;
  const topology = topologyOf(cluster, catalogue);
  if (!topology.ok) return topology;
  const entries = entriesOf(cluster, topology.value);
  if (!entries.ok) return entries;

  const problems = REFUSED_ANNOTATIONS.filter((key) => cluster.metadata.annotations?.[key]).map(
    (key) => `metadata.annotations: ${key} is not supported; remove it`,
  );
  const components = entries.value.flatMap((entry) => {
    const resolved = resolveEntry(cluster, entry, catalogue, existing);
    if (!resolved.ok) problems.push(...resolved.problems.map((problem) => `${entry.field}.${problem}`));
    return resolved.ok ? [resolved.value] : [];
  });
  if (problems.length > 0) return invalid(...problems);

  const entriesOfServices = cluster.spec.services ?? [];
  const services = entriesOfServices.map((entry) => serviceOf(cluster, entry));
  const taken = components.flatMap(servicesOf).map(({ metadata }) => metadata.name);
  entriesOfServices.forEach((entry, index) => {
    const name = services[index]?.metadata.name ?? '';
    const problem = taken.includes(name)
      ? `serviceName: there is already a Service "${name}"`
      : serviceProblem(entry, components);
    if (problem) problems.push(`spec.services[${index}].${problem}`);
    taken.push(name);
  });
  return problems.length > 0
    ? invalid(...problems)
    : valid({ cluster, topology: topology.value, components, services });
}

function resolveEntry(
  cluster: Cluster,
  { spec, reference }: Entry,
  catalogue: Catalogue,
  existing: Existing,
): Checked<Resolved> {
  const before = existing.components.find(({ metadata }) => metadata.labels?.[LABEL.component] === spec.name);
  const offers = [...catalogue.offers.values()].filter(({ definition }) =>
    matches(definition.metadata.name, reference),
  );
  if (offers.length === 0) return invalid(`componentDef: ${whyMissing(catalogue, 'ComponentDefinition', reference)}`);

  // A running component keeps its definition and version until the spec asks for others: installing one upgrades nothing.
  const present = offers.filter(({ definition }) => definition.metadata.name === before?.spec.compDef);
  const kept = releaseOf(present, spec.serviceVersion || before?.spec.serviceVersion);
  const exact = offers.filter(({ definition }) => definition.metadata.name === reference);
  const chosen =
    kept.ok && exact.every((offer) => present.includes(offer))
      ? kept
      : releaseOf(exact.length > 0 ? exact : offers, spec.serviceVersion);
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

function serviceOf(
  cluster: Cluster,
  { serviceName, annotations, spec, componentSelector, roleSelector }: ClusterService,
): Service {
  const { name, namespace } = cluster.metadata;
  const selector = {
    ...spec?.selector,
    ...(componentSelector ? componentLabels(name, componentSelector) : clusterLabels(name)),
    ...(roleSelector && { [LABEL.role]: roleSelector }),
  };
  return {
    apiVersion: Service.apiVersion,
    kind: Service.kind,
    metadata: {
      name: serviceName ? `${name}-${serviceName}` : name,
      namespace,
      labels: clusterLabels(name),
      annotations,
      ownerReferences: ownedBy(cluster),
    },
    spec: { ...spec, selector },
  };
}

function serviceProblem(
  { componentSelector, roleSelector, spec }: ClusterService,
  components: readonly Resolved[],
): string | undefined {
  const selected = components.filter(({ shortName }) => !componentSelector || shortName === componentSelector);
  const roles = selected.flatMap(({ definition }) => definition.spec.roles ?? []).map(({ name }) => name);
  if (selected.length === 0)
    return `componentSelector: there is no component "${componentSelector}"; ${choices(components.map(({ shortName }) => shortName))}`;
  if (roleSelector && !roles.includes(roleSelector))
    return `roleSelector: there is no role "${roleSelector}"; ${choices(roles)}`;
  return spec?.ports?.length || spec?.clusterIP === 'None' || spec?.type === 'ExternalName'
    ? undefined
    : 'spec.ports: list at least one port';
}
