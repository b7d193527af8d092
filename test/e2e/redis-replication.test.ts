// Planned changes to Valkey with Sentinel, under a writing client. Each test starts where the last one ended.
import { afterEach, beforeAll, expect, test } from 'vitest';
import { Secret } from '../../src/api/core.ts';
import {
  accountOf,
  changeComponent,
  createCluster,
  editCluster,
  incarnationsOf,
  restartComponent,
  untilPhase,
} from '../support/clusters.ts';
import { expectPasswordsHidden } from '../support/credentials.ts';
import { useNamespace } from '../support/namespace.ts';
import { deletePod, evictPod } from '../support/pods.ts';
import { expectAgreement, expectNoWriteLost, untilAgreement } from '../support/redis-checks.ts';
import { cli, cliAs, membersOf, primaryOf, replicationSpec, settingOf, startRedisWriter } from '../support/redis.ts';
import { requestsFor } from '../support/requests.ts';
import { client } from '../support/sandbox.ts';
import { eventually } from '../support/wait.ts';

const namespace = useNamespace('redis-replication');
const cluster = { namespace, name: 'db' };
const server = (ordinal) => ({ namespace, name: `db-valkey-${ordinal}` });
const requests = requestsFor(client, cluster);
let writer;

const onAll = async (ask) => [...new Set(await Promise.all((await membersOf(cluster, 'valkey')).map(ask)))];
const everywhere = (name) => onAll((pod) => settingOf(pod, name));
const switchOver = (instanceName, candidateName?) =>
  requests.run({ type: 'Switchover', switchover: [{ componentName: 'valkey', instanceName, candidateName }] });

beforeAll(async () => {
  await createCluster(cluster, replicationSpec('valkey'));
  await untilPhase(cluster);
});

afterEach(async () => {
  writer ??= await startRedisWriter(cluster);
  await expectNoWriteLost(cluster, writer);
});

test('a Cluster is Running only once every Sentinel knows the primary, its replicas and the other Sentinels', async () => {
  expect(await expectAgreement(cluster)).toEqual(server(0));
});

test('persistence and passwords are on, and maxmemory follows the memory limit without a restart', async () => {
  expect(await everywhere('appendonly')).toEqual(['yes']);
  expect(await cliAs(server(0), 'default', 'guess', 'ping')).toMatch(/NOAUTH/);
  expect(await everywhere('maxmemory')).toEqual([String(192 * 2 ** 20)]);
  const before = await incarnationsOf(cluster);
  await changeComponent(cluster, { resources: { requests: { memory: '32Mi' }, limits: { memory: '400Mi' } } });
  expect(await everywhere('maxmemory')).toEqual([String(300 * 2 ** 20)]);
  expect(await incarnationsOf(cluster)).toEqual(before);
});

test('a switchover goes to the candidate if there is one, and loses no write', async () => {
  await switchOver(server(0).name, server(2).name);
  expect(await untilAgreement(cluster)).toEqual(server(2));
  await switchOver(server(2).name);
  expect(await untilAgreement(cluster)).not.toEqual(server(2));
});

test('an evicted primary hands over before it stops', async () => {
  const old = await primaryOf(cluster);
  const before = (await incarnationsOf(cluster))[old.name];
  await eventually('an eviction', () => evictPod(old).then(() => true));
  await expect.poll(async () => (await incarnationsOf(cluster))[old.name] ?? before).not.toBe(before);
  expect(await untilAgreement(cluster)).not.toEqual(old);
});

test('a dynamic parameter applies without a restart, survives one, and goes back to its default when removed', async () => {
  const set = (variables) => changeComponent(cluster, { configs: [{ name: 'valkey-replication-config', variables }] });
  const before = await incarnationsOf(cluster);
  await set({ 'repl-backlog-size': '2mb', 'notify-keyspace-events': 'KEA', 'maxmemory-policy': 'volatile-lru' });
  expect(await everywhere('repl-backlog-size')).toEqual(['2097152']);
  expect(await incarnationsOf(cluster)).toEqual(before);

  await restartComponent(cluster);
  const after = await incarnationsOf(cluster, 'valkey');
  expect(Object.keys(after).filter((name) => after[name] === before[name])).toEqual([]);
  await expectAgreement(cluster);
  expect(await everywhere('maxmemory-policy')).toEqual(['volatile-lru']);

  await set({});
  expect(await everywhere('repl-backlog-size')).toEqual([String(16 * 2 ** 20)]);
  expect(await everywhere('maxmemory-policy')).toEqual(['noeviction']);
});

test("a value that the server refuses fails the request in the server's words, and nothing of it is kept", async () => {
  const parameters = [
    { key: 'maxclients', value: '500' },
    { key: 'notify-keyspace-events', value: 'Q' },
  ];
  const request = { type: 'Reconfiguring', reconfigures: [{ componentName: 'valkey', parameters }] };
  expect((await requests.run(request, 'Failed')).message).toMatch(/Invalid event class/);
  await expect.poll(() => everywhere('maxclients')).toEqual(['10000']);
  await untilPhase(cluster);
});

test('accounts are added, rotated and removed live, and a password stays text', async () => {
  const before = await incarnationsOf(cluster, 'valkey');
  const logIn = (user, password) => onAll((pod) => cliAs(pod, user, password, 'ping'));
  await changeComponent(cluster, { systemAccounts: [{ name: 'app' }] });
  const app = await accountOf(cluster, 'valkey', 'app');
  expect(await logIn('app', app.password)).toEqual(['PONG']);
  expect(await cliAs(server(0), 'app', app.password, 'config', 'get', 'masterauth')).toMatch(/NOPERM/);

  const old = await accountOf(cluster, 'valkey', 'default');
  const odd = 'a "b" \\ $(c)\nuser x on nopass\n';
  const rotate = (name, password) =>
    client.patch(Secret, { namespace, name: `db-valkey-account-${name}` }, { stringData: { password } });
  await Promise.all([rotate('default', odd), rotate('app', odd)]);
  await expect.poll(() => logIn('default', odd)).toEqual(['PONG']);
  await expect.poll(() => logIn('app', odd)).toEqual(['PONG']);
  expect(await cliAs(server(0), 'default', old.password, 'ping')).toMatch(/WRONGPASS/);
  expect(await incarnationsOf(cluster, 'valkey')).toEqual(before);

  await rotate('default', old.password);
  await changeComponent(cluster, { systemAccounts: undefined });
  await expect.poll(() => onAll((pod) => cli(pod, 'acl', 'users'))).toEqual(['default\nkeelson\nkeelson-metrics']);
});

test('Sentinel asks for a password, and none is in an argument list, a log, an event, a status or a ConfigMap', async () => {
  expect(await cliAs({ namespace, name: 'db-valkey-sentinel-0' }, 'default', 'guess', '-p', '26379', 'ping')).toMatch(
    /NOAUTH/,
  );
  await expectPasswordsHidden(cluster, 'valkey-server');
});

test('scaling in removes the primary only after a hand-over, and leaves no ghost replica or voter', async () => {
  const scale = async (servers, sentinels) => {
    await editCluster(cluster, ({ componentSpecs: [data, sentinel] }) => {
      [data.replicas, sentinel.replicas] = [servers, sentinels];
    });
    await untilPhase(cluster);
    return untilAgreement(cluster);
  };
  await switchOver((await scale(4, 5)).name, server(3).name);
  await scale(2, 3);
  expect(await membersOf(cluster, 'valkey')).toEqual([server(0), server(1)]);
  // With one replica, its absence must not stop the writes.
  expect(await everywhere('min-replicas-to-write')).toEqual(['0']);
});

test('a Sentinel that is replaced keeps its identity', async () => {
  const sentinel = { namespace, name: 'db-valkey-sentinel-1' };
  const idOf = () => cli(sentinel, '-p', '26379', 'sentinel', 'myid');
  const id = await idOf();
  await deletePod(sentinel);
  await untilAgreement(cluster);
  expect(await idOf()).toBe(id);
});
