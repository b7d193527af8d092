// The replicated engines of each flavour, and the topologies in which a Cluster can have them.
import { ClusterDefinition } from '../../api/kinds.ts';
import { builtIn, builtInName } from '../built-in.ts';
import type { Engine } from '../engine.ts';
import { type Flavour, FLAVOURS, majorsOf, valkey } from './flavours.ts';
import { replication } from './replication/replication.ts';
import { sentinel } from './sentinel/sentinel.ts';

export const replicatedEngines: readonly Engine[] = FLAVOURS.flatMap((flavour) => {
  const data = replication(flavour);
  return [{ ...data, definitions: [topologiesOf(flavour), ...data.definitions] }, sentinel(flavour)];
});

/** No component waits for another: the drivers introduce them to each other, whichever starts first. */
function topologiesOf(flavour: Flavour): ClusterDefinition {
  const { name } = flavour;
  const slot = (component: string, major: number | string = '\\d+') => ({
    name: component,
    compDef: builtInName(`^${component}-${major}`),
  });
  const replicated = (major?: number) => [slot(name, major), slot(flavour.sentinel, major)];
  const byMajor = flavour === valkey ? majorsOf(flavour) : [];
  return builtIn(name, ClusterDefinition, name, {
    topologies: [
      { name: 'standalone', default: true, components: [slot(name)] },
      { name: 'replication', components: replicated() },
      ...byMajor.map((major) => ({ name: `replication-${major}`, components: replicated(major) })),
      { name: 'cluster', shardings: [{ name: 'shard', shardingDef: builtInName(`${name}-cluster`) }] },
    ],
  });
}
