// The list of engines. A new one is a folder and a line here.
import type { ComponentDefinition } from '../api/kinds.ts';
import { LABEL } from '../api/labels.ts';
import type { Engine } from './engine.ts';
import { hbaseEngines } from './hbase/hbase.ts';
import { mongodbEngines } from './mongodb/mongodb.ts';
import { clusterEngine } from './redis/cluster/cluster.ts';
import { FLAVOURS } from './redis/flavours.ts';
import { replicatedEngines } from './redis/redis.ts';
import { stackableZookeeper } from './zookeeper/stackable.ts';
import { scripted } from './scripted/scripted.ts';
import { zookeeper } from './zookeeper/zookeeper.ts';

export const ENGINES: readonly Engine[] = [
  zookeeper,
  stackableZookeeper,
  ...replicatedEngines,
  ...FLAVOURS.map(clusterEngine),
  ...mongodbEngines,
  ...hbaseEngines,
];

/** Those that have an archivist, by the names that users know. */
export const BACKED_UP = 'ZooKeeper, Valkey, Redis, FalkorDB and MongoDB';

/** Undefined for a definition that names a driver which this build lacks. */
export function engineOf(definition: ComponentDefinition): Engine | undefined {
  const name = definition.metadata.labels?.[LABEL.engine];
  return name === undefined ? scripted : ENGINES.find((engine) => engine.name === name);
}
