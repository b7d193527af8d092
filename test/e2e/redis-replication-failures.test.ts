// Valkey with Sentinel is crashed, cut off and robbed of its data. Each test starts where the last one ended.
import { beforeAll, expect, test } from 'vitest';
import { Pod } from '../../src/api/core.ts';
import { LABEL } from '../../src/api/labels.ts';
import { createCluster, incarnationsOf, rolesOf, untilMessage, untilPhase } from '../support/clusters.ts';
import { useNamespace } from '../support/namespace.ts';
import { killOperator, untilOperatorReady } from '../support/operator.ts';
import { endpointsOf, runInPod } from '../support/pods.ts';
import {
  cutOff,
  dropPackets,
  expectNoWriteLost,
  loseVolume,
  startCluster,
  stopCluster,
  untilAgreement,
} from '../support/redis-checks.ts';
import { cli, crashServer, membersOf, primaryOf, replicationSpec, roleOf, startRedisWriter } from '../support/redis.ts';
import { requestsFor } from '../support/requests.ts';
import { client } from '../support/sandbox.ts';

const namespace = useNamespace('redis-failures');
const cluster = { namespace, name: 'db' };
const service = { namespace, name: 'db-valkey-valkey' };
let writer;

beforeAll(async () => {
  await createCluster(cluster, replicationSpec('valkey'));
  await untilPhase(cluster);
  writer = await startRedisWriter(cluster);
});

const replicasOf = async (primary) => (await membersOf(cluster, 'valkey')).filter(({ name }) => name !== primary.name);

/** Writes a key that both replicas have confirmed. Returns a check that every member has it. */
async function mark(primary) {
  const key = crypto.randomUUID();
  const replicated = `printf 'set ${key} kept\\nwait 2 5000\\n' | valkey-cli`;
  await expect.poll(() => runInPod(primary, ['sh', '-c', replicated])).toBe('OK\n2\n');
  return async () => {
    for (const member of await membersOf(cluster, 'valkey')) expect(await cli(member, 'get', key)).toBe('kept');
  };
}

async function harm(pod, action) {
  const before = (await incarnationsOf(cluster))[pod.name];
  await action();
  await expect.poll(async () => (await incarnationsOf(cluster))[pod.name] ?? before).not.toBe(before);
}

test('a wrong role label is put right', async () => {
  const roles = await rolesOf(cluster);
  const primary = await primaryOf(cluster);
  const [replica] = await replicasOf(primary);
  await client.patch(Pod, primary, { metadata: { labels: { [LABEL.role]: null } } });
  await client.patch(Pod, replica, { metadata: { labels: { [LABEL.role]: 'primary' } } });
  await expect.poll(() => rolesOf(cluster)).toEqual(roles);
});

test('a switchover whose operator is killed half-way ends with one primary, every write, and nothing paused', async () => {
  const old = await primaryOf(cluster);
  const [heir] = await replicasOf(old);
  const members = await membersOf(cluster, 'valkey');
  await writer.untilWriting();

  // The heir's promotion is lost on its way, which holds the hand-over where the old primary has paused and stepped down.
  const [from, to] = [await untilOperatorReady(), await client.get(Pod, heir)].map(({ status }) => status.podIP);
  const promotion = Buffer.from('*3\r\n$9\r\nREPLICAO');
  await dropPackets(`ip saddr ${from} ip daddr ${to} tcp dport 6379 @ih,0,128 0x${promotion.toString('hex')}`);
  const requests = requestsFor(client, cluster);
  const switchover = [{ componentName: 'valkey', instanceName: old.name, candidateName: heir.name }];
  const request = await requests.make({ type: 'Switchover', switchover });
  await expect.poll(() => Promise.all([old, heir].map(roleOf))).toEqual(['slave', 'slave']);
  await killOperator();

  await requests.endsAs(request, 'Succeed');
  expect(await untilAgreement(cluster)).toEqual(heir);
  await expectNoWriteLost(cluster, writer);
  for (const member of members)
    await expect.poll(() => cli(member, 'info', 'clients'), { timeout: 10_000 }).toMatch(/^paused_actions:none/m);
});

test('a cut-off primary stops acknowledging a client that is already connected, and returns as a replica', async () => {
  const old = await primaryOf(cluster);
  const heal = await cutOff(old);
  const session = "valkey-cli -r 300 -i 0.1 incr isolated 2>&1 | grep -m 1 -v '^[0-9]'";
  expect(await runInPod(old, ['sh', '-c', session])).toMatch(/NOREPLICAS/);

  await expect.poll(async () => (await endpointsOf(service)).filter((name) => name !== old.name)).toHaveLength(1);
  const since = Date.now();
  await writer.untilWriting();
  expect(await endpointsOf(service)).not.toContain(old.name);
  expect(await roleOf(old)).toBe('master');

  await heal();
  expect(await untilAgreement(cluster)).not.toEqual(old);
  await expectNoWriteLost(cluster, writer, since);
  expect(await cli(old, 'exists', 'isolated')).toBe('0');
});

test('a primary that crashes and is back empty before Sentinel notices does not wipe its replicas', async () => {
  const old = await primaryOf(cluster);
  const expectKept = await mark(old);
  await runInPod(old, ['rm', '-r', '/data/appendonlydir']);
  await runInPod(old, ['rm', '-f', '/data/dump.rdb']);
  await harm(old, () => crashServer(old));
  expect(await untilAgreement(cluster)).not.toEqual(old);
  await expectKept();
});

test('a primary whose volume is lost is rebuilt from the others', async () => {
  const old = await primaryOf(cluster);
  await writer.untilWriting();
  const since = Date.now();
  await harm(old, () => loseVolume(old));
  expect(await untilAgreement(cluster)).not.toEqual(old);
  await expectNoWriteLost(cluster, writer, since);
});

test('a full stop and start ends with the same one primary, and every write', async () => {
  const old = await primaryOf(cluster);
  const since = Date.now();
  await writer.untilWriting();
  await stopCluster(cluster);
  await startCluster(cluster);
  await untilPhase(cluster);
  expect(await untilAgreement(cluster)).toEqual(old);
  await expectNoWriteLost(cluster, writer, since);
});

test('when the last primary is back with stale data, an absent member blocks the choice, and then the newest leads', async () => {
  const old = await primaryOf(cluster);
  await expect.poll(() => runInPod(old, ['cat', '/data/position'])).toMatch(/^running/);
  await runInPod(old, ['sh', '-c', 'mkdir /data/old && cp -r /data/appendonlydir /data/position /data/old']);
  const expectKept = await mark(old);

  // With one replica cut off and the other just restarted, nobody that is running has a right to lead.
  const [absent, restarted] = await replicasOf(old);
  const heal = await cutOff(absent);
  const restore = 'rm -r /data/appendonlydir && cp -r /data/old/* /data && touch /tmp/stopping';
  await runInPod(old, ['sh', '-c', restore]);
  await runInPod(restarted, ['sh', '/keelson/config/check.sh', 'stop']);
  await Promise.all([old, restarted].map((pod) => harm(pod, () => crashServer(pod))));
  await untilMessage(cluster, new RegExp(`${absent.name}.*(newest data|does not answer)`));
  await expect.poll(() => Promise.all([old, restarted].map(roleOf))).toEqual(['slave', 'slave']);

  await heal();
  expect(await untilAgreement(cluster)).not.toEqual(old);
  await expectKept();
});
