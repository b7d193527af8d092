// The cluster commands against a real API server. No operator runs, so the tests write each status themselves.
import { readFileSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Claim, ConfigMap, Namespace, Pod, Secret, Service } from '../../src/api/core.ts';
import { Cluster, Component, OpsRequest } from '../../src/api/kinds.ts';
import { installCrds } from '../../src/cli/install-crds.ts';
import { resolveCluster } from '../../src/controllers/cluster/resolve.ts';
import { catalogueOf } from '../../src/controllers/definitions/catalogue.ts';
import { renderCluster } from '../../src/controllers/render.ts';
import { connect } from '../../src/kube/connect.ts';
import { startApiServer } from '../support/api-server.ts';
import { startKeelson } from '../support/keelson.ts';

let server;
let client;
let beforeInstall;

const start = (line, variables = {}, input?) =>
  startKeelson(line, { KUBECONFIG: server.kubeconfig, ...variables }, input);
const run = (line, variables?, input?) => start(`cluster ${line}`, variables, input).ended;
const setStatus = (kind, name, status) => client.patch(kind, { name }, { status }, { subresource: 'status' });
const failure = (message) => ({ code: 1, stderr: expect.stringContaining(message) });

/** Creates a Cluster by the command, and the objects that the operator would make for it. */
async function running(name, flags = '') {
  expect(await run(`create zookeeper ${name} ${flags}`.trim())).toMatchObject({ code: 0 });
  const resolved = resolveCluster(await client.get(Cluster, { name }), catalogueOf([])).value;
  for (const object of renderCluster(resolved, 'cluster.local')) {
    const kind = [Component, ConfigMap, Secret, Service, Claim, Pod].find((known) => known.kind === object.kind);
    if (kind) await client.create(kind, { ...object, metadata: { ...object.metadata, ownerReferences: undefined } });
  }
  const members = ['follower', 'leader', 'follower'].map((role, ordinal) => ({
    name: `${name}-zookeeper-${ordinal}`,
    role,
    serving: true,
    configRevision: ordinal === 2 ? 'old' : 'new',
  }));
  await setStatus(Component, `${name}-zookeeper`, { phase: 'Running', configRevision: 'new', members });
  await setStatus(Cluster, name, { phase: 'Running', observedGeneration: 1 });
}

beforeAll(async () => {
  server = await startApiServer();
  client = await connect(server);
  beforeInstall = await run('list');
  await installCrds(client);
  await running('zk', '--version 3.9.4 --memory 1 --storage 5');
});
afterAll(() => server?.stop());

test('without the CRDs, a command says how to install them', () => {
  expect(beforeInstall).toMatchObject(failure('keelson install'));
});

describe('create', () => {
  test('stores the flags, with bare numbers in Gi and the volumes retained', async () => {
    expect((await client.get(Cluster, { name: 'zk' })).spec.componentSpecs).toMatchObject([
      {
        serviceVersion: '3.9.4',
        resources: { limits: { memory: '1Gi' } },
        persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain' },
        volumeClaimTemplates: [{ name: 'data', spec: { resources: { requests: { storage: '5Gi' } } } }],
      },
    ]);
  });

  test('changes nothing in a dry run, with a bad value, or where the name is taken', async () => {
    expect((await run('create zookeeper other --dry-run=server')).stdout).toContain('kind: Cluster');
    expect(await run('create zookeeper other --version 3')).toMatchObject(failure('"3" is not offered'));
    expect(await run('create zookeeper zk')).toMatchObject(failure('already a Cluster zk'));
    expect(await client.get(Cluster, { name: 'other' })).toBeUndefined();
  });
});

test('list follows -n wherever it stands, -A, -l and -o', async () => {
  await client.create(Namespace, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'far' } });
  await run('create zookeeper away -n far');
  await client.patch(Cluster, { namespace: 'far', name: 'away' }, { metadata: { labels: { team: 'a' } } });
  expect((await run('list')).stdout).toMatch(/^NAME .* STATUS +AGE\nzk +<none> +Delete +Running +\d+s\n$/);
  expect((await start('-n far cluster list -o name').ended).stdout).toBe('cluster.apps.kubeblocks.io/away\n');
  expect((await run('list -A -l team=a --no-headers')).stdout).toMatch(/^far +away .*\n$/);
  expect(JSON.parse((await run('list -A --status running -o json')).stdout).items).toMatchObject([
    { metadata: { name: 'zk' } },
  ]);
  expect(await run('list -l team=b')).toEqual({
    code: 0,
    stdout: '',
    stderr: 'No clusters found in namespace default.\n',
  });
});

test('a flag before a command that does not take it is refused, not dropped', async () => {
  expect(await start('--context test validate -f -').ended).toMatchObject(failure('validate does not take --context'));
});

test('a reader that goes away ends the command quietly', async () => {
  const { child, ended } = start('cluster list');
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 141, stderr: '' });
});

test('describe shows roles, endpoints and the name of the Secret', async () => {
  const { stdout } = await run('describe zk');
  expect(stdout).toMatch(/├─ zk-zookeeper-1 +leader +serving/);
  expect(stdout).toMatch(/zk-zookeeper.default.svc +leader +2181/);
  expect(stdout).toContain('Secret zk-zookeeper-account-admin');
  expect(await run('describe kz')).toMatchObject(failure('there is no Cluster "kz" in namespace default; choose zk'));
});

test('describe --watch says what Keelson is waiting for, and outlasts a restart of the API server', async () => {
  await running('watched');
  const { output, ended } = start('cluster describe watched --watch');
  await expect.poll(() => output.stdout).toContain('watched-zookeeper-1: leader');
  await server.restart();
  await setStatus(Cluster, 'watched', { phase: 'Updating', message: 'Waiting for a pod' });
  await expect.poll(() => output.stdout).toContain('Updating: Waiting for a pod\n');
  await client.delete(Cluster, { name: 'watched' });
  expect(await ended).toMatchObject({ code: 0, stdout: expect.stringContaining('has been deleted') });
});

describe('delete', () => {
  test('says that the volumes stay, and refuses without a terminal', async () => {
    const { code, stderr } = await run('delete zk', {}, 'zk\n');
    expect(stderr).toMatch(/3 volume claims .* stays[^]*pass --auto-approve/);
    expect(code).toBe(1);
    expect(await run('delete zk --dry-run=server')).toMatchObject({ code: 0 });
    expect(await client.get(Cluster, { name: 'zk' })).toBeDefined();
  });

  test('explains DoNotTerminate, and once that is lifted says that the volumes go', async () => {
    await running('guarded', '--termination-policy DoNotTerminate --volumes-on-delete Delete');
    expect(await run('delete guarded --auto-approve')).toMatchObject(
      failure('update guarded --termination-policy Delete'),
    );
    await run('update guarded --termination-policy Delete');
    expect(await run('delete guarded --auto-approve')).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('WILL BE DELETED'),
    });
    expect(await client.get(Cluster, { name: 'guarded' })).toBeUndefined();
  });
});

describe('an operation', () => {
  async function following(line, name) {
    const command = start(`cluster ${line} --name ${name}`);
    await expect.poll(() => command.output.stderr).toContain('Pending');
    return command;
  }

  test('is followed in plain lines until it succeeds, even if it is deleted at once', async () => {
    const { output, ended } = await following('restart zk', 'good');
    await setStatus(OpsRequest, 'good', { phase: 'Running', progress: '1/3', message: 'Restarting a pod' });
    await expect.poll(() => output.stderr).toContain('Running 1/3: Restarting a pod\n');
    await setStatus(OpsRequest, 'good', { phase: 'Succeed', progress: '3/3' });
    await client.delete(OpsRequest, { name: 'good' });
    expect(await ended).toMatchObject({ code: 0, stdout: 'opsrequest.operations.kubeblocks.io/good created\n' });
    expect(output.stderr).not.toContain('\u001B');
  });

  test('that ends badly gives its reason and exit code 1', async () => {
    const { ended } = await following('scale-out zk --replicas 2', 'bad');
    await setStatus(OpsRequest, 'bad', { phase: 'Failed', message: 'no room' });
    expect(await ended).toMatchObject(failure('OpsRequest bad failed: no room'));
    expect(await run('cancel-ops bad --auto-approve')).toMatchObject(failure('nothing to cancel'));
    expect((await run('list-ops zk --status failed')).stdout).toMatch(/bad +HorizontalScaling +zk +Failed/);
  });

  test('goes on after Ctrl-C, and the suggested command cancels it', async () => {
    const { child, ended } = await following('promote zk', 'left');
    child.kill('SIGINT');
    expect(await ended).toMatchObject({
      code: 130,
      stderr: expect.stringContaining('keelson cluster cancel-ops left'),
    });
    const isCancelled = async () => (await client.get(OpsRequest, { name: 'left' })).spec.cancel;
    expect(await isCancelled()).toBeUndefined();
    const cancelling = run('cancel-ops left --auto-approve');
    await expect.poll(isCancelled).toBe(true);
    await setStatus(OpsRequest, 'left', { phase: 'Cancelled', message: 'The roll goes on' });
    expect(await cancelling).toMatchObject({ code: 0, stdout: expect.stringContaining('cancelled: The roll goes on') });
  });

  test('that counts shards is refused while another does, and names no pods', async () => {
    const { apiVersion, kind } = Cluster;
    const shardings = [{ name: 'shard', shardingDef: 'redis-cluster', shards: 3, template: { replicas: 2 } }];
    await client.create(Cluster, {
      apiVersion,
      kind,
      metadata: { name: 'wide', namespace: 'default' },
      spec: { terminationPolicy: 'Delete', shardings },
    });
    expect(await run('scale-out wide --shards 3 --no-wait --name first')).toMatchObject({ code: 0 });
    expect(await run('scale-out wide --shards 1 --no-wait')).toMatchObject(
      failure('OpsRequest first is still changing'),
    );
    await setStatus(OpsRequest, 'first', { phase: 'Failed' });
    expect(await run('scale-out wide --shards 1 --no-wait')).toMatchObject({ code: 0 });
    expect(await run('scale-in wide --shards 1 --offline-instances x')).toMatchObject(failure('cannot be used with'));
    await client.delete(Cluster, { name: 'wide' });
  });

  test('in a dry run is not passed off as checked', async () => {
    expect((await run('upgrade zk --service-version 17.5 --dry-run=server')).stderr).toContain('does not tell whether');
  });

  test.each([
    'scale-in zk --replicas 1',
    'stop zk',
    'rebuild-instance zk --instances zk-zookeeper-0',
    'edit-config zk',
  ])('is not made without approval: %s', async (line) => {
    expect(await run(`${line} --name unasked`)).toMatchObject(failure('--auto-approve'));
    expect(await client.get(OpsRequest, { name: 'unasked' })).toBeUndefined();
  });
});

describe('configuration', () => {
  const parametersOf = ({ stdout }) => JSON.parse(stdout).spec.reconfigures[0].parameters;
  const editor = (script) => ({ KUBE_EDITOR: `sed -i -e '${script}'` });

  test('an edit becomes a diff, a notice of the restart, and a request for those keys alone', async () => {
    const result = await run(
      'edit-config zk --auto-approve --no-wait -o json',
      editor('s/^syncLimit=5/syncLimit=7/; /^initLimit/d'),
    );
    expect(result.stderr).toMatch(/-syncLimit=5\n\+syncLimit=7[^]*restarts the 3 members/);
    expect(parametersOf(result)).toEqual([{ key: 'syncLimit', value: '7' }, { key: 'initLimit' }]);
  });

  test('an edit that is refused is kept', async () => {
    const result = await run('edit-config zk --auto-approve', editor('s/^syncLimit=5/syncLimit=soon/'));
    expect(result).toMatchObject(failure('syncLimit: "soon" is not allowed'));
    const [, path] = /--local-file (\S+)/.exec(result.stderr);
    expect(readFileSync(path, 'utf8')).toContain('syncLimit=soon');
    rmSync(dirname(path), { recursive: true });
  });

  test('the file that describe-config prints can replace the one in force', async () => {
    const { stdout: text } = await run('describe-config zk --config-file zoo.cfg');
    const replace = (input) => run('configure zk --local-file - --replace --dry-run -o json', {}, input);
    expect(await replace(`\uFEFF${text.replaceAll('\n', '\r\n')}`)).toMatchObject({ code: 0, stdout: '' });
    expect(parametersOf(await replace(text.replace(/^tickTime.*/m, '')))).toEqual([{ key: 'tickTime' }]);
  });

  test('a file that replaces is not sent without approval', async () => {
    const result = await run(
      'configure zk --local-file - --replace --no-wait',
      {},
      (await run('describe-config zk --config-file zoo.cfg')).stdout.replace(/^tickTime.*/m, ''),
    );
    expect(result).toMatchObject(failure('--auto-approve'));
  });

  test('the reports show the revision that each member runs, and what needs a restart', async () => {
    expect((await run('describe-config zk')).stdout).toMatch(
      /-1 +new +current\n +zk-zookeeper-2 +old +is to restart on new/,
    );
    expect((await run('explain-config zk')).stdout).toMatch(/tickTime +2000 +restart[^]*voters +3 +live/);
  });
});

test('completion offers the names that exist', async () => {
  expect((await start('__complete -- cluster promote z').ended).stdout).toBe('zk\n');
  expect((await start('__complete -- cluster logs zk -i zk-zookeeper-1').ended).stdout).toBe('zk-zookeeper-1\n');
});
