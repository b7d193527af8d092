// For each kind of engine: data that is easy to get wrong, and a survey of all of it by the engine's own client.
// The backups in test/fixtures hold this data, so `seed` may be added to, but what `survey` says of old data may not change.
import { readFileSync } from 'node:fs';
import type { ClusterSpec } from './clusters.ts';
import * as mongodb from './mongodb.ts';
import { runInPod } from './pods.ts';
import { shardedSpec } from './redis-cluster.ts';
import { cli, primaryOf, standaloneSpec } from './redis.ts';
import type { Located } from './sandbox.ts';
import { serverOf, zkCli, zookeeperSpec } from './zookeeper.ts';

export interface Sample {
  readonly component: string;
  readonly method: string;
  /** `size` counts members, or shards if there are any. */
  spec(size: number): ClusterSpec;
  seed(cluster: Located): Promise<unknown>;
  survey(cluster: Located): Promise<string[]>;
}

/** In the year 2100. */
const EXPIRY = 4_102_444_800_000;

const KEYS = `
  redis.call('set', 'binary\\255\\0', '\\0\\1\\255')
  for n = 1, 200 do
    redis.call('set', 'text:' .. n, 'value ' .. n)
    if n % 2 == 0 then redis.call('pexpireat', 'text:' .. n, string.format('%d', ${EXPIRY} + n)) end
    redis.call('rpush', 'list', n)
    redis.call('sadd', 'set', 'member ' .. n)
    redis.call('zadd', 'ranking', n / 7, 'member ' .. n)
    redis.call('hset', 'hash', 'field ' .. n, n)
    redis.call('xadd', 'stream', n .. '-1', 'number', n)
  end
  redis.call('xgroup', 'create', 'stream', 'readers', '100-1')
  redis.call('select', 3)
  redis.call('set', 'elsewhere', 'in database 3')`;

const EVERY_KEY = `
  local function sorted(list) table.sort(list); return list end
  local readers = {
    string = function(key) return redis.call('get', key) end,
    list = function(key) return redis.call('lrange', key, 0, -1) end,
    set = function(key) return sorted(redis.call('smembers', key)) end,
    zset = function(key) return redis.call('zrange', key, 0, -1, 'withscores') end,
    hash = function(key)
      local fields = sorted(redis.call('hkeys', key))
      return { fields, redis.call('hmget', key, unpack(fields)) }
    end,
    stream = function(key) return { redis.call('xrange', key, '-', '+'), redis.call('xinfo', 'groups', key) } end,
  }
  local lines = {}
  for _, database in ipairs({ 0, 3 }) do
    redis.call('select', database)
    for _, key in ipairs(redis.call('keys', '*')) do
      local type = redis.call('type', key).ok
      local content = redis.sha1hex(key .. cjson.encode(readers[type](key)))
      lines[#lines + 1] = string.format('%d %s %s %d %s', database, key:gsub('[^%w:]', '?'), type, redis.call('pexpiretime', key), content:sub(1, 12))
    end
  end
  return lines`;

export const valkey: Sample = {
  component: 'valkey',
  method: 'datafile',
  spec: (replicas) => standaloneSpec('valkey', { replicas, disableExporter: true }),
  seed: async (cluster) => cli(await primaryOf(cluster), 'eval', KEYS, '0'),
  survey: async (cluster) => (await cli(await primaryOf(cluster), 'eval', EVERY_KEY, '0')).split('\n').sort(),
};

const GRAPHS = Array.from({ length: 12 }, (_, number) => `graph${number}`);

/** Follows redirects. */
function onEveryGraph({ namespace, name }: Located, commandsFor: (graph: string) => string[]): Promise<string> {
  const input = `${GRAPHS.flatMap(commandsFor).join('\n')}\n`;
  return runInPod({ namespace, name: `${name}-shard-000-0` }, ['redis-cli', '-c'], { input });
}

export const falkordbShards: Sample = {
  component: 'shard',
  method: 'datafile',
  spec(shards) {
    const { shardings = [] } = shardedSpec('falkordb-cluster', '4.14.12', shards);
    return { shardings: shardings.map((one) => ({ ...one, template: { ...one.template, replicas: 1 } })) };
  },
  seed: (cluster) =>
    onEveryGraph(cluster, (graph) => [
      `GRAPH.QUERY ${graph} "CREATE INDEX FOR (p:Person) ON (p.number)"`,
      `GRAPH.QUERY ${graph} "CREATE INDEX FOR ()-[k:KNOWS]-() ON (k.since)"`,
      `GRAPH.QUERY ${graph} "UNWIND range(1, 5) AS n CREATE (:Person {number: n})-[:KNOWS {since: n}]->(:Person {number: -n})"`,
      `SET note:${graph} "- note of ${graph}" PXAT ${EXPIRY}`,
    ]),
  async survey(cluster) {
    const output = await onEveryGraph(cluster, (graph) => [
      `GRAPH.RO_QUERY ${graph} "MATCH (a)-[k]->(b) RETURN '- ${graph} ' + a.number + ' ' + k.since + ' ' + b.number AS line ORDER BY line"`,
      `GRAPH.RO_QUERY ${graph} "CALL db.indexes() YIELD label, properties RETURN '- index ' + label + ' ' + properties[0] AS line ORDER BY line"`,
      `GRAPH.RO_QUERY ${graph} "MATCH (p:Person) WHERE p.number > 3 RETURN '- found ' + count(p)"`,
      `GET note:${graph}`,
      `PEXPIRETIME note:${graph}`,
    ]);
    return output.match(/^(- .*|-?\d+)$/gm) ?? [];
  },
};

const LOG_IN = 'addauth digest alice:wonderland';
const ZNODES = ['/app', '/app/config', '/app/secret', '/app/read-only', '/app/queue', '/app/queue/item0000000001'];

export const zookeeper: Sample = {
  component: 'zookeeper',
  method: 'zoocreeper',
  spec: (replicas) => zookeeperSpec({ replicas }),
  seed: (cluster) =>
    zkCli(
      serverOf(cluster, 0),
      LOG_IN,
      'create /app top',
      'create /app/config first',
      'set /app/config second',
      'create /app/secret hidden auth::cdrwa',
      'create /app/read-only fixed world:anyone:r,ip:10.0.0.0/8:rw',
      'create /app/queue',
      'create -s /app/queue/item one',
      'create -s /app/queue/item two',
      'delete /app/queue/item0000000000',
    ),
  async survey(cluster) {
    const reads = ZNODES.flatMap((path) => [`get -s ${path}`, `getAcl ${path}`]);
    const output = await zkCli(serverOf(cluster, 0), LOG_IN, 'sync /app', 'ls -R /app', ...reads);
    return (
      output
        .slice(output.search(/^\/app$/m))
        .split(/\n+WATCHER::/)[0]
        ?.trim()
        .split('\n') ?? []
    );
  },
};

const MONGODB = readFileSync(new URL('./backup-sample-mongodb.cjs', import.meta.url), 'utf8');

function mongodbSample(component: string, door: string, spec: Sample['spec']): Sample {
  const call = (name: string) => (cluster: Located) =>
    mongodb.evaluate<string[]>(
      mongodb.memberOf(cluster, 0, door),
      `{ ${MONGODB}; return module.exports.${name}(client); }`,
    );
  return { component, method: 'dump', spec, seed: call('seed'), survey: call('survey') };
}

export const mongodbSet = mongodbSample('mongodb', 'mongodb', (replicas) => mongodb.replicaSetSpec({ replicas }));
export const mongodbShards = mongodbSample('shard', 'mongos', (shards) => mongodb.shardedSpec(shards));
