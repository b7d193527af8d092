import { expect, test } from 'vitest';
import { resolveCluster } from '../../controllers/cluster/resolve.ts';
import { catalogueOf, clusterDefinitionOf } from '../../controllers/definitions/catalogue.ts';
import { bytes, cores } from './amounts.ts';
import { clusterOf } from './blueprint.ts';
import { engineNames } from './layout.ts';

const definition = (kind, name, spec) => ({ apiVersion: 'apps.kubeblocks.io/v1', kind, metadata: { name }, spec });
const server = (name, serviceVersion) =>
  definition('ComponentDefinition', name, {
    serviceVersion,
    runtime: { containers: [{ name, image: 'busybox', volumeMounts: [{ name: 'data', mountPath: '/data' }] }] },
  });
const store = { name: 'store', compDef: 'store-server' };
const catalogue = catalogueOf([
  server('store-server', '1.0.0'),
  server('store-watcher', '2.0.0'),
  definition('ShardingDefinition', 'store-shards', { template: { compDef: 'store-server' } }),
  definition('ClusterDefinition', 'store', {
    topologies: [
      { name: 'watched', default: true, components: [{ name: 'watcher', compDef: 'store-watcher' }, store] },
      { name: 'standalone', components: [store] },
      { name: 'sharded', shardings: [{ name: 'shard', shardingDef: 'store-shards' }] },
    ],
  }),
]);
const specOf = (engine, wishes = {}) =>
  clusterOf(engine, 'db', { terminationPolicy: 'Delete', ...wishes }, catalogue).spec;

test('every engine on offer, in each of its topologies, gives a valid Cluster with no flags but for what it depends on', () => {
  const parameter = { 'hbase.rootdir': 'hdfs://namenode/hbase' };
  const needs = {
    'hbase cluster': { parameter },
    'hbase external-zookeeper': { parameter, serviceRef: { zookeeper: 'shared' } },
  };
  expect(engineNames(catalogue)).toEqual(expect.arrayContaining(['store', 'zookeeper']));
  expect(engineNames(catalogue)).not.toContain('store-server');
  for (const engine of engineNames(catalogue)) {
    for (const { name: topology } of clusterDefinitionOf(catalogue, engine)?.spec.topologies ?? [{}]) {
      const cluster = clusterOf(
        engine,
        'db',
        { terminationPolicy: 'Delete', topology, ...needs[`${engine} ${topology}`] },
        catalogue,
      );
      expect(resolveCluster(cluster, catalogue).problems, `${engine} ${topology}`).toBeUndefined();
    }
  }
});

test.each([
  [{}, 'Retain'],
  [{ volumesOnDelete: 'Delete' }, 'Delete'],
  [{ terminationPolicy: 'WipeOut' }, 'Delete'],
])('volumes outlive the Cluster unless told otherwise: %j', (wishes, whenDeleted) => {
  expect(specOf('zookeeper', wishes).componentSpecs[0].persistentVolumeClaimRetentionPolicy).toEqual({ whenDeleted });
});

test('flags size the component that holds the data, and --set any other', () => {
  const { componentSpecs } = specOf('store', { replicas: 2, version: '1.0.0', set: ['watcher.memory=1'] });
  expect(componentSpecs).toMatchObject([
    { name: 'store', replicas: 2, serviceVersion: '1.0.0', resources: { limits: { memory: '512Mi' } } },
    { name: 'watcher', replicas: 3, serviceVersion: undefined, resources: { limits: { memory: '1Gi' } } },
  ]);
});

test('the topology decides the default size', () => {
  expect(specOf('store', { topology: 'standalone' }).componentSpecs).toMatchObject([{ replicas: 1 }]);
  expect(specOf('store', { topology: 'sharded', shards: 4 }).shardings).toMatchObject([
    { shards: 4, template: { replicas: 2 } },
  ]);
});

test.each([
  ['zookeper', {}, 'there is no engine "zookeper"; choose '],
  ['zookeeper', { topology: 'big' }, 'only one topology'],
  ['store', { topology: 'big' }, 'choose watched, standalone or sharded'],
  ['store', { shards: 3 }, 'store is not sharded'],
  ['store', { set: ['sentinel.replicas=3'] }, 'choose store or watcher'],
  ['store', { set: ['watcher.constructor=3'] }, 'write COMPONENT.FLAG=VALUE'],
])('a flag that cannot be honoured is refused: %s %j', (engine, wishes, message) => {
  expect(() => specOf(engine, wishes)).toThrow(message);
});

test('a bare number is in Gi or in cores, and a likely slip is refused', () => {
  expect(['0.5', '20', '512Mi', '1G'].map(bytes)).toEqual(['0.5Gi', '20Gi', '512Mi', '1G']);
  expect(['0.5', '500m'].map(cores)).toEqual(['0.5', '500m']);
  for (const size of ['512m', '2GB', '0', '-1', '', '1.2.3']) expect(() => bytes(size), size).toThrow('Give a size');
  expect(() => cores('1Gi')).toThrow('Give a number of cores');
});
