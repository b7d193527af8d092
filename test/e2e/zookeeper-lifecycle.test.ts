// A ZooKeeper 3.8 ensemble is stopped, deleted and made again. Each test starts where the last one ended.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Claim, Secret } from '../../src/api/core.ts';
import {
  accountOf,
  changeComponent,
  claimsOf,
  createCluster,
  deleteCluster,
  editComponent,
  incarnationsOf,
  podsOf,
  uidsOf,
  untilMessage,
  untilPhase,
  waitOn,
} from '../support/clusters.ts';
import { useNamespace } from '../support/namespace.ts';
import { logsOf, tryInPod } from '../support/pods.ts';
import { client } from '../support/sandbox.ts';
import { expectEnsemble, expectRolesToMatch } from '../support/zookeeper-checks.ts';
import { childrenOf, fourLetters, modesOf, serverOf, zkCli, zookeeperSpec } from '../support/zookeeper.ts';

const namespace = useNamespace('zookeeper-lifecycle');
const cluster = { namespace, name: 'zk' };
const server = (ordinal) => serverOf(cluster, ordinal);
const claim = (name) => ({
  name,
  spec: { storageClassName: '', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '20Gi' } } },
});
const spec = (fields) =>
  zookeeperSpec({
    serviceVersion: '3.8.6',
    volumeClaimTemplates: [claim('data'), claim('snapshot-log')],
    persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain' },
    ...fields,
  });

async function stop() {
  await editComponent(cluster, { stop: true });
  await untilPhase(cluster, 'Stopped');
}

test('an invalid Cluster says why, makes no pod, and runs once it is put right', async () => {
  await createCluster(cluster, spec({ serviceVersion: '3.8', replicas: 2 }));
  const { status } = await untilPhase(cluster, 'Failed');
  expect(status.message).toMatch(/componentSpecs\[0\]\.serviceVersion: "3\.8" is not offered; choose .*3\.8\.6/);
  expect(await podsOf(cluster)).toEqual([]);

  await changeComponent(cluster, { serviceVersion: '3.8.6' });
  expect(await fourLetters(server(0), 'srvr')).toMatch(/^Zookeeper version: 3\.8\.6/);
});

test('version 3.8 scales by reconfiguration too', async () => {
  await zkCli(server(0), 'create /kept', 'create /kept/first');
  const before = await incarnationsOf(cluster);
  await changeComponent(cluster, { replicas: 3 });
  await expectEnsemble(cluster, [0, 1, 2]);
  await expectRolesToMatch(cluster);
  expect(await incarnationsOf(cluster)).toMatchObject(before);
  expect(await childrenOf(server(2), '/kept')).toEqual(['first']);
});

test('an invalid edit says why, and leaves the servers alone', async () => {
  const before = await incarnationsOf(cluster);
  await editComponent(cluster, { resources: { limits: { memory: '64Mi' } } });
  await untilMessage(cluster, /resources\.limits\.memory: 64Mi is too little/);
  await changeComponent(cluster, { resources: spec().componentSpecs[0].resources });
  expect(await incarnationsOf(cluster)).toEqual(before);
});

test('stop removes the pods, and start brings the data back', async () => {
  await stop();
  expect(await podsOf(cluster)).toEqual([]);
  await changeComponent(cluster, { stop: undefined });
  await expectEnsemble(cluster, [0, 1, 2]);
  expect(await childrenOf(server(1), '/kept')).toEqual(['first']);
});

test('a Cluster of the same name picks up retained volumes and their credentials', async () => {
  const account = await accountOf(cluster, 'zookeeper', 'admin');
  const claims = uidsOf(await claimsOf(cluster));
  await deleteCluster(cluster);
  expect(await podsOf(cluster)).toEqual([]);

  await createCluster(cluster, spec());
  await untilPhase(cluster);
  expect(uidsOf(await claimsOf(cluster))).toEqual(claims);
  expect(await accountOf(cluster, 'zookeeper', 'admin')).toEqual(account);
  await expectEnsemble(cluster, [0, 1, 2]);
  expect(await childrenOf(server(0), '/kept')).toEqual(['first']);
});

test('empty members never found a second ensemble, even as a majority', async () => {
  await stop();
  const empty = [server(0), server(1)];
  const lost = empty.flatMap(({ name }) => [`data-${name}`, `snapshot-log-${name}`]);
  await Promise.all(lost.map((name) => client.delete(Claim, { namespace, name })));
  await expect.poll(() => claimsOf(cluster)).toHaveLength(2);
  await editComponent(cluster, { stop: undefined });

  // Founders agree within two or three votes from each other. These have had many more.
  const votesHeard = async (pod, from) => (await logsOf(pod)).split(`my state:LOOKING; n.sid:${from},`).length - 1;
  const haveVoted = async () => Math.min(await votesHeard(server(0), 1), await votesHeard(server(1), 0)) >= 8;
  await waitOn(cluster, 'the empty servers to hold an election', haveVoted);
  expect(Object.values(await modesOf(cluster))).toEqual([undefined, undefined, undefined]);
  await untilMessage(cluster, /a server with an empty disk does not vote/);
});

test('the documented way to go on from the one survivor brings its data back to all', async () => {
  const manual = readFileSync(new URL('../../docs/zookeeper.md', import.meta.url), 'utf8');
  const [, command] = /^kubectl exec C-K-1 -- bash -c '(.*)'$/m.exec(manual);
  await tryInPod(server(1), ['bash', '-c', command]);
  await untilPhase(cluster);
  expect(await childrenOf(server(0), '/kept')).toEqual(['first']);
});

test('a new password does not hold up a scale-in that comes with it', async () => {
  const secret = { namespace, name: 'zk-zookeeper-account-admin' };
  await client.patch(Secret, secret, { stringData: { password: 'a new one' } });
  await changeComponent(cluster, { replicas: 2 });
  await expectEnsemble(cluster, [0, 1]);
  expect((await client.get(Secret, secret)).data['password-in-use']).toBe(btoa('a new one'));
});
