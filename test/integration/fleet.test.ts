// Two releases of the chart share one API server, each confined to namespaces of its own. The tests share them, so run
// the file whole.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Claim, Lease, Namespace, Pod, Secret } from '../../src/api/core.ts';
import { Backup, BackupRepo, Cluster, ComponentDefinition } from '../../src/api/kinds.ts';
import { chartDirectory } from '../../src/cli/install-crds.ts';
import { Deployment } from '../../src/cli/install-release.ts';
import { toolPath } from '../../src/sandbox/index.ts';
import { run } from '../../src/sandbox/programs.ts';
import { asReleaseIn } from '../support/chart-permissions.ts';
import { command, installDefinitions, shardedCluster, startControlPlane } from '../support/simulation.ts';

/** The namespaces that each manages, by the namespace that it runs in. */
const SHARES = { east: ['east-1', 'east-2'], west: ['west-1'] };
const HOMES = Object.keys(SHARES);
const MANAGED = Object.values(SHARES).flat();

const directory = mkdtempSync(join(tmpdir(), 'keelson-audit-'));
const processes = new Map();
let plane;
let client;

const create = (kind, metadata, fields = {}) =>
  client.create(kind, { apiVersion: kind.apiVersion, kind: kind.kind, metadata, ...fields });
const statusOf = async (kind, ref) => (await client.get(kind, ref))?.status;
const leaseOf = (namespace) => client.get(Lease, { namespace, name: 'keelson' });

/** Their images differ, as they do while one of them is being upgraded. */
async function install(home, watchNamespaces, release = 'keelson') {
  const values = { image: `example.invalid/keelson:${home}`, watchNamespaces, addons: { namespaces: ['addons'] } };
  const target = [`--kubeconfig=${plane.kubeconfig}`, `--namespace=${home}`, '--create-namespace', '--skip-crds'];
  await run([await toolPath('helm'), 'install', release, chartDirectory, '--values=-', ...target], {
    input: JSON.stringify(values),
  });
}

/** Runs what the release's Deployment would, as its service account. */
async function start(home) {
  const [{ args, image }] = (await client.get(Deployment, { namespace: home, name: 'keelson' })).spec.template.spec
    .containers;
  const flags = [`--kubeconfig=${await asReleaseIn(plane.server, home)}`, '--port=0', '--log-level=error'];
  const env = { ...process.env, POD_NAMESPACE: home, POD_NAME: `${home}-pod`, KEELSON_IMAGE: image };
  processes.set(home, spawn(process.execPath, [command, ...args, ...flags], { stdio: 'inherit', env }));
}

const kill = async (home) => processes.get(home)?.kill('SIGKILL') && (await once(processes.get(home), 'exit'));

/** Every write that an operator has sent, whether or not it was allowed or changed anything. */
function writes() {
  const lines = readFileSync(join(directory, 'audit.log'), 'utf8').split('\n').slice(0, -1);
  return lines.map((line) => {
    const { user, verb, objectRef } = JSON.parse(line);
    return { home: user.username.split(':')[2], verb, ...objectRef };
  });
}

/** What else the operators write while each renews its lease twice, which is time enough for a quarrel to show. */
async function writesWhileIdle() {
  const before = writes().length;
  const renewals = (home) =>
    writes()
      .slice(before)
      .filter((write) => write.home === home && write.resource === 'leases');
  await expect.poll(() => HOMES.every((home) => renewals(home).length >= 2), { interval: 200 }).toBe(true);
  return writes()
    .slice(before)
    .filter(({ resource }) => resource !== 'leases')
    .map(({ home, verb, resource, name }) => `${home}: ${verb} ${resource} ${name}`);
}

const expectRest = () => expect.poll(async () => [...new Set(await writesWhileIdle())]).toEqual([]);

async function runCluster(namespace, shards) {
  const { metadata } = await client.apply(Cluster, {
    ...shardedCluster('db', { shards }),
    metadata: { namespace, name: 'db' },
  });
  await expect
    .poll(() => statusOf(Cluster, metadata))
    .toMatchObject({ phase: 'Running', shardings: { shard: { readyShards: shards } } });
}

beforeAll(async () => {
  const rule = { level: 'Metadata', userGroups: ['system:serviceaccounts'], omitStages: ['RequestReceived'] };
  const rules = [{ ...rule, verbs: ['create', 'update', 'patch', 'delete'] }];
  writeFileSync(join(directory, 'policy'), JSON.stringify({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules }));
  plane = await startControlPlane([
    `--audit-policy-file=${join(directory, 'policy')}`,
    `--audit-log-path=${join(directory, 'audit.log')}`,
  ]);
  ({ client } = plane);
  await installDefinitions(client);
  for (const name of [...MANAGED, 'addons']) await create(Namespace, { name });
});

afterAll(async () => {
  await Promise.all(HOMES.map(kill));
  await plane?.stop();
  rmSync(directory, { recursive: true });
});

test('two releases install side by side, and each operator holds a lease of its own', async () => {
  for (const home of HOMES) await install(home, SHARES[home]);
  await Promise.all(HOMES.map(start));
  for (const home of HOMES) await expect.poll(() => leaseOf(home)).toHaveProperty('spec.holderIdentity', `${home}-pod`);
});

test("Helm refuses a release that would share another's lease or one of its namespaces", async () => {
  await expect(install('east', ['addons'], 'second')).rejects.toThrow('"keelson-lease" in namespace "east" exists');
  await expect(install('north', ['west-1'], 'second')).rejects.toThrow('"keelson" in namespace "west-1" exists');
});

test('each brings its own Clusters to Running', async () => {
  await Promise.all(MANAGED.map((namespace) => runCluster(namespace, 1)));
});

test('they agree on the definitions and the BackupRepos, and then write nothing', async () => {
  const credential = { namespace: 'east-1', name: 'keys' };
  await create(Secret, credential, { stringData: { accessKeyId: 'id', secretAccessKey: 'secret' } });
  const bucket = { storageProviderRef: 's3-compatible', config: { bucket: 'backups', endpoint: 'store.invalid' } };
  await create(BackupRepo, { name: 'bucket' }, { spec: { ...bucket, credential } });
  await create(
    BackupRepo,
    { name: 'stray' },
    { spec: { ...bucket, credential: { ...credential, namespace: 'addons' } } },
  );
  const volumes = { storageProviderRef: 'pvc', volumeCapacity: '1Gi', pvReclaimPolicy: 'Delete' };
  await create(BackupRepo, { name: 'volumes' }, { spec: volumes });
  await expectRest();

  // No Job runs here, so the check by the operator that has the credential never ends.
  expect(await statusOf(BackupRepo, { name: 'bucket' })).toMatchObject({ phase: 'PreChecking' });
  expect(await statusOf(BackupRepo, { name: 'volumes' })).toMatchObject({ phase: 'Ready' });
  expect(await statusOf(BackupRepo, { name: 'stray' })).toMatchObject({
    phase: 'Failed',
    message: expect.stringContaining('a namespace that the operator manages'),
  });
  const definitions = await client.list(ComponentDefinition);
  expect(definitions.map(({ metadata }) => metadata.name)).toContain('zookeeper-keelson');
  expect(new Set(definitions.map(({ status }) => status.phase))).toEqual(new Set(['Available']));
});

test('a deleted BackupRepo stays until no Backup of either names it, and each removes its own claims', async () => {
  const repository = { name: 'volumes' };
  const [east, west] = ['east-2', 'west-1'].map((namespace) => ({ namespace, name: 'imported' }));
  const claims = async () =>
    (await client.list(Claim, { fieldSelector: 'metadata.name=volumes-backups' })).map(
      ({ metadata }) => metadata.namespace,
    );
  for (const backup of [east, west])
    await create(Backup, backup, { spec: { importFrom: { backupRepoName: 'volumes', path: '/kept' } } });
  await expect.poll(claims).toEqual(['east-2', 'west-1']);
  await expect
    .poll(async () => (await client.get(BackupRepo, repository)).metadata.finalizers.toSorted())
    .toEqual(['east-2.keelson.dev/backups', 'keelson.dev/finalizer', 'west-1.keelson.dev/backups']);
  await client.delete(BackupRepo, repository);
  await expectRest();

  await client.delete(Backup, east);
  await expect.poll(claims).toEqual(['west-1']);
  await expect
    .poll(() => statusOf(BackupRepo, repository))
    .toMatchObject({ phase: 'Deleting', message: expect.stringContaining('west-1/imported') });
  await client.delete(Backup, west);
  await expect.poll(() => client.get(BackupRepo, repository)).toBeUndefined();
  expect(await claims()).toEqual([]);
});

test("one goes on while the other is down, and a restart takes nothing that the other's Clusters use", async () => {
  const uidsOf = async (kind, options = {}) => (await client.list(kind, options)).map(({ metadata }) => metadata.uid);
  const inUse = () => Promise.all([uidsOf(ComponentDefinition), uidsOf(Pod, { namespace: 'east-1' })]);
  const before = await inUse();
  await client.delete(Cluster, { namespace: 'west-1', name: 'db' });
  await expect.poll(() => client.list(Cluster, { namespace: 'west-1' })).toEqual([]);
  await kill('west');
  await runCluster('east-2', 2);

  await start('west');
  await runCluster('west-1', 1);
  await expectRest();
  expect(await inUse()).toEqual(before);
});

test('neither has tried to write in a namespace that is not its own', () => {
  for (const home of HOMES) {
    const namespaces = writes().flatMap((write) => (write.home === home && write.namespace) || []);
    expect(new Set(namespaces)).toEqual(new Set([home, ...SHARES[home]]));
  }
});
