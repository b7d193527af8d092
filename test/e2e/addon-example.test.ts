// The chart in examples/addon, installed with Helm: a real Valkey that only scripts drive. Its tests share one Cluster.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { Secret } from '../../src/api/core.ts';
import { kubeconfigPath } from '../../src/sandbox/index.ts';
import { packageDirectory } from '../../src/sandbox/paths.ts';
import { run } from '../../src/sandbox/programs.ts';
import { toolPath } from '../../src/sandbox/tools.ts';
import {
  accountOf,
  changeComponent,
  createCluster,
  incarnationsOf,
  restartComponent,
  rolesOf,
  untilPhase,
} from '../support/clusters.ts';
import { useNamespace } from '../support/namespace.ts';
import { endpointsOf, runInPod } from '../support/pods.ts';
import { requestsFor } from '../support/requests.ts';
import { client, uniqueName } from '../support/sandbox.ts';

const chart = join(packageDirectory, 'examples/addon');
const componentDef = uniqueName('shelf');
const home = useNamespace('addons');
const helm = async (...words: string[]) =>
  run([await toolPath('helm'), ...words, '--namespace', home, '--kubeconfig', kubeconfigPath]);
beforeAll(() => helm('install', 'shelf', chart, '--set', `name=${componentDef}`).then(() => {}));
afterAll(() => helm('uninstall', 'shelf'));

const namespace = useNamespace('shelf');
const cluster = { namespace, name: 'books' };
const requests = requestsFor(client, cluster);
const componentName = 'shelf';
const member = (ordinal: number) => `books-shelf-${ordinal}`;

const ask = async (name: string, ...lines: string[]) =>
  (await runInPod({ namespace, name }, ['valkey-cli'], { input: `${lines.join('\n')}\n` })).trim();
const readAs = async (name: string, { username, password }) => ask(name, `auth ${username} "${password}"`, 'get title');
const switchOver = (instanceName: string, candidateName?: string) =>
  requests.run({ type: 'Switchover', switchover: [{ componentName, instanceName, candidateName }] });
const configure = (value: string, phase?: 'Failed') =>
  requests.run(
    { type: 'Reconfiguring', reconfigures: [{ componentName, parameters: [{ key: 'maxclients', value }] }] },
    phase,
  );

/** The one member that the labels, the Service and the servers all take for the primary. */
async function primary(): Promise<string> {
  const roles = Object.entries(await rolesOf(cluster));
  const [[name]] = roles.filter(([, role]) => role === 'primary');
  for (const [other] of roles) expect(await ask(other, 'role')).toMatch(other === name ? /^master/ : /^slave/);
  await expect.poll(() => endpointsOf({ namespace, name: 'books-shelf' })).toEqual([name]);
  return name;
}

let first;
beforeAll(async () => {
  const { spec } = parse(readFileSync(join(chart, 'cluster.yaml'), 'utf8'));
  Object.assign(spec.componentSpecs[0], { componentDef });
  await createCluster(cluster, spec);
  await untilPhase(cluster);
  first = await incarnationsOf(cluster);
});

test('postProvision makes the first primary, and every member gets the account', async () => {
  expect(await primary()).toBe(member(0));
  expect(await ask(member(0), 'set title Walden', 'wait 1 0')).toBe('OK\n1');
  expect(await readAs(member(1), await accountOf(cluster, componentName, 'reader'))).toBe('OK\nWalden');
});

test('a changed password reaches the servers, and the old one stops working', async () => {
  const old = await accountOf(cluster, componentName, 'reader');
  const password = `it's $(id) *`;
  await client.patch(Secret, { namespace, name: 'books-shelf-account-reader' }, { stringData: { password } });
  await expect.poll(() => readAs(member(1), { ...old, password })).toBe('OK\nWalden');
  expect(await readAs(member(0), old)).toMatch(/^WRONGPASS/);
});

test('a parameter is set in every server, and one that they refuse fails the request', async () => {
  await configure('321');
  expect((await configure('many', 'Failed')).message).toContain("argument couldn't be parsed into an integer");
  await untilPhase(cluster);
  for (const name of [member(0), member(1)]) expect(await ask(name, 'config get maxclients')).toBe('maxclients\n321');
});

test('a switchover needs no candidate', async () => {
  await switchOver(member(0));
  expect(await primary()).toBe(member(1));
});

test('the primary gives a newcomer its accounts', async () => {
  await changeComponent(cluster, { replicas: 3 });
  expect(await readAs(member(2), await accountOf(cluster, componentName, 'reader'))).toBe('OK\nWalden');
});

test('a switchover goes to its candidate, who hands over again before it is scaled in', async () => {
  // As when it found the primary through the Service, just before that had moved.
  await ask(member(2), `replicaof ${member(0)}.books-shelf-headless 6379`);
  await expect.poll(() => ask(member(0), 'info replication')).toMatch(/ip=books-shelf-2\..*state=online/);
  await switchOver(member(1), member(2));
  expect(await primary()).toBe(member(2));
  expect(await ask(member(2), 'set author Thoreau')).toBe('OK');
  await changeComponent(cluster, { replicas: 2 });
  expect(await ask(await primary(), 'get author')).toBe('Thoreau');
  expect(await incarnationsOf(cluster)).toEqual(first);
});

test.runIf(process.env.KEELSON_TEST_LONG)('a restart moves the primary first, and keeps the data', async () => {
  const before = await primary();
  await restartComponent(cluster);
  const after = await primary();
  expect(after).not.toBe(before);
  expect(await ask(after, 'mget title author')).toBe('Walden\nThoreau');
});

test.runIf(process.env.KEELSON_TEST_LONG)('a first member with an empty volume founds no second group', async () => {
  if ((await primary()) === member(0)) await switchOver(member(0));
  const rebuildFrom = [{ componentName, inPlace: true, instances: [{ name: member(0) }] }];
  await requests.run({ type: 'RebuildInstance', rebuildFrom });
  expect(await primary()).toBe(member(1));
  expect(await readAs(member(0), await accountOf(cluster, componentName, 'reader'))).toBe('OK\nWalden');
});
