// One ensemble is rolled and damaged under a writing client. Each test starts where the last one ended.
import { beforeAll, expect, test } from 'vitest';
import { Claim, Pod } from '../../src/api/core.ts';
import { LABEL } from '../../src/api/labels.ts';
import { isReady } from '../../src/api/pod-state.ts';
import {
  accountOf,
  changeComponent,
  claimsOf,
  createCluster,
  editComponent,
  incarnationsOf,
  namesOf,
  partsOf,
  podsOf,
  restartComponent,
  uidsOf,
  untilMessage,
  untilPhase,
} from '../support/clusters.ts';
import { expectPasswordsHidden } from '../support/credentials.ts';
import { historyOf, isDeletion, orderOf } from '../support/history.ts';
import { useNamespace } from '../support/namespace.ts';
import { deletePod, runInPod } from '../support/pods.ts';
import { requestsFor } from '../support/requests.ts';
import { blockNewPods, client } from '../support/sandbox.ts';
import { expectEnsemble, expectNoWriteLost, expectRolesToMatch } from '../support/zookeeper-checks.ts';
import { crashServer, leaderOf, serverOf, startZooKeeperWriter, zkCli, zookeeperSpec } from '../support/zookeeper.ts';

const namespace = useNamespace('zookeeper-healing');
const cluster = { namespace, name: 'zk' };
const server = (ordinal) => serverOf(cluster, ordinal);
const all = [0, 1, 2].map(server);
const requests = requestsFor(client, cluster);
let writer;

beforeAll(async () => {
  await createCluster(cluster, zookeeperSpec());
  await untilPhase(cluster);
  writer = await startZooKeeperWriter(cluster);
});

/** Does harm to one server, which must come back, with all the data, while the others keep running. */
async function expectToHeal(victim, harm) {
  const { [victim.name]: harmed, ...others } = await incarnationsOf(cluster);
  await harm();
  await expect.poll(async () => (await incarnationsOf(cluster))[victim.name] ?? harmed).not.toBe(harmed);
  await expectRolesToMatch(cluster);
  await untilPhase(cluster);
  expect(await incarnationsOf(cluster)).toMatchObject(others);
  await expectNoWriteLost(writer, victim);
}

async function expectOrderlyRollout() {
  const leader = await leaderOf(cluster);
  using pods = await historyOf(Pod, partsOf(cluster));
  await restartComponent(cluster);

  const order = orderOf(pods, isDeletion);
  expect(order.toSorted()).toEqual(namesOf(await podsOf(cluster)));
  expect(order.at(-1)).toBe(leader.name);
  const away = new Set();
  for (const change of pods.changes) {
    const { name, labels } = change.object.metadata;
    if (isDeletion(change)) away.add(name);
    else if (isReady(change.object) || labels[LABEL.role]) away.delete(name);
    expect(away.size).toBeLessThan(2);
  }
  const isHandOver = ({ object }) =>
    object.metadata.labels[LABEL.role] === 'leader' && object.metadata.name !== leader.name;
  const handOver = pods.changes.findIndex(isHandOver);
  const stop = pods.changes.findIndex((change) => isDeletion(change) && change.object.metadata.name === leader.name);
  expect(handOver).toBeGreaterThan(-1);
  expect(handOver).toBeLessThan(stop);
}

async function loseClaims(pod, templates) {
  const claims = templates.map((template) => ({ namespace, name: `${template}-${pod.name}` }));
  const { metadata } = await client.get(Pod, pod);
  await Promise.all(claims.map((claim) => client.delete(Claim, claim)));
  await client.delete(Pod, pod, { uid: metadata.uid });
}

test('role labels and Services match what each server says, and a wrong label is put right', async () => {
  await expectEnsemble(cluster, [0, 1, 2]);
  await expectRolesToMatch(cluster);
  await Promise.all(all.map((pod) => client.patch(Pod, pod, { metadata: { labels: { [LABEL.role]: 'leader' } } })));
  await expectRolesToMatch(cluster);
});

test('only the admin account may change the membership', async () => {
  const { username, password } = await accountOf(cluster, 'zookeeper', 'admin');
  // Removing a server that is not there is a reconfiguration that changes nothing.
  expect(await zkCli(server(0), 'reconfig -remove 77')).toMatch(/Insufficient permission/);
  expect(await zkCli(server(0), `addauth digest ${username}:${password}`, 'reconfig -remove 77')).toMatch(
    /Committed new configuration/,
  );
});

test('no password is in an argument list, a log, an event, a status or a ConfigMap', () =>
  expectPasswordsHidden(cluster, 'QuorumPeerMain'));

test('no acknowledged write is lost when the leader is killed', async () => {
  const leader = await leaderOf(cluster);
  await expectToHeal(leader, () => crashServer(leader));
  await expectNoWriteLost(writer, ...all);
});

test('a rollout takes one server at a time, followers first, and the leader after it has handed over', async () => {
  await expectOrderlyRollout();
  await expectEnsemble(cluster, [0, 1, 2]);
  await expectNoWriteLost(writer, ...all);
});

test('a deleted pod comes back on its own volumes', async () => {
  const [leader, claims] = [await leaderOf(cluster), await claimsOf(cluster)];
  await expectToHeal(leader, () => deletePod(leader));
  expect(uidsOf(await claimsOf(cluster))).toEqual(uidsOf(claims));
});

test('a server that was stopped before it could record a new epoch starts again', async () => {
  await expectToHeal(server(2), async () => {
    await runInPod(server(2), ['bash', '-c', 'cd /data/version-2; printf %s $(($(<currentEpoch) - 1)) >currentEpoch']);
    await crashServer(server(2));
  });
});

test('a server that loses both its volumes fetches the data from the others', async () => {
  const before = uidsOf(await claimsOf(cluster));
  await expectToHeal(server(0), () => loseClaims(server(0), ['data', 'snapshot-log']));
  expect(uidsOf(await claimsOf(cluster)).filter((uid) => !before.includes(uid))).toHaveLength(2);
});

test('a server that loses only the claim of its snapshots heals', async () => {
  await expectToHeal(server(1), () => loseClaims(server(1), ['data']));
});

test('a server that finds its transaction log gone does not serve from its snapshots alone', async () => {
  await expectToHeal(server(2), async () => {
    await runInPod(server(2), ['rm', '-r', '/datalog/version-2']);
    await crashServer(server(2));
  });
  await expectEnsemble(cluster, [0, 1, 2]);
});

test('a shrink without quorum is held until the quorum is back', async () => {
  // Were the leader among those that go, it would hand over in time, and there would be no loss of quorum to test.
  const { name: instanceName } = await leaderOf(cluster);
  if (instanceName !== server(0).name) {
    await requests.run({
      type: 'Switchover',
      switchover: [{ componentName: 'zookeeper', instanceName, candidateName: server(0).name }],
    });
  }
  const claims = uidsOf(await claimsOf(cluster));
  const unblock = await blockNewPods(namespace);
  await Promise.all([1, 2].map((ordinal) => deletePod(server(ordinal), { gracePeriodSeconds: 1 })));
  await editComponent(cluster, { replicas: 1 });

  const { status } = await untilMessage(cluster, /exceeded quota/);
  expect(status.phase).not.toBe('Running');
  const kept = (await claimsOf(cluster)).filter(({ metadata }) => !metadata.deletionTimestamp);
  expect(uidsOf(kept)).toEqual(claims);

  await unblock();
  await untilPhase(cluster);
  await expectEnsemble(cluster, [0]);
  await expectNoWriteLost(writer, server(0));
});

test('two servers, which need each other for a quorum, can be rolled', async () => {
  await changeComponent(cluster, { replicas: 2 });
  await expectEnsemble(cluster, [0, 1]);
  await expectOrderlyRollout();
  await expectEnsemble(cluster, [0, 1]);
  await expectNoWriteLost(writer, server(0), server(1));
});
