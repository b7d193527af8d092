// Which shards a sharding has. One that exists keeps its name and its template. A new one takes up kept volumes if
// there are any, and otherwise the lowest free id.
import type { ShardingSpec } from '../../api/cluster.ts';
import type { Claim } from '../../api/core.ts';
import type { Component } from '../../api/kinds.ts';
import { ANNOTATION, LABEL } from '../../api/labels.ts';
import { type Checked, invalid, valid } from '../../api/problems.ts';

export interface ShardName {
  /** The component's name within the Cluster: `<sharding>-<id>`. */
  readonly shortName: string;
  readonly template?: string;
  readonly leaving: boolean;
}

/** Ids count up, so those that sort last are the newest. */
const idOf = (index: number): string => index.toString(36).padStart(3, '0');

export function shardNamesOf(
  cluster: string,
  spec: ShardingSpec,
  existing: readonly Component[],
  claims: readonly Claim[],
): Checked<ShardName[]> {
  const { name, shards: total = 0, shardTemplates = [], offline = [] } = spec;
  const templated = shardTemplates.reduce((sum, { shards = 0 }) => sum + shards, 0);
  if (templated > total)
    return invalid(`shardTemplates: the templates ask for ${templated} shards, but the sharding has ${total}`);
  const stranger = offline.findIndex((full) => !full.startsWith(`${cluster}-${name}-`));
  if (stranger >= 0)
    return invalid(
      `offline[${stranger}]: "${offline[stranger]}" is not the full name of a shard, such as ${cluster}-${name}-000`,
    );

  const shortNameOf = ({ metadata }: Component) => metadata.name.slice(cluster.length + 1);
  const claimed = new Map<string, string>(
    shardTemplates.flatMap(({ name: template, shardIDs = [] }) =>
      shardIDs.map((id) => [`${name}-${id}`, template] as const),
    ),
  );
  // One that was deleted by hand still holds its part of the data, and is made again.
  const present = existing
    .filter(({ metadata }) => !(metadata.deletionTimestamp && metadata.annotations?.[ANNOTATION.retired]))
    .map((component) => ({
      shortName: shortNameOf(component),
      template: claimed.get(shortNameOf(component)) ?? component.metadata.labels?.[LABEL.shardTemplate],
    }))
    .toSorted((a, b) => (a.shortName < b.shortName ? -1 : 1));
  const isOffline = new Set(offline.map((full) => full.slice(cluster.length + 1)));
  const taken = new Set([...existing.map(shortNameOf), ...isOffline]);

  const kept = claims
    .filter(({ metadata }) => !metadata.deletionTimestamp && metadata.labels?.[LABEL.sharding] === name)
    .map(({ metadata: { labels = {} } }) => [labels[LABEL.component] ?? '', labels[LABEL.shardTemplate]] as const);
  const preferred = [
    ...claimed,
    ...kept
      .filter(([shortName]) => !taken.has(shortName) && !claimed.has(shortName))
      .toSorted(([a], [b]) => (a < b ? -1 : 1)),
  ];

  let counter = 0;
  const freshName = (template: string | undefined): string => {
    const own = preferred.find(([shortName, owner]) => owner === template && !taken.has(shortName))?.[0];
    while (taken.has(`${name}-${idOf(counter)}`) || claimed.has(`${name}-${idOf(counter)}`)) counter++;
    const shortName = own ?? `${name}-${idOf(counter)}`;
    taken.add(shortName);
    return shortName;
  };

  const staying = new Map<string, string | undefined>();
  for (const { name: template, shards: count = 0 } of [
    { name: undefined, shards: total - templated },
    ...shardTemplates,
  ]) {
    const running = present
      .filter((shard) => shard.template === template && !isOffline.has(shard.shortName))
      .slice(0, count);
    for (let index = 0; index < count; index++) staying.set(running[index]?.shortName ?? freshName(template), template);
  }
  return valid(
    [
      ...[...staying].map(([shortName, template]) => ({ shortName, template, leaving: false })),
      ...present.filter(({ shortName }) => !staying.has(shortName)).map((shard) => ({ ...shard, leaving: true })),
    ].toSorted((a, b) => (a.shortName < b.shortName ? -1 : 1)),
  );
}
