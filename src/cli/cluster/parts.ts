// The one place that knows which Components a name means. A part is what a Cluster's spec names and an OpsRequest
// addresses: a component, which is one Component, or a sharding, which is one for each shard.
import type { ComponentSpec } from '../../api/cluster.ts';
import type { MemberStatus } from '../../api/component.ts';
import type { KubeObject } from '../../api/kind.ts';
import type { Cluster, Component } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { choices } from '../../api/problems.ts';

export interface Part {
  readonly name: string;
  /** Absent for a component that only the topology names, or that is on its way out. */
  readonly spec?: Omit<ComponentSpec, 'name'>;
  /** How many shards the spec asks for. Absent unless it is a sharding. */
  readonly shards?: number;
  readonly components: readonly Component[];
}

export interface Instance {
  readonly part: Part;
  readonly component: Component;
  readonly member: MemberStatus;
}

/** The component that a Component, or anything that it has made, belongs to. */
export const shortNameOf = ({ metadata }: KubeObject): string => metadata.labels?.[LABEL.component] ?? '';

export const isShard = ({ metadata }: Component): boolean => metadata.labels?.[LABEL.sharding] !== undefined;

/** In the order of the spec. */
export function partsOf(cluster: Cluster, components: readonly Component[]): Part[] {
  const { componentSpecs = [], shardings = [] } = cluster.spec;
  const specs = new Map<string, Pick<Part, 'spec' | 'shards'>>([
    ...componentSpecs.map((spec) => [spec.name, { spec }] as const),
    ...shardings.map(({ name, template, shards = 0 }) => [name, { spec: template, shards }] as const),
  ]);
  const made = Map.groupBy(
    components,
    (component) => component.metadata.labels?.[LABEL.sharding] ?? shortNameOf(component),
  );
  return [...new Set([...specs.keys(), ...made.keys()])].map((name) => ({
    name,
    ...specs.get(name),
    components: made.get(name) ?? [],
  }));
}

/** The name of a single shard means that shard alone. */
export function partNamed(parts: readonly Part[], name: string): Part {
  const whole = parts.find((part) => part.name === name);
  if (whole) return whole;
  for (const part of parts) {
    const shard = part.components.find((component) => shortNameOf(component) === name);
    if (shard) return { name, spec: part.spec, components: [shard] };
  }
  throw new Error(`there is no component "${name}"; ${choices(parts.map((part) => part.name))}`);
}

export function namedOrAll(parts: readonly Part[], names: readonly string[] | undefined): readonly Part[] {
  return names?.map((name) => partNamed(parts, name)) ?? parts;
}

/** For a change that is rarely meant for every component, the names may be left out only where there is no choice. */
export function namedOrOnly(parts: readonly Part[], names: readonly string[] | undefined): readonly Part[] {
  if (names || parts.length === 1) return namedOrAll(parts, names);
  throw new Error(`say which component with --components; ${choices(parts.map(({ name }) => name))}`);
}

export function instancesOf(parts: readonly Part[]): Instance[] {
  return parts.flatMap((part) =>
    part.components.flatMap((component) =>
      (component.status?.members ?? []).map((member) => ({ part, component, member })),
    ),
  );
}

export function instanceNamed(parts: readonly Part[], name: string): Instance {
  const instances = instancesOf(parts);
  const found = instances.find(({ member }) => member.name === name);
  if (found) return found;
  throw new Error(`there is no instance "${name}"; ${choices(instances.map(({ member }) => member.name))}`);
}
