// Parameters of one ensemble, as its servers report them. Each test starts where the last one ended.
import { beforeAll, expect, test } from 'vitest';
import { Pod } from '../../src/api/core.ts';
import { Component, ComponentParameter } from '../../src/api/kinds.ts';
import { createCluster, incarnationsOf, partsOf, untilPhase } from '../support/clusters.ts';
import { historyOf, isDeletion, orderOf } from '../support/history.ts';
import { useNamespace } from '../support/namespace.ts';
import { deletePod } from '../support/pods.ts';
import { requestsFor } from '../support/requests.ts';
import { client } from '../support/sandbox.ts';
import { expectNoWriteLost } from '../support/zookeeper-checks.ts';
import { fourLetters, leaderOf, modeOf, serverOf, startZooKeeperWriter, zookeeperSpec } from '../support/zookeeper.ts';

const cluster = { namespace: useNamespace('configuration'), name: 'zk' };
const component = { ...cluster, name: 'zk-zookeeper' };
const requests = requestsFor(client, cluster);
const servers = [0, 1, 2].map((ordinal) => serverOf(cluster, ordinal));
let writer;

beforeAll(async () => {
  const configs = [{ name: 'zookeeper-config', variables: { initLimit: '11', syncLimit: '4' } }];
  const { apiVersion, kind } = ComponentParameter;
  const spec = { componentName: 'zookeeper', initial: { assignments: { syncLimit: '6' } } };
  await client.create(ComponentParameter, { apiVersion, kind, metadata: component, spec });
  await createCluster(cluster, zookeeperSpec({ configs }));
  await untilPhase(cluster);
  writer = await startZooKeeperWriter(cluster);
});

const reconfigure = (values) => ({
  type: 'Reconfiguring',
  reconfigures: [
    { componentName: 'zookeeper', parameters: Object.entries(values).map(([key, value]) => ({ key, value })) },
  ],
});
const overrides = async () => (await client.get(ComponentParameter, component)).spec.desired;

async function expectServersToRun(values) {
  for (const server of servers) {
    const lines = (await fourLetters(server, 'conf')).split('\n');
    expect(Object.fromEntries(lines.map((line) => line.split('=')))).toMatchObject(values);
  }
}

test("the Cluster's settings override the defaults, and initial overrides those", async () => {
  await expectServersToRun({ tickTime: '2000', initLimit: '11', syncLimit: '6' });
});

test.each([
  [{ syncLimit: 'ten' }, 'syncLimit'],
  [{ initLimit: '12', commitLogCount: '100' }, 'commitLogCount'],
  [{ syncLimt: '7' }, 'did you mean syncLimit?'],
  [{ dataDir: '/tmp' }, 'dataDir: this parameter is immutable'],
])('%j fails before anything changes', async (values, words) => {
  expect((await requests.run(reconfigure(values), 'Failed')).message).toContain(words);
  expect(await overrides()).toBeUndefined();
});

test('static values roll with the leader last, override every other layer, and can be removed', async () => {
  const [leader, before] = await Promise.all([leaderOf(cluster), client.get(Component, component)]);
  using pods = await historyOf(Pod, partsOf(cluster));
  await requests.run(reconfigure({ syncLimit: '7', maxSessionTimeout: '50000', maxClientCnxns: undefined }));
  // 60 is ZooKeeper's own default, which applies once the key is out of the file.
  await expectServersToRun({ initLimit: '11', syncLimit: '7', maxSessionTimeout: '50000', maxClientCnxns: '60' });
  expect(orderOf(pods, isDeletion).indexOf(leader.name)).toBe(2);

  const { configRevision, members } = (await client.get(Component, component)).status;
  expect(configRevision).not.toBe(before.status.configRevision);
  expect(members.map((member) => member.configRevision)).toEqual(servers.map(() => configRevision));
});

test("values that the server refuses are tried on one follower, undone together, and fail in the server's words", async () => {
  const [leader, before] = await Promise.all([leaderOf(cluster), overrides()]);
  using pods = await historyOf(Pod, partsOf(cluster));
  const { message } = await requests.run(reconfigure({ syncLimit: '8', 'server.9': 'nowhere' }), 'Failed');
  expect(message).toMatch(/exited with code.*server\.9/);
  expect(orderOf(pods, isDeletion)).toHaveLength(1);
  expect(orderOf(pods, isDeletion)).not.toContain(leader.name);
  expect(await overrides()).toEqual(before);
  await expectServersToRun({ syncLimit: '7' });
});

test('a change that is cancelled halfway goes back, and spares the leader', async () => {
  const [leader, before] = await Promise.all([leaderOf(cluster), overrides()]);
  using pods = await historyOf(Pod, partsOf(cluster));
  const name = await requests.make(reconfigure({ syncLimit: '9' }));
  await pods.first('a pod with the new value', ({ type }) => type === 'ADDED');
  await requests.cancel(name);
  await requests.endsAs(name, 'Cancelled');
  expect(orderOf(pods, isDeletion)).not.toContain(leader.name);
  expect(await overrides()).toEqual(before);
  await expectServersToRun({ syncLimit: '7' });
});

test('a dynamic value applies with no restart, and survives one', async () => {
  const before = await incarnationsOf(cluster);
  await requests.run(reconfigure({ voters: '1' }));
  expect(await Promise.all(servers.map(modeOf))).toEqual(['leader', 'observer', 'observer']);
  expect(await incarnationsOf(cluster)).toEqual(before);

  await deletePod(servers[2]);
  await expect.poll(() => modeOf(servers[2])).toBe('observer');
  await expectNoWriteLost(writer, servers[2]);
});
