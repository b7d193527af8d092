// What the sandbox promises to its pods and to the host. Shares a running sandbox, in a namespace of its own.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { kubeconfigPath, runInside, start, toolPath } from '../../src/sandbox/index.ts';
import { keelson, kubectl, startWebPod } from './commands.ts';

const namespace = `sandbox-${crypto.randomUUID().slice(0, 8)}`;
const soon = { timeout: 60_000, interval: 200 };
const here = (...parameters) => kubectl(['-n', namespace, ...parameters]);
const field = (object, path) => here('get', object, `--output=jsonpath={${path}}`);
const ip = async (...parameters) => JSON.parse(await runInside(['ip', '-json', '-details', ...parameters]));

beforeAll(async () => {
  await start();
  await kubectl(['create', 'namespace', namespace]);
  await startWebPod(namespace, 'web');
});

afterAll(() => kubectl(['delete', 'namespace', namespace, '--wait=false']));

test('no route or interface leads out', async () => {
  const links = await ip('link');
  const uplinks = links.filter(({ ifname, master }) => ifname !== 'lo' && master !== 'cni0');
  const named = uplinks
    .filter(({ flags }) => flags.includes('UP'))
    .filter(({ linkinfo }) => linkinfo?.info_kind !== 'veth');
  expect(named.map(({ ifname, linkinfo }) => `${ifname} ${linkinfo?.info_kind}`).sort()).toEqual([
    'cni0 bridge',
    'node0 bridge',
  ]);
  expect(links.filter(({ master }) => master === 'node0')).toEqual([]);
  const routes = await ip('route');
  expect(routes.map(({ dst, dev, gateway }) => ({ dst, dev, gateway }))).toEqual([
    { dst: 'default', dev: 'node0' },
    { dst: '10.200.0.0/24', dev: 'node0' },
    { dst: '10.244.0.0/16', dev: 'cni0' },
  ]);
});

test('every virtual cable ends in a pod', async () => {
  const strays = async () => {
    const pods = (await ip('netns')).filter(({ name }) => name.startsWith('cni-')).map(({ id }) => id);
    return (await ip('link', 'show', 'type', 'veth')).filter(({ link_netnsid }) => !pods.includes(link_netnsid));
  };
  expect(await ip('link', 'show', 'type', 'veth')).not.toEqual([]);
  // A pod of another test may come or go between the two readings.
  await expect.poll(strays, soon).toEqual([]);
});

test('logs, exec and port-forward work from the host', async () => {
  expect(await here('logs', 'web')).toBe('started\n');
  expect(await here('exec', 'web', '--', 'id', '-u')).toBe('1000\n');

  const parameters = [`--kubeconfig=${kubeconfigPath}`, '-n', namespace, 'port-forward', 'web', ':8080'];
  const forward = spawn(await toolPath('kubectl'), parameters);
  onTestFinished(() => void forward.kill());
  const [address] = /127\.0\.0\.1:\d+/.exec(String(await once(forward.stdout, 'data')));
  expect(await (await fetch(`http://${address}`)).text()).toBe('hello\n');
});

test('a command run inside reaches a Service by name', async () => {
  await here('expose', 'pod', 'web', '--port=80', '--target-port=8080');
  const script = `process.stdout.write(await (await fetch('http://web.${namespace}.svc.cluster.local')).text())`;
  const get = () => keelson('sandbox', 'exec', '--', process.execPath, '--input-type=module', '--eval', script);
  await expect.poll(get, soon).toBe('hello\n');
});

test('exec passes on the exit status', async () => {
  await expect(keelson('sandbox', 'exec', '--', 'sh', '-c', 'exit 7')).rejects.toThrow('ended with 7');
});

test('a volume belongs to the fsGroup, grows while mounted, and goes with its claim', async () => {
  await startWebPod(namespace, 'disk');
  expect(await here('exec', 'disk', '--', 'stat', '-c', '%g', '/data/index.html')).toBe('2000\n');

  await here('patch', 'pvc/disk', '-p', JSON.stringify({ spec: { resources: { requests: { storage: '3Gi' } } } }));
  await expect.poll(() => field('pvc/disk', '.status.capacity.storage'), soon).toBe('3Gi');

  const volume = `pv/${await field('pvc/disk', '.spec.volumeName')}`;
  const directory = await field(volume, '.spec.local.path');
  expect(existsSync(`${directory}/index.html`)).toBe(true);
  await here('delete', 'pod/disk', 'pvc/disk');
  await expect.poll(() => here('get', volume, '--ignore-not-found'), soon).toBe('');
  expect(existsSync(directory)).toBe(false);
});

test('a pod that asks for more CPU than the machine has is resized in place', async () => {
  const limits = { cpu: '600', memory: '128Mi' };
  const spec = { containers: [{ name: 'web', resources: { limits, requests: limits } }] };
  await here('patch', 'pod/web', '--subresource=resize', '-p', JSON.stringify({ spec }));
  const container = async () => JSON.parse(await field('pod/web', '.status.containerStatuses[0]'));
  await expect.poll(container, soon).toMatchObject({ restartCount: 0, resources: { limits, requests: { cpu: '1m' } } });
});

test('the ZooKeeper stand-in is made on demand with no failed pull, and serves its own client', async () => {
  await here('run', 'zookeeper', '--image=zookeeper:3.9.5');
  await here('wait', '--for=condition=Ready', '--timeout=240s', 'pod/zookeeper');
  expect(await here('get', 'events', '--field-selector=involvedObject.name=zookeeper,type=Warning')).toBe('');
  await expect.poll(() => here('exec', 'zookeeper', '--', 'zkCli.sh', 'ls', '/'), soon).toContain('[zookeeper]');
  expect(await here('exec', 'zookeeper', '--', 'java', '-Xshare:on', '--version')).toMatch(/^openjdk 17/);
});

test('a pod whose image has no stand-in is told which ones exist', async () => {
  await here('run', 'unknown', '--image=example.invalid/unknown:1');
  const events = () => here('get', 'events', '--field-selector=involvedObject.name=unknown');
  await expect.poll(events, soon).toContain('no stand-in for example.invalid/unknown; it can make');
});

test("the API server's metrics count requests", async () => {
  expect(await kubectl(['get', '--raw', '/metrics'])).toMatch(
    /^apiserver_request_total\{.*resource="pods".*verb="POST"/m,
  );
});
