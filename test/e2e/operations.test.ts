// Every type of request but Reconfiguring, on one ensemble under a writing client. Each test starts where the last ended.
import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, test } from 'vitest';
import { Pod, Service } from '../../src/api/core.ts';
import { Component } from '../../src/api/kinds.ts';
import { ANNOTATION } from '../../src/api/labels.ts';
import {
  claimsOf,
  createCluster,
  getCluster,
  incarnationsOf,
  partsOf,
  podsOf,
  uidsOf,
  untilPhase,
} from '../support/clusters.ts';
import { historyOf, isDeletion, orderOf } from '../support/history.ts';
import { useNamespace } from '../support/namespace.ts';
import { killOperator } from '../support/operator.ts';
import { deletePod, endpointsOf, evictPod, runInPod } from '../support/pods.ts';
import { requestsFor } from '../support/requests.ts';
import { blockNewPods, client } from '../support/sandbox.ts';
import { expectEnsemble, expectNoWriteLost } from '../support/zookeeper-checks.ts';
import { fourLetters, leaderOf, modeOf, serverOf, startZooKeeperWriter, zookeeperSpec } from '../support/zookeeper.ts';

const cluster = { namespace: useNamespace('operations'), name: 'zk' };
const component = { ...cluster, name: 'zk-zookeeper' };
const componentName = 'zookeeper';
const requests = requestsFor(client, cluster);
const server = (ordinal) => serverOf(cluster, ordinal);
const servers = [0, 1, 2].map(server);
let writer;

beforeAll(async () => {
  const resources = { limits: { cpu: '1', memory: '512Mi' }, requests: { cpu: '100m' } };
  await createCluster(cluster, zookeeperSpec({ serviceVersion: '3.9.4', resources }));
  await untilPhase(cluster);
  writer = await startZooKeeperWriter(cluster);
});

async function rolesNow() {
  const leader = await leaderOf(cluster);
  return { leader, followers: servers.filter(({ name }) => name !== leader.name) };
}

/** Each new leader opens a new epoch, which is the upper half of the zxid. */
async function epochOf(pod) {
  return Number(BigInt(/^Zxid: (\w+)/m.exec(await fourLetters(pod, 'srvr'))[1]) >> 32n);
}

const wishOn = async () => (await client.get(Component, component)).metadata.annotations[ANNOTATION.switchover];
const specOf = async () => (await getCluster(cluster)).spec.componentSpecs[0];
const switchover = (from, to?) => ({
  type: 'Switchover',
  switchover: [{ componentName, instanceName: from.name, candidateName: to?.name }],
});
const scale = (entry) => ({ type: 'HorizontalScaling', horizontalScaling: [{ componentName, ...entry }] });
const resize = (entry) => ({ type: 'VerticalScaling', verticalScaling: [{ componentName, ...entry }] });
const upgrade = (serviceVersion) => ({ type: 'Upgrade', upgrade: { components: [{ componentName, serviceVersion }] } });

describe('leadership', () => {
  test('a switchover with no candidate moves it once, and restarts nothing', async () => {
    const [{ leader }, before] = await Promise.all([rolesNow(), incarnationsOf(cluster)]);
    const epoch = await epochOf(leader);
    await requests.run(switchover(leader));
    expect(await modeOf(leader)).toBe('follower');
    expect(await epochOf(await leaderOf(cluster))).toBe(epoch + 1);
    expect(await incarnationsOf(cluster)).toEqual(before);
    expect(await wishOn()).toBeUndefined();
  });

  test('a named candidate gets it at the first attempt, and every voter has its vote back', async () => {
    const { leader, followers } = await rolesNow();
    const epoch = await epochOf(leader);
    await requests.run(switchover(leader, followers[0]));
    expect(await modeOf(followers[0])).toBe('leader');
    expect(await epochOf(followers[0])).toBe(epoch + 1);
    await expectEnsemble(cluster, [0, 1, 2]);
  });

  test('a switchover is not repeated when the operator is killed in the middle of it', async () => {
    const { leader } = await rolesNow();
    const epoch = await epochOf(leader);
    using changes = await historyOf(Component, { namespace: cluster.namespace });
    const name = await requests.make(switchover(leader));
    await changes.first('the wish', ({ object }) => object.metadata.annotations[ANNOTATION.switchover]);
    await killOperator();
    await requests.endsAs(name, 'Succeed');
    expect(await modeOf(leader)).toBe('follower');
    expect(await epochOf(await leaderOf(cluster))).toBe(epoch + 1);
    expect(await wishOn()).toBeUndefined();
  });

  test('a switchover from a member that does not lead fails, and names the one that does', async () => {
    const { leader, followers } = await rolesNow();
    const { message } = await requests.run(switchover(followers[0]), 'Failed');
    expect(message).toContain(`${followers[0].name} does not lead; ${leader.name} does`);
  });

  test('a forced switchover works with the members that answer', async () => {
    const { leader, followers } = await rolesNow();
    const epoch = await epochOf(leader);
    const unblock = await blockNewPods(cluster.namespace);
    await deletePod(followers[0]);
    await untilPhase(cluster, 'Updating');
    await requests.run({ ...switchover(leader), force: true });
    expect([await modeOf(followers[1]), await epochOf(followers[1])]).toEqual(['leader', epoch + 1]);
    await unblock();
    await untilPhase(cluster);
    await expectEnsemble(cluster, [0, 1, 2]);
  });

  test('an evicted leader hands over before it stops', async () => {
    const { leader } = await rolesNow();
    const log = await client.logs(leader, { follow: true, tailLines: 0 });
    await evictPod(leader);
    // The log ends with the server. One that had simply been stopped would never have seen a successor chosen.
    expect(await text(log)).toContain('this leader is not the designated');
    await expect.poll(() => modeOf(leader)).toBe('follower');
    await untilPhase(cluster);
    await expectNoWriteLost(writer, leader);
  });
});

describe('resources', () => {
  test('CPU is resized without a restart', async () => {
    const before = await incarnationsOf(cluster);
    const status = await requests.run(resize({ limits: { cpu: '1500m' } }));
    expect(status).toMatchObject({ progress: '3/3' });
    expect(status.lastConfiguration.components.zookeeper.limits).toEqual({ cpu: '1', memory: '512Mi' });
    expect(await incarnationsOf(cluster)).toEqual(before);
    const quota = 'cd /sys/fs/cgroup; cat cpu.max 2>/dev/null || cat cpu/cpu.cfs_quota_us';
    for (const pod of servers) expect(await runInPod(pod, ['bash', '-c', quota])).toMatch(/^150000\b/);
  });

  test('volumes grow while the members run', async () => {
    const before = await incarnationsOf(cluster);
    const volumeClaimTemplates = [{ name: 'data', storage: '2Gi' }];
    await requests.run({ type: 'VolumeExpansion', volumeExpansion: [{ componentName, volumeClaimTemplates }] });
    const sizes = (await claimsOf(cluster)).map(({ status }) => status.capacity.storage);
    expect(sizes).toEqual(['2Gi', '2Gi', '2Gi', '1Gi', '1Gi', '1Gi']);
    expect(await incarnationsOf(cluster)).toEqual(before);
  });

  test('a size that no node has room for is cancelled, and the member comes back as it was', async () => {
    const before = await specOf();
    const name = await requests.make(resize({ limits: { memory: '4Ti' }, requests: { memory: '4Ti' } }));
    await requests.says(name, /has no node/);
    await requests.cancel(name);
    await requests.endsAs(name, 'Cancelled');
    expect(await specOf()).toEqual(before);
    expect(await Promise.all(servers.map(modeOf))).not.toContain(undefined);
  });
});

describe('Services', () => {
  const expose = (state, service) => ({
    type: 'Expose',
    expose: [{ componentName, switch: state, services: [{ name: 'outside', roleSelector: 'leader', ...service }] }],
  });
  const outside = { ...cluster, name: 'zk-zookeeper-outside' };

  test("an exposed Service leads to the role, on the definition's ports", async () => {
    await requests.run(expose('Enable', { serviceType: 'NodePort' }));
    await expect.poll(() => endpointsOf(outside)).toEqual([(await leaderOf(cluster)).name]);
    const ask = `exec 3<>/dev/tcp/${outside.name}/2181 && printf srvr >&3 && cat <&3`;
    await expect.poll(() => runInPod(server(0), ['bash', '-c', ask])).toContain('Mode: leader');
  });

  test('waiting for a load balancer that never comes ends at the deadline', async () => {
    const spec = { ...expose('Enable', { serviceType: 'LoadBalancer' }), timeoutSeconds: 3 };
    const { message } = await requests.run(spec, 'Aborted');
    expect(message).toContain('Timed out after 3 s: Waiting for a load balancer');
    await requests.run(expose('Disable', {}));
    expect(await client.get(Service, outside)).toBeUndefined();
  });
});

describe('versions and restarts', () => {
  test('an upgrade to a version that is not offered fails before anything changes', async () => {
    const { generation } = (await getCluster(cluster)).metadata;
    const { message, startTimestamp } = await requests.run(upgrade('3.9'), 'Failed');
    expect(message).toContain('serviceVersion: "3.9" is not offered; choose');
    expect(startTimestamp).toBeUndefined();
    expect((await getCluster(cluster)).metadata.generation).toBe(generation);
  });

  test('an upgrade succeeds once every server runs the new version', async () => {
    await requests.run(upgrade('3.9.5'));
    for (const pod of servers) expect(await fourLetters(pod, 'srvr')).toMatch(/version: 3\.9\.5[^]*Mode: /);
  });

  test('a restart replaces each pod once, the leader last', async () => {
    const { leader } = await rolesNow();
    using pods = await historyOf(Pod, partsOf(cluster));
    await requests.run({ type: 'Restart', restart: [{ componentName }] });
    expect(pods.changes.filter(({ type }) => type === 'ADDED')).toHaveLength(3);
    expect(orderOf(pods, isDeletion).at(-1)).toBe(leader.name);
    await expectNoWriteLost(writer, leader);
  });

  test('a Start after a Stop brings every write back', async () => {
    const before = uidsOf(await podsOf(cluster));
    await requests.run({ type: 'Stop' });
    expect(await podsOf(cluster)).toEqual([]);
    await requests.run({ type: 'Start' });
    expect(uidsOf(await podsOf(cluster)).filter((uid) => before.includes(uid))).toEqual([]);
    await expectNoWriteLost(writer, server(0));
  });
});

describe('members', () => {
  const rebuild = (inPlace, ...pods) => ({
    type: 'RebuildInstance',
    rebuildFrom: [{ componentName, inPlace, instances: pods.map(({ name }) => ({ name })) }],
  });

  test('rebuilding every copy at once is refused', async () => {
    const { message } = await requests.run(rebuild(true, ...servers), 'Failed');
    expect(message).toContain('the only copy of the data is never rebuilt');
  });

  test('a member that is rebuilt in place has new volumes, and every write', async () => {
    const before = uidsOf(await claimsOf(cluster));
    await requests.run(rebuild(true, server(1)));
    const renewed = (await claimsOf(cluster)).filter(({ metadata }) => !before.includes(metadata.uid));
    expect(renewed.map(({ metadata }) => metadata.name)).toEqual([
      'data-zk-zookeeper-1',
      'snapshot-log-zk-zookeeper-1',
    ]);
    await expectNoWriteLost(writer, server(1));
  });

  test('a member that is not rebuilt in place gives its vote to a new one', async () => {
    await requests.run(rebuild(false, server(2)));
    await expectEnsemble(cluster, [0, 1, 3]);
  });

  test('a scale-out adds its members once, though the operator is killed', async () => {
    const name = await requests.make(scale({ scaleOut: { offlineInstancesToOnline: [server(2).name] } }));
    await expect.poll(specOf).toMatchObject({ replicas: 4 });
    await killOperator();
    expect(await requests.endsAs(name, 'Succeed')).toMatchObject({ progress: '1/1' });
    await expectEnsemble(cluster, [0, 1, 2], [3]);
  });

  test('a scale-in succeeds once the ensemble has let the member go', async () => {
    await requests.run(scale({ scaleIn: { replicaChanges: 1 } }));
    await expectEnsemble(cluster, [0, 1, 2]);
    await expectNoWriteLost(writer, ...servers);
  });

  test('one of a pair takes over from the other while clients write, at the first attempt', async () => {
    await requests.run(scale({ scaleIn: { replicaChanges: 1 } }));
    const { leader, followers } = await rolesNow();
    const epoch = await epochOf(leader);
    await requests.run(switchover(leader));
    expect(await epochOf(followers[0])).toBe(epoch + 1);
    await expectEnsemble(cluster, [0, 1]);
    await expectNoWriteLost(writer, leader, followers[0]);
  });
});
