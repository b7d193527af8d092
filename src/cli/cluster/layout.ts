// Which engines `cluster create` offers, and which components each is made of, as the catalogue has it. Pure.
import type { Cluster, ComponentDefinition } from '../../api/kinds.ts';
import { ANNOTATION } from '../../api/labels.ts';
import { choices } from '../../api/problems.ts';
import { topologyOf } from '../../controllers/cluster/topology.ts';
import { type Catalogue, clusterDefinitionOf, matches, type Offer } from '../../controllers/definitions/catalogue.ts';
import { plainName } from '../../engines/built-in.ts';

export interface Slot {
  readonly name: string;
  /** The ComponentDefinitions that can fill it. */
  readonly offers: readonly Offer[];
  readonly isSharding?: boolean;
  readonly minShards?: number;
}

export interface Layout {
  /** Absent for an engine that is a single ComponentDefinition. */
  readonly clusterDef?: string;
  readonly topology?: string;
  /** The first holds the data. */
  readonly slots: readonly Slot[];
}

/** A ClusterDefinition's name, or the protocol of a ComponentDefinition that is named for it or that nothing else is built on. */
export function engineNames({ clusterDefinitions, shardingDefinitions, offers }: Catalogue): string[] {
  const topologies = [...clusterDefinitions.values()].flatMap(({ spec }) => spec.topologies ?? []);
  const references = [
    ...topologies.flatMap(({ components = [] }) => components),
    ...[...shardingDefinitions.values()].map(({ spec }) => spec.template),
  ];
  const alone = [...offers]
    .filter(([, { definition }]) => !definition.metadata.annotations?.[ANNOTATION.translatedFrom])
    .filter(
      ([name, { definition }]) =>
        plainName(name) === definition.spec.serviceKind || !references.some(({ compDef }) => matches(name, compDef)),
    )
    .map(([, { definition }]) => aliasOf(definition));
  return [...new Set([...[...clusterDefinitions.keys()].map(plainName), ...alone])].toSorted();
}

function aliasOf({ metadata: { name }, spec: { serviceKind = name } }: ComponentDefinition): string {
  return name.startsWith(serviceKind.toLowerCase()) ? serviceKind.toLowerCase() : name;
}

const matching = <T>(byName: ReadonlyMap<string, T>, reference: string): T[] =>
  [...byName].flatMap(([name, value]) => (matches(name, reference) ? [value] : []));

export function layoutOf(catalogue: Catalogue, engine: string, topology: string | undefined): Layout {
  if (clusterDefinitionOf(catalogue, engine)) return topologyLayout(catalogue, engine, topology);
  const offered = engineNames(catalogue);
  if (!catalogue.offers.has(engine) && !offered.includes(engine))
    throw new Error(`there is no engine "${engine}"; ${choices(offered)}`);
  if (topology) throw new Error(`${engine} has only one topology; leave out --topology and --mode`);
  // A definition's name may end in a version, for which a component's name has neither the room nor the dots.
  const [name = engine] = /^[a-z0-9]+/.exec(engine) ?? [];
  return { slots: [{ name, offers: matching(catalogue.offers, engine) }] };
}

function topologyLayout(catalogue: Catalogue, clusterDef: string, topology: string | undefined): Layout {
  const found = topologyOf({ spec: { clusterDef, topology } } as Cluster, catalogue);
  if (!found.ok) throw new Error(found.problems.join('\n').replace(/^spec\.topology: /, ''));
  const { name, components = [], shardings = [] } = found.value ?? {};
  const sharded = shardings.map(({ name, shardingDef }): Slot => {
    const spec = matching(catalogue.shardingDefinitions, shardingDef)[0]?.spec;
    const offers = spec ? matching(catalogue.offers, spec.template.compDef) : [];
    return { name, offers, isSharding: true, minShards: spec?.shardsLimit?.minShards };
  });
  const single = components
    .map(({ name, compDef }): Slot => ({ name, offers: matching(catalogue.offers, compDef) }))
    .toSorted((a, b) => Number(b.name === plainName(clusterDef)) - Number(a.name === plainName(clusterDef)));
  return { clusterDef, topology: name, slots: [...sharded, ...single] };
}
