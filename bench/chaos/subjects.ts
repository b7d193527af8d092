// The Clusters that can be harmed, by their names in `--engines`.
import { mongodb } from '../engines/mongodb.ts';
import { valkey } from '../engines/valkey.ts';
import { zookeeper } from '../engines/zookeeper.ts';
import type { Subject } from './subject.ts';
import { hbase } from './subjects/hbase.ts';
import { mongodbShards } from './subjects/mongodb-shards.ts';
import { redisShards, valkeyShards } from './subjects/redis-shards.ts';
import { replicated } from './subjects/replicated.ts';

export const SUBJECTS = {
  zookeeper: replicated(zookeeper),
  // A replica counts until it has been silent for over 4 whole seconds, and the primary looks once a second. That is
  // 6 s, and its timer can be late.
  valkey: { ...replicated(valkey), lossBoundMs: 6500 },
  mongodb: replicated(mongodb),
  'valkey-shards': valkeyShards,
  'redis-shards': redisShards,
  'mongodb-shards': mongodbShards,
  hbase,
} satisfies Record<string, Subject>;
