// One real HBase on a real HDFS, under a Java client's writes. The tests share it, so run the file whole.
import { beforeAll, expect, test } from 'vitest';
import { kubeconfigPath } from '../../src/sandbox/index.ts';
import {
  changeComponent,
  createCluster,
  deleteCluster,
  editComponent,
  incarnationsOf,
  namesOf,
  podsOf,
  rolesOf,
  untilMessage,
  untilPhase,
} from '../support/clusters.ts';
import { hbaseComponent, hbaseSpec, ONE_ZOOKEEPER, settingOf, startHBaseWriter } from '../support/hbase.ts';
import { startHdfs } from '../support/hdfs.ts';
import { bundle, startKeelson } from '../support/keelson.ts';
import { useNamespace } from '../support/namespace.ts';
import { deletePod, endpointsOf, logsOf } from '../support/pods.ts';
import { requestsFor } from '../support/requests.ts';
import { client } from '../support/sandbox.ts';

const IS_LONG = process.env.KEELSON_TEST_LONG !== undefined;
const TIMEOUT = 'zookeeper.session.timeout';

const namespace = useNamespace('hbase');
const db = { namespace, name: 'db' };
const requests = requestsFor(client, db);
let writer;

const keelson = (line, variables = {}) =>
  startKeelson(`-n ${namespace} cluster ${line}`, { KUBECONFIG: kubeconfigPath, ...variables }, '', bundle).ended;
const editTimeout = (value) =>
  keelson('edit-config db --components regionserver --auto-approve', {
    KUBE_EDITOR: `sed -i -e 's/>90000</>${value}</'`,
  });
const reconfiguring = (componentName, key, value) => ({
  type: 'Reconfiguring' as const,
  reconfigures: [{ componentName, parameters: [{ key, value }] }],
});
const settingsOf = async (component, key) =>
  Promise.all(namesOf(await podsOf(db, component)).map((name) => settingOf({ namespace, name }, key)));

/** How many regions the active master found on each region server that ended while it was active. */
async function regionsAtDeath() {
  // The client's answer would need a call to each region server, and that can fail just after one has been replaced.
  const [master] = await endpointsOf({ namespace, name: 'db-master' });
  const log = await logsOf({ namespace, name: master });
  return [...log.matchAll(/,16020,\d+ had (\d+) regions/g)].map(([, count]) => Number(count));
}

async function untilBalanced() {
  const busy = async () => Object.values((await writer.servers()).regions).filter(Boolean);
  await expect.poll(busy).toHaveLength(2);
}

async function expectNoLoss() {
  await writer.untilWriting();
  expect(await writer.missing(await writer.acknowledged())).toEqual([]);
  expect(await logsOf(writer.pod)).not.toMatch(/^failed /m);
}

beforeAll(async () => {
  await startHdfs(namespace);
  await createCluster(db, hbaseSpec(db));
  await untilPhase(db, 'Running', { seconds: 500 });
  writer = await startHBaseWriter(namespace, 'db-zookeeper-readable');
});

test('the master that HBase calls active has that role and the Service, and the other stands by', async () => {
  const { master, regions } = await writer.servers();
  const roles = await rolesOf(db, 'master');
  expect(roles[master]).toBe('active');
  expect(Object.values(roles).map(String).toSorted()).toEqual(['active', 'standby']);
  expect(await endpointsOf({ namespace, name: 'db-master' })).toEqual([master]);
  expect(Object.keys(regions).toSorted()).toEqual(['db-regionserver-0', 'db-regionserver-1']);
});

test('a timeout of "abc" and another root directory are refused, and nothing restarts', async () => {
  const before = await incarnationsOf(db);
  const refusal = `${TIMEOUT}: "abc" is not allowed`;
  expect(await editTimeout('abc')).toMatchObject({ code: 1, stderr: expect.stringContaining(refusal) });
  expect((await requests.run(reconfiguring('master', TIMEOUT, 'abc'), 'Failed')).message).toContain(refusal);
  const moved = await requests.run(reconfiguring('master', 'hbase.rootdir', 'hdfs://namenode:8020/other'), 'Failed');
  expect(moved.message).toContain('hbase.rootdir: this parameter is immutable');
  expect(await incarnationsOf(db)).toEqual(before);
});

test('edit-config rolls the region servers, each empty as it stops and given regions again afterwards', async () => {
  const { code, stderr } = await editTimeout('30001');
  expect(code, stderr).toBe(0);
  expect(stderr).not.toContain('WILL BE LOST');
  expect(await settingsOf('regionserver', TIMEOUT)).toEqual(['30001', '30001']);
  expect(await regionsAtDeath()).toEqual([0, 0]);
  await untilBalanced();
  expect((await writer.servers()).draining).toEqual([]);
  await expectNoLoss();
});

test('a Reconfiguring request rolls the masters', async () => {
  await requests.run(reconfiguring('master', TIMEOUT, '30001'));
  expect(await settingsOf('master', TIMEOUT)).toEqual(['30001', '30001']);
  await expectNoLoss();
});

test('a parameter that HBase can reload is set and taken back with no restart', async () => {
  const [key, before] = ['hbase.regionserver.thread.compaction.small', await incarnationsOf(db)];
  await requests.run(reconfiguring('regionserver', key, '3'));
  expect(await settingsOf('regionserver', key)).toEqual(['3', '3']);
  await expect
    .poll(() => logsOf({ namespace, name: 'db-regionserver-0' }))
    .toContain(`Changing the value of ${key} from 1 to 3`);
  await requests.run(reconfiguring('regionserver', key, undefined));
  expect(await settingsOf('regionserver', key)).toEqual([undefined, undefined]);
  expect(await incarnationsOf(db)).toEqual(before);
});

test('promote makes the standby active, and the other stands by with no restart of its container', async () => {
  const [before, roles] = [await incarnationsOf(db, 'master'), await rolesOf(db, 'master')];
  const standby = Object.keys(roles).find((name) => roles[name] === 'standby');
  const { code, stderr } = await keelson(`promote db --candidate ${standby} --auto-approve`);
  expect(code, stderr).toBe(0);
  expect((await writer.servers()).master).toBe(standby);
  await expect
    .poll(async () =>
      Object.values(await rolesOf(db, 'master'))
        .map(String)
        .toSorted(),
    )
    .toEqual(['active', 'standby']);
  expect(await incarnationsOf(db, 'master')).toEqual(before);
});

test.runIf(IS_LONG)('a region server whose pod is deleted is emptied first', async () => {
  const before = await regionsAtDeath();
  await deletePod({ namespace, name: 'db-regionserver-1' });
  await expect.poll(regionsAtDeath).toEqual([...before, 0]);
  await untilBalanced();
  await expectNoLoss();
});

test('a region server that is scaled in is emptied first', async () => {
  const before = await regionsAtDeath();
  expect((await writer.servers()).regions['db-regionserver-1']).toBeGreaterThan(0);
  await changeComponent(db, { replicas: 1 }, 'regionserver');
  await expect.poll(regionsAtDeath).toEqual([...before, 0]);
  // The table's six regions, and those of hbase:meta and hbase:namespace.
  await expect.poll(() => writer.servers()).toMatchObject({ regions: { 'db-regionserver-0': 8 }, draining: [] });
  await expectNoLoss();
});

test.runIf(IS_LONG)('a setting that fails only an active master does not reach the last good one', async () => {
  const { master } = await writer.servers();
  const before = (await incarnationsOf(db, 'master'))[master];
  const [good] = hbaseComponent('master', db.name).configs;
  const variables = { ...good.variables, 'hbase.coprocessor.master.classes': 'no.Such' };
  await editComponent(db, { configs: [{ ...good, variables }] }, 'master');
  await untilMessage(db, /last good parameters are in force/, { seconds: 240 });
  await expect.poll(async () => (await rolesOf(db, 'master'))[master]).toBe('active');
  await changeComponent(db, { configs: [good] }, 'master');
  expect((await incarnationsOf(db, 'master'))[master]).toBe(before);
  await expectNoLoss();
});

test.runIf(IS_LONG)(
  'the rows outlive the Cluster, and a new one that refers to another ZooKeeper serves them',
  async () => {
    const writes = await writer.stop();
    await createCluster(
      { namespace, name: 'shared' },
      { componentSpecs: [{ ...ONE_ZOOKEEPER, componentDef: 'zookeeper-keelson' }] },
    );
    await deleteCluster(db);

    const service = { component: 'zookeeper', service: 'readable', port: 'client' };
    const fields = {
      replicas: 1,
      serviceRefs: [{ name: 'zookeeper', clusterServiceSelector: { cluster: 'shared', service } }],
    };
    const componentSpecs = ['regionserver', 'master'].map((name) => hbaseComponent(name, db.name, fields));
    await createCluster(db, { clusterDef: 'hbase', topology: 'external-zookeeper', componentSpecs });
    await untilPhase(db);
    writer = await startHBaseWriter(namespace, 'shared-zookeeper-readable', `/hbase-${namespace}.db`);
    expect(await writer.missing(writes)).toEqual([]);
    await writer.stop();
  },
);

test.runIf(IS_LONG)("connect runs HBase's own tools against the Cluster", async () => {
  const { code, stdout, stderr } = await keelson('connect db -- canary -f true written');
  expect(code, stdout + stderr).toBe(0);
  expect(await keelson('connect db -- canary -f true absent')).not.toMatchObject({ code: 0 });
});
