// The definitions on offer, built-in and installed, and how a reference picks among them.
import { RE2JS } from 're2js';
import semver from 'semver';
import type {
  ClusterDefinition,
  ComponentDefinition,
  ComponentVersion,
  ParametersDefinition,
  ShardingDefinition,
} from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { type Checked, choices, invalid, valid } from '../../api/problems.ts';
import { builtInName } from '../../engines/built-in.ts';
import type { Definition } from '../../engines/engine.ts';
import { ENGINES } from '../../engines/engines.ts';
import { lastAcceptedOf, problemsOf } from './check.ts';

export interface Release {
  /** Empty for a definition that names no version. */
  readonly serviceVersion: string;
  readonly images: Readonly<Record<string, string>>;
}

/** A usable ComponentDefinition, with all that refers to it. */
export interface Offer {
  readonly definition: ComponentDefinition;
  /** Highest first. */
  readonly releases: readonly Release[];
  readonly parameters: readonly ParametersDefinition[];
}

export interface Catalogue {
  /** By name, in order of preference: installed before built-in, then the name that sorts last. */
  readonly offers: ReadonlyMap<string, Offer>;
  readonly clusterDefinitions: ReadonlyMap<string, ClusterDefinition>;
  readonly shardingDefinitions: ReadonlyMap<string, ShardingDefinition>;
  /** One that was available before is also among the above, as it was then, for the clusters that run on it. */
  readonly unavailable: readonly Definition[];
}

export const isBuiltIn = (definition: Definition): boolean => definition.metadata.labels?.[LABEL.engine] !== undefined;

/** Built-in definitions are taken from this build, so editing their published copies changes nothing. */
export function catalogueOf(stored: readonly Definition[]): Catalogue {
  const installed = stored
    .filter((definition) => !isBuiltIn(definition))
    .toSorted((a, b) => (a.metadata.name < b.metadata.name ? 1 : -1));
  const usable = [
    ...installed.flatMap((definition) =>
      problemsOf(definition).length === 0 ? definition : (lastAcceptedOf(definition) ?? []),
    ),
    ...ENGINES.flatMap((engine) => engine.definitions),
  ];
  const all = <T extends Definition>(kind: string) =>
    usable.filter((definition): definition is T => definition.kind === kind);
  const named = <T extends Definition>(kind: string) => {
    const firsts = new Map<string, T>();
    for (const definition of all<T>(kind)) firsts.getOrInsert(definition.metadata.name, definition);
    return firsts;
  };
  const offerOf = (definition: ComponentDefinition): Offer => ({
    definition,
    releases: releasesOf(definition, all<ComponentVersion>('ComponentVersion')),
    parameters: all<ParametersDefinition>('ParametersDefinition').filter(({ spec }) =>
      appliesTo(definition, spec.componentDef),
    ),
  });
  return {
    offers: new Map(
      [...named<ComponentDefinition>('ComponentDefinition')].map(([name, definition]) => [name, offerOf(definition)]),
    ),
    clusterDefinitions: named<ClusterDefinition>('ClusterDefinition'),
    shardingDefinitions: named<ShardingDefinition>('ShardingDefinition'),
    unavailable: installed.filter((definition) => problemsOf(definition).length > 0),
  };
}

export function isUnavailable({ unavailable }: Catalogue, kind: string, name: string): boolean {
  return unavailable.some((definition) => definition.kind === kind && definition.metadata.name === name);
}

/** A plain name stands for the built-in definition, unless an installed one has it, usable or not. */
export function clusterDefinitionOf(catalogue: Catalogue, name: string): ClusterDefinition | undefined {
  const isTaken = isUnavailable(catalogue, 'ClusterDefinition', name);
  return (
    catalogue.clusterDefinitions.get(name) ??
    (isTaken ? undefined : catalogue.clusterDefinitions.get(builtInName(name)))
  );
}

/** Every reference is tried on every definition, and compiling it is most of the cost. */
const patterns = new Map<string, RE2JS | undefined>();
const MOST_PATTERNS = 2000;

function patternOf(reference: string): RE2JS | undefined {
  try {
    return /[\\.+*?()|[\]{}^$]/.test(reference) ? RE2JS.compile(reference) : undefined;
  } catch {
    return undefined;
  }
}

/** A reference is a prefix or, if it has a metacharacter, a regular expression. RE2 takes linear time on any of them. */
export function matches(name: string, reference: string): boolean {
  if (name.startsWith(reference)) return true;
  if (patterns.size > MOST_PATTERNS) patterns.clear();
  return patterns.getOrInsertComputed(reference, patternOf)?.matcher(name).find() ?? false;
}

/** An addon's patterns are meant for its own definitions, whose images and files differ from a built-in one's. */
function appliesTo(definition: ComponentDefinition, reference: string): boolean {
  return isBuiltIn(definition) ? definition.metadata.name === reference : matches(definition.metadata.name, reference);
}

function releasesOf(definition: ComponentDefinition, versions: readonly ComponentVersion[]): Release[] {
  const releases = versions.flatMap(({ spec }) => {
    const rules = spec.compatibilityRules.filter(({ compDefs }) =>
      compDefs.some((reference) => appliesTo(definition, reference)),
    );
    return spec.releases.filter(({ name }) => rules.some((rule) => rule.releases.includes(name)));
  });
  const own = definition.spec.serviceVersion;
  if (releases.length === 0) return [{ serviceVersion: own ?? '', images: {} }];
  const fallback = own && semver.valid(own) ? [{ serviceVersion: own, images: {} }] : [];
  // Several ComponentVersions may each give some of one version's images. The first to name a container wins.
  return [...Map.groupBy([...releases, ...fallback], ({ serviceVersion }) => serviceVersion)]
    .map(([serviceVersion, parts]): Release => ({
      serviceVersion,
      images: Object.fromEntries(parts.toReversed().flatMap(({ images }) => Object.entries<string>(images))),
    }))
    .toSorted(highestFirst);
}

const rankOf = ({ serviceVersion }: Release): string => semver.valid(serviceVersion) ?? '0.0.0';
const highestFirst = (a: Release, b: Release): number => semver.rcompare(rankOf(a), rankOf(b));

/** A chart's pattern may catch more of its definitions than it has images for. */
function lacksImages({ definition: { spec } }: Offer, { images }: Release): boolean {
  return spec.runtime.containers.some(({ name, image }) => !image && !images[name]);
}

export function releaseOf(
  offers: readonly Offer[],
  serviceVersion: string | undefined,
): Checked<{ offer: Offer; release: Release }> {
  const all = offers.flatMap((offer) => offer.releases.map((release) => ({ offer, release })));
  const ranked = all.toSorted(
    (a, b) =>
      Number(isBuiltIn(a.offer.definition)) - Number(isBuiltIn(b.offer.definition)) ||
      Number(lacksImages(a.offer, a.release)) - Number(lacksImages(b.offer, b.release)) ||
      highestFirst(a.release, b.release),
  );
  const found = ranked.find(({ release }) => !serviceVersion || release.serviceVersion === serviceVersion);
  if (found) return valid(found);
  const offered = new Set(
    ranked
      .map(({ release }) => release.serviceVersion)
      .filter(Boolean)
      .toReversed(),
  );
  return invalid(`serviceVersion: "${serviceVersion}" is not offered; ${choices([...offered])}`);
}

/** Why no usable definition of this kind answers to `reference`. */
export function whyMissing(
  catalogue: Catalogue,
  kind: 'ComponentDefinition' | 'ClusterDefinition' | 'ShardingDefinition',
  reference: string,
): string {
  const broken = catalogue.unavailable.find(
    (definition) => definition.kind === kind && matches(definition.metadata.name, reference),
  );
  if (broken) return `${kind} ${broken.metadata.name} is unavailable: ${problemsOf(broken)[0]}`;
  const { offers, clusterDefinitions, shardingDefinitions } = catalogue;
  const names = {
    ComponentDefinition: offers,
    ClusterDefinition: clusterDefinitions,
    ShardingDefinition: shardingDefinitions,
  }[kind].keys();
  return `no ${kind} matches "${reference}"; ${choices([...names].toSorted())}`;
}
