// A Cluster's components and shardings, each with what is wanted of it beside what exists.
import { Component } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import type { Store } from '../store.ts';
import type { ResolvedCluster } from './resolve.ts';
import type { ResolvedSharding } from './sharding.ts';

/** One Component. */
export interface Part {
  /** Absent for one that is no longer in the spec. */
  readonly wanted?: Component;
  readonly component?: Component;
  /** Whether the Component has the spec that the Cluster now asks for. */
  readonly isCurrent: boolean;
  /** Whether it is a shard that has to be emptied and removed. */
  readonly leaving?: boolean;
}

/** A component, or a sharding with all its shards. Orders and the status speak of these. */
export interface Unit {
  readonly name: string;
  readonly isSharding: boolean;
  readonly sharding?: ResolvedSharding;
  readonly parts: readonly Part[];
}

export const unitNameOf = ({ metadata: { labels = {} } }: Component): string =>
  labels[LABEL.sharding] ?? labels[LABEL.component] ?? '';

export const hasCaughtUp = (component?: Component): boolean =>
  component !== undefined && component.status?.observedGeneration === component.metadata.generation;

export function isSettled({ component, isCurrent }: Part): boolean {
  return (
    isCurrent &&
    hasCaughtUp(component) &&
    (component?.status?.phase === 'Running' || component?.status?.phase === 'Stopped')
  );
}

/** For when there is no valid spec to compare with. */
export function unitsOfExisting(components: readonly Component[]): Unit[] {
  const units = new Map<string, Unit & { parts: Part[] }>();
  for (const component of components) {
    const name = unitNameOf(component);
    const unit = units.get(name) ?? {
      name,
      isSharding: component.metadata.labels?.[LABEL.sharding] !== undefined,
      parts: [],
    };
    unit.parts.push({ component, isCurrent: false });
    units.set(name, unit);
  }
  return [...units.values()];
}

export function unitsOf(
  store: Store,
  { components, shardings }: ResolvedCluster,
  existing: readonly Component[],
): Unit[] {
  const unclaimed = new Map(existing.map((component) => [component.metadata.name, component]));
  const partOf = (wanted: Component, leaving?: boolean): Part => {
    const component = unclaimed.get(wanted.metadata.name);
    unclaimed.delete(wanted.metadata.name);
    return { wanted, component, leaving, isCurrent: store.isCurrent(Component, wanted) };
  };
  const wanted: Unit[] = [
    ...components.map(({ shortName, component }) => ({
      name: shortName,
      isSharding: false,
      parts: [partOf(component)],
    })),
    ...shardings.map((sharding) => ({
      name: sharding.name,
      isSharding: true,
      sharding,
      parts: sharding.shards.map(({ component, leaving }) => partOf(component, leaving)),
    })),
  ];
  const going = unitsOfExisting([...unclaimed.values()]);
  return [
    ...wanted.map((unit) => ({
      ...unit,
      parts: [...unit.parts, ...(going.find(({ name }) => name === unit.name)?.parts ?? [])],
    })),
    ...going.filter((unit) => !wanted.some(({ name }) => name === unit.name)),
  ];
}
