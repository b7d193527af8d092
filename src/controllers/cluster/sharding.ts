// Turns a sharding's entry in a Cluster into its shards' Components. Pure.
import { scriptedActionsOf } from '../../api/actions.ts';
import type { ShardingSpec } from '../../api/cluster.ts';
import type { AccountSpec } from '../../api/component-spec.ts';
import type { Component, ShardingDefinition } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { type Checked, invalid, valid } from '../../api/problems.ts';
import { isBuiltInName } from '../../engines/built-in.ts';
import { accountsOf, slugOf } from '../component/accounts.ts';
import { mergeByName, resolveComponent, type Resolved } from '../component/resolve.ts';
import { isBuiltIn, isUnavailable, matches, whyMissing } from '../definitions/catalogue.ts';
import { resolveEntry, type Setting } from './entry.ts';
import { fitProblems } from './fit.ts';
import { withLentAccounts } from './lent-accounts.ts';
import { type ShardName, shardNamesOf } from './shard-names.ts';

export interface ResolvedSharding {
  readonly name: string;
  readonly definition: ShardingDefinition;
  /** One shard, checked in full. The others of its template differ from it in name only. */
  readonly sample: Resolved;
  /** In the order of their names. One that is leaving follows the spec until it is gone. */
  readonly shards: readonly { readonly component: Component; readonly leaving: boolean }[];
  /** Resolves any one of them in full. */
  readonly resolveShard: (shard: Component) => Resolved | undefined;
  /** The accounts whose one password Keelson generates, with the name of the Secret for it. */
  readonly sharedAccounts: readonly { readonly account: AccountSpec; readonly secret: string }[];
}

export function resolveSharding(
  setting: Setting,
  spec: ShardingSpec,
  reference: string,
  components: readonly Resolved[],
): Checked<ResolvedSharding> {
  const { cluster, catalogue, existing } = setting;
  const present = existing.components.filter(({ metadata }) => metadata.labels?.[LABEL.sharding] === spec.name);
  const definition = shardingDefinitionOf(setting, spec, reference, present[0]);
  if (!definition || (present.length === 0 && isUnavailable(catalogue, definition.kind, definition.metadata.name)))
    return invalid(
      `shardingDef: ${whyMissing(catalogue, 'ShardingDefinition', definition?.metadata.name ?? reference)}`,
    );
  const { minShards = 1, maxShards = Infinity } = definition.spec.shardsLimit ?? {};
  const { shards = 0 } = spec;
  if (shards < Math.max(minShards, 1) || shards > maxShards) {
    return invalid(
      `shards: ${shards} is too ${shards > maxShards ? `many; ${definition.metadata.name} allows ${maxShards}` : `few; ${definition.metadata.name} needs ${Math.max(minShards, 1)}`}`,
    );
  }
  const names = shardNamesOf(cluster.metadata.name, spec, present, existing.claims);
  if (!names.ok) return names;

  const samples = new Map<string | undefined, Resolved>();
  const running = new Map(present.map((component) => [component.metadata.labels?.[LABEL.component], component]));
  // A template's sample is a shard that runs, if one does, so that new shards get the version of the old and not the reverse.
  for (const shard of names.value.toSorted(
    (a, b) => Number(running.has(b.shortName)) - Number(running.has(a.shortName)),
  )) {
    if (samples.has(shard.template)) continue;
    const index = spec.shardTemplates?.findIndex(({ name }) => name === shard.template) ?? -1;
    const {
      shards: _shards,
      shardIDs: _ids,
      compDef: _compDef,
      shardingDef: _shardingDef,
      ...overrides
    } = spec.shardTemplates?.[index] ?? {};
    const entry = { ...spec.template, ...overrides, name: shard.shortName, offlineInstances: undefined };
    const before = running.get(shard.shortName) ?? present[0];
    const alone = resolveEntry(setting, entry, spec.template.componentDef || definition.spec.template.compDef, before);
    const resolved = alone.ok ? withLentAccounts(alone.value, components, existing) : alone;
    const problems = resolved.ok ? fitProblems(resolved.value, components, present) : resolved.problems;
    if (!resolved.ok || problems.length > 0)
      return invalid(...problems.map((problem) => `${index < 0 ? 'template' : `shardTemplates[${index}]`}.${problem}`));
    samples.set(shard.template, resolved.value);
  }
  const [sample] = samples.values();
  if (!sample) return invalid('shards: list at least one');
  const actions = scriptedActionsOf(definition.spec);
  if (actions && !sample.engine.fitOut)
    return invalid(
      `shardingDef: ${definition.metadata.name} has actions, which the built-in ${sample.spec.compDef} does not run`,
    );

  const sharedAccounts = accountsOf(sample)
    .filter(({ name, secretRef }) => !secretRef && isShared(sample, definition, name))
    .map((account) => ({
      account,
      secret: `${cluster.metadata.name}-${spec.name}-${slugOf(account.name)}`,
    }));
  const copies = sharedAccounts.map(({ account, secret }) => ({
    name: account.name,
    secretRef: { name: secret },
    secretRefRevision: existing.secrets?.find(({ metadata }) => metadata.name === secret)?.metadata.resourceVersion,
  }));
  const systemAccounts = mergeByName<AccountSpec>(sample.spec.systemAccounts, copies);
  return valid({
    name: spec.name,
    definition,
    sample,
    sharedAccounts,
    resolveShard(shard) {
      const resolved = resolveComponent(shard, catalogue);
      return resolved.ok ? resolved.value : undefined;
    },
    shards: names.value.map((shard) => ({
      leaving: shard.leaving,
      component: shardOf(samples.get(shard.template) ?? sample, spec, shard, {
        systemAccounts,
        shardingActions: actions,
      }),
    })),
  });
}

/** Without a ShardingDefinition, the template names its own ComponentDefinition and everything else is the default. */
export function shardingDefinitionOf(
  { catalogue }: Pick<Setting, 'catalogue'>,
  { template }: ShardingSpec,
  reference: string,
  running: Component | undefined,
): ShardingDefinition | undefined {
  if (!reference)
    return {
      apiVersion: '',
      kind: '',
      metadata: { name: 'a sharding' },
      spec: { template: { compDef: template.componentDef ?? '' } },
    };
  const matching = [...catalogue.shardingDefinitions.values()].filter(({ metadata }) =>
    matches(metadata.name, reference),
  );
  // Installing a chart does not hand running shards to its definition.
  const kept = matching.filter(
    (definition) => running && isBuiltIn(definition) === isBuiltInName(running.spec.compDef),
  );
  const candidates = kept.length > 0 ? kept : matching;
  return candidates.find(({ metadata }) => metadata.name === reference) ?? candidates[0];
}

/** A client of shards that hold one body of data is sent from one to another, so all their accounts must agree. */
function isShared({ engine }: Resolved, { spec }: ShardingDefinition, account: string): boolean {
  return (
    engine.shard !== undefined || (spec.systemAccounts?.some(({ name, shared }) => shared && name === account) ?? false)
  );
}

function shardOf(
  { component, cluster }: Resolved,
  sharding: ShardingSpec,
  { shortName, template }: ShardName,
  shared: Pick<Component['spec'], 'systemAccounts' | 'shardingActions'>,
): Component {
  const name = `${cluster}-${shortName}`;
  const labels = {
    ...component.metadata.labels,
    [LABEL.component]: shortName,
    [LABEL.sharding]: sharding.name,
    ...(template && { [LABEL.shardTemplate]: template }),
  };
  const offline = sharding.template.offlineInstances?.filter((pod) => pod.startsWith(`${name}-`));
  return {
    ...component,
    metadata: { ...component.metadata, name, labels },
    spec: { ...component.spec, ...shared, offlineInstances: offline?.length ? offline : undefined },
  };
}
