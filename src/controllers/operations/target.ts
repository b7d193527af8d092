// What a request's `componentName` stands for: an entry of the Cluster's spec, and the Components made from it.
// No other file of this controller knows where in a Cluster such an entry is kept.
import type { ClusterStatus, ComponentSpec } from '../../api/cluster.ts';
import type { InstanceTemplate } from '../../api/component-spec.ts';
import type { Component } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import type { Edit } from '../../api/operations.ts';
import { type Checked, choices, invalid, valid } from '../../api/problems.ts';
import { instancesOf } from '../component/instances.ts';
import { entriesOf, topologyOf } from '../cluster/topology.ts';
import { unitNameOf } from '../cluster/units.ts';
import type { Scene } from './operation.ts';

/** Settings for Components, and where in the Cluster they are. */
export interface SpecEntry {
  readonly name: string;
  /** An entry that the topology only implies is written out by the first edit. */
  readonly path: readonly string[];
  readonly spec: Omit<ComponentSpec, 'name'>;
}

/** A component, or a sharding with its template. */
export interface Target extends SpecEntry {
  readonly components: readonly Component[];
  /** A sharding's shard templates. Each field of one replaces the target's whole, for the shards that follow it. */
  readonly variants: readonly SpecEntry[];
  /** A sharding's number of shards. */
  readonly shards?: { readonly path: readonly string[]; readonly count?: number };
  /** What the Cluster's status says of it. */
  readonly summary?: NonNullable<ClusterStatus['shardings']>[string];
}

type Source = Pick<Scene, 'cluster' | 'components' | 'catalogue'>;

export function allTargets({ cluster, components, catalogue }: Source): Target[] {
  const topology = topologyOf(cluster, catalogue, components);
  const entries = topology.ok ? entriesOf(cluster, topology.value) : topology;
  // The Components of an invalid Cluster still run, and may need a switchover.
  const specs = entries.ok ? entries.value.components.map(({ spec }) => spec) : (cluster.spec.componentSpecs ?? []);
  const made = Map.groupBy(components, unitNameOf);
  const single = specs.map((spec): Target => ({
    name: spec.name,
    path: ['spec', 'componentSpecs', spec.name],
    spec,
    components: made.get(spec.name) ?? [],
    variants: [],
    summary: cluster.status?.components?.[spec.name],
  }));
  const sharded = (cluster.spec.shardings ?? []).map(({ name, template, shards, shardTemplates = [] }): Target => {
    const path = ['spec', 'shardings', name];
    return {
      name,
      path: [...path, 'template'],
      spec: template,
      components: made.get(name) ?? [],
      variants: shardTemplates.map((spec) => ({ name: spec.name, path: [...path, 'shardTemplates', spec.name], spec })),
      shards: { path: [...path, 'shards'], count: shards },
      summary: cluster.status?.shardings?.[name],
    };
  });
  return [...single, ...sharded];
}

/** What the Cluster now asks of one of the target's Components, which may not have heard of it yet. */
export function specOf({ spec, variants }: Target, { metadata }: Component): Target['spec'] {
  return { ...spec, ...variants.find(({ name }) => name === metadata.labels?.[LABEL.shardTemplate])?.spec };
}

export function podNamesOf(target: Target, component: Component): string[] {
  const instances = instancesOf(component.metadata.name, specOf(target, component));
  return instances.ok ? instances.value.map(({ name }) => name) : [];
}

/** Whether every member follows an instance template that `hides` the target's own value. */
export function isHiddenFromAll(target: Target, hides: (template: InstanceTemplate) => unknown): boolean {
  const templates = target.components.flatMap((component) => {
    const spec = specOf(target, component);
    const instances = instancesOf(component.metadata.name, spec);
    return (instances.ok ? instances.value : []).map(({ template }) =>
      spec.instances?.find(({ name }) => name === template),
    );
  });
  return templates.length > 0 && templates.every((template) => template && hides(template));
}

export function findTarget(
  source: Source,
  { componentName, componentObjectName }: { componentName?: string; componentObjectName?: string },
): Checked<Target> {
  const targets = allTargets(source);
  if (componentObjectName && componentName) return invalid('componentObjectName: give it or componentName, not both');
  if (componentObjectName) {
    const isNamed = ({ metadata }: Component) => metadata.name === componentObjectName;
    const holder = targets.find(({ components }) => components.some(isNamed));
    if (holder) return valid({ ...holder, components: holder.components.filter(isNamed) });
    const names = source.components.map(({ metadata }) => metadata.name);
    return invalid(`componentObjectName: there is no Component "${componentObjectName}"; ${choices(names)}`);
  }
  const target = targets.find(({ name }) => name === componentName);
  if (target) return valid(target);
  const problem = componentName ? `there is no component "${componentName}"` : 'is required';
  return invalid(`componentName: ${problem}; ${choices(targets.map(({ name }) => name))}`);
}

/** The targets that the edits concern, each with only the Components that they reach. */
export function targetsOf(source: Source, edits: readonly Edit[]): Target[] {
  return allTargets(source).flatMap((target) => {
    const own = edits.filter((edit) => edit.target === target.name);
    const isReached = ({ metadata }: Component) => own.some(({ name }) => !name || name === metadata.name);
    return own.length > 0 ? [{ ...target, components: target.components.filter(isReached) }] : [];
  });
}
