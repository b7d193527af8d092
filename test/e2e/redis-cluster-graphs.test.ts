// FalkorDB's graphs come through resharding whole.
import { expect, test } from 'vitest';
import { createCluster, untilPhase } from '../support/clusters.ts';
import { useNamespace } from '../support/namespace.ts';
import { runInPod } from '../support/pods.ts';
import { checkOf, FOUR_SHARDS, reshard, rolesIn, shardedSpec, THREE_SHARDS } from '../support/redis-cluster.ts';
import { cli } from '../support/redis.ts';

const cluster = { namespace: useNamespace('graphs'), name: 'falkordb' };
const GRAPHS = Array.from({ length: 24 }, (_, number) => `graph${number}`);

const BUILD = [
  'CREATE INDEX FOR (p:Person) ON (p.number)',
  'CREATE INDEX FOR ()-[k:KNOWS]-() ON (k.since)',
  'UNWIND range(1, 200) AS n CREATE (:Person {number: n})-[:KNOWS {since: n}]->(:Person {number: -n})',
];
const SURVEY = [
  "MATCH (p:Person) RETURN 'nodes ' + count(p) + ' ' + toInteger(sum(abs(p.number)))",
  "MATCH (a)-[k:KNOWS]->(b) WHERE a.number = -b.number RETURN 'edges ' + count(k) + ' ' + toInteger(sum(k.since))",
  "CALL db.indexes() YIELD label, properties RETURN 'index ' + label + ' ' + properties[0] AS line ORDER BY line",
  "MATCH (p:Person) WHERE p.number > 190 RETURN 'found ' + count(p)",
];
const WHOLE = ['nodes 400 40200', 'edges 200 20100', 'index KNOWS since', 'index Person number', 'found 10'];

/** Runs the queries on every graph, following redirects. */
async function onEveryGraph(command: string, queries: readonly string[]): Promise<string> {
  const input = GRAPHS.flatMap((graph) => queries.map((query) => `${command} ${graph} "${query}"\n`)).join('');
  return runInPod((await rolesIn(cluster, 0)).primary, ['redis-cli', '-c'], { input });
}

const survey = async () => (await onEveryGraph('GRAPH.RO_QUERY', SURVEY)).match(/^(nodes|edges|index|found) .*/gm);

test('nodes, edges and indexes are the same after a shard has come and gone', async () => {
  await createCluster(cluster, shardedSpec('falkordb-cluster', '4.14.12'));
  await untilPhase(cluster);
  await onEveryGraph('GRAPH.QUERY', BUILD);
  const whole = GRAPHS.flatMap(() => WHOLE);
  expect(await survey()).toEqual(whole);

  await reshard(cluster, 4);
  expect(await checkOf(cluster)).toEqual(FOUR_SHARDS);
  expect(await cli((await rolesIn(cluster, 3)).primary, 'graph.list')).toMatch(/graph\d+/);
  expect(await survey()).toEqual(whole);

  await reshard(cluster, 3);
  expect(await checkOf(cluster)).toEqual(THREE_SHARDS);
  expect(await survey()).toEqual(whole);
});
