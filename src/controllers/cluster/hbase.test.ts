import { describe, expect, test } from 'vitest';
import { readConfig } from '../../config/edit.ts';
import { resolveCluster } from './resolve.ts';
import { checkParameters, isStatic } from '../component/parameters.ts';
import { catalogueOf } from '../definitions/catalogue.ts';
import { DYNAMIC } from '../../engines/hbase/parameters.ts';
import { followAddress, keepingAddress, zookeeperFile } from '../../engines/hbase/zookeeper-address.ts';

const ROOT = { 'hbase.rootdir': 'hdfs://namenode:8020/hbase' };
const configsOf = (variables) => ({ configs: [{ name: 'hbase-config', variables }] });
const referenceTo = (serviceDescriptor) => ({ serviceRefs: [{ name: 'zookeeper', serviceDescriptor }] });

function resolve({ both = {}, master = {}, topology = 'cluster' } = {}, before?) {
  const componentSpecs = [
    { name: 'regionserver', replicas: 2, ...configsOf(ROOT), ...both },
    { name: 'master', replicas: 2, ...configsOf(ROOT), ...both, ...master },
  ];
  const spec = { terminationPolicy: 'Delete', clusterDef: 'hbase', topology, componentSpecs };
  const cluster = { apiVersion: 'apps.kubeblocks.io/v1', kind: 'Cluster', metadata: { name: 'db', uid: '1' }, spec };
  const components = before?.value.components.map(({ component }) => component) ?? [];
  return resolveCluster(cluster, catalogueOf([]), { components, claims: [] });
}

describe('a Cluster', () => {
  const topology = 'external-zookeeper';

  test.each([
    ['no root directory', { master: { configs: [] } }, /\[1\]\.configs: hbase\.rootdir is required/],
    [
      'a root directory with no scheme',
      { both: configsOf({ 'hbase.rootdir': '/hbase' }) },
      /hbase\.rootdir: "\/hbase"/,
    ],
    ['a local root directory', { both: configsOf({ 'hbase.rootdir': 'file:///tmp/h' }) }, /all servers share/],
    ['two root directories', { master: configsOf({ 'hbase.rootdir': 'hdfs://other/h' }) }, /same as for regionserver/],
    ['a log directory for only some', { master: configsOf({ ...ROOT, 'hbase.wal.dir': 'hdfs://a/b' }) }, /has none/],
    ['no ZooKeeper', { topology }, /exactly one ZooKeeper/],
    ['a ZooKeeper of its own and a reference', { both: referenceTo('a') }, /exactly one ZooKeeper/],
    ['two references', { topology, both: referenceTo('a'), master: referenceTo('b') }, /same as for regionserver/],
    ['too little memory', { both: { resources: { limits: { memory: '512Mi' } } } }, /at least 1Gi/],
    ['TLS', { both: { tls: true, issuer: { name: 'KubeBlocks' } } }, /\.tls: /],
  ])('with %s is refused', (_, fields, problem) => {
    expect(resolve(fields).problems?.join('\n')).toMatch(problem);
  });

  test('keeps the root directory and the ZooKeeper that it was created with', () => {
    const elsewhere = { both: configsOf({ 'hbase.rootdir': 'hdfs://other/hbase' }) };
    expect(resolve(elsewhere).ok).toBe(true);
    expect(resolve(elsewhere, resolve()).problems[0]).toContain(`cannot be changed from ${ROOT['hbase.rootdir']}`);
    const before = resolve({ topology, both: referenceTo('a') });
    expect(resolve({ topology, both: referenceTo('a') }, before).ok).toBe(true);
    expect(resolve({ topology, both: referenceTo('b') }, before).problems[0]).toContain(
      '"zookeeper" cannot be changed',
    );
  });
});

describe('hbase-site.xml', () => {
  const files = resolve().value.components[0].parameterFiles;

  test('turns no check of the file system off', () => {
    expect([...files[0].defaultValues.keys()].filter((key) => /stream|wal|rootdir/.test(key))).toEqual([]);
  });

  test('has no default for a dynamic parameter, which a server would be reloaded again and again to be rid of', () => {
    expect(DYNAMIC.filter((key) => files[0].defaultValues.has(key))).toEqual([]);
  });

  test.each([
    ['zookeeper.session.timeout', 'abc', '"abc" is not allowed'],
    ['zookeeper.session.timeou', '30001', 'did you mean zookeeper.session.timeout'],
    ['hbase.rootdir', 'hdfs://other/hbase', 'immutable'],
    ['hbase.rootdir', null, 'immutable'],
    ['hbase.wal.dir', 'hdfs://other/wal', 'immutable'],
    ['hbase.zookeeper.quorum', 'other', 'immutable'],
  ])('refuses %s = %s', (key, value, problem) => {
    expect(checkParameters(files, { ...ROOT, [key]: value })).toEqual([expect.stringContaining(problem)]);
  });

  test('has a schema for every parameter that is applied with no restart to try it', () => {
    expect(DYNAMIC.filter((key) => isStatic(files, key) || !files[0].schema.has(key))).toEqual([]);
    expect(checkParameters(files, { ...ROOT, 'hbase.hstore.compaction.ratio': '1.5' })).toEqual([]);
  });
});

describe('the address of ZooKeeper', () => {
  const group = { members: [{ host: 'db-master-0.db-master-headless.shop.svc.cluster.local' }], peers: [], memory: {} };
  const settingsOf = (fields) => [...readConfig(zookeeperFile({ ...group, ...fields }), { format: 'xml' }).values()];

  test("is that of the Cluster's own", () => {
    const peers = [{ name: 'db-zk', engine: 'zookeeper' }];
    expect(settingsOf({ peers })).toEqual(['db-zk-readable.shop.svc.cluster.local:2181']);
  });

  test.each([
    [{ endpoint: 'a:2181,b:2181' }, 'a:2181,b:2181', ''],
    [{ endpoint: 'a:2181/team/' }, 'a:2181', '/team'],
    [{ host: 'a', port: '2200' }, 'a:2200', ''],
    [{ podFQDNs: 'a,b' }, 'a:2181,b:2181', ''],
    [{ host: 'a<b>' }, 'a<b>:2181', ''],
  ])('follows the reference %j, with a znode for this Cluster alone', (zookeeper, quorum, chroot) => {
    const fields = { references: { zookeeper }, variables: { CLUSTER_NAME: 'db' } };
    expect(settingsOf(fields)).toEqual([quorum, `${chroot}/hbase-shop.db`]);
  });

  test.each([
    ['b:2181,c:2181', 'b:2181,c:2181', 'done'],
    ['c:2181', 'a:2181,b:2181', 'wait'],
    ['a:2181,b:2181/other', 'a:2181,b:2181', 'wait'],
  ])('once HBase has served with a and b, a reference to %s gives %s', (endpoint, quorum, kind) => {
    const at = (to) => ({ ...group, references: { zookeeper: { endpoint: to } }, variables: { CLUSTER_NAME: 'db' } });
    expect(keepingAddress(at('a:2181,b:2181'), { available: false }).memory).toBeUndefined();
    const { memory } = keepingAddress(at('a:2181,b:2181'), { available: true });
    expect(settingsOf({ ...at(endpoint), memory })).toEqual([quorum, '/hbase-shop.db']);
    expect(followAddress({ ...at(endpoint), memory }).kind).toBe(kind);
  });
});
