// Leader election and the operator's process, against a real API server.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { ConfigMap, Lease } from '../../src/api/core.ts';
import { connect } from '../../src/kube/connect.ts';
import { acquireLease } from '../../src/kube/lease.ts';
import { startApiServer } from '../support/api-server.ts';

let server, client;
beforeAll(async () => {
  server = await startApiServer();
  client = await connect(server);
});
afterAll(() => server?.stop());

/** Longer than any test may run, so that a hand-over that waited for it would fail. */
const forever = 3600;

async function campaign(name, identity, durationSeconds) {
  const candidate = { client: await connect(server), waitingFor: undefined, tenure: undefined };
  const stop = new AbortController();
  const onWaiting = (holder) => (candidate.waitingFor = holder);
  const options = { namespace: 'default', name, identity, durationSeconds, onWaiting };
  const won = acquireLease(candidate.client, options, stop.signal).then((tenure) => (candidate.tenure = tenure));
  onTestFinished(async () => {
    stop.abort();
    await (await won)?.release();
  });
  await expect.poll(() => candidate.tenure ?? candidate.waitingFor).toBeDefined();
  return Object.assign(candidate, { won });
}

const specOf = async (name) => (await client.get(Lease, { name })).spec;

test('of several candidates one wins, and a release hands over without waiting for the lease to run out', async () => {
  const candidates = await Promise.all(['a', 'b', 'c'].map((identity) => campaign('race', identity, forever)));
  const holders = () => candidates.filter(({ tenure }) => tenure?.held());
  expect(holders()).toHaveLength(1);
  const [first] = holders();
  await first.tenure.release();
  await expect.poll(holders).toHaveLength(1);
  expect(holders()[0]).not.toBe(first);
  expect(first.tenure.lost.aborted).toBe(false);
});

test('a holder that renews keeps the lease past its duration, through an edit of its labels', async () => {
  const holder = await campaign('kept', 'holder', 3);
  const standby = await campaign('kept', 'standby', 3);
  await client.patch(Lease, { name: 'kept' }, { metadata: { labels: { edited: 'yes' } } });
  const heldMs = ({ renewTime, acquireTime }) => Date.parse(renewTime) - Date.parse(acquireTime);
  await expect.poll(async () => heldMs(await specOf('kept'))).toBeGreaterThan(4000);
  expect([holder.tenure.held(), standby.tenure]).toEqual([true, undefined]);
});

test('a holder that is cut off stops before the standby starts', async () => {
  const holder = await campaign('cut', 'holder', 3);
  const standby = await campaign('cut', 'standby', 3);
  holder.client.close();
  await standby.won;
  expect(holder.tenure.held()).toBe(false);
  expect(holder.tenure.lost.reason.message).toBe('lost the lease default/cut: it could not be renewed for 2 s');
});

test("the times in a Lease count for nothing, since they come from another machine's clock", async () => {
  const create = (name, renewTime, leaseDurationSeconds) =>
    client.create(Lease, { metadata: { name }, spec: { holderIdentity: 'other', renewTime, leaseDurationSeconds } });
  await create('past', '2000-01-01T00:00:00.000000Z', forever);
  await create('future', '2999-01-01T00:00:00.000000Z', 1);
  const past = await campaign('past', 'us', forever);
  const future = await campaign('future', 'us', forever);
  expect((await future.won).held()).toBe(true);
  expect(past.tenure).toBeUndefined();
});

test('deleting the Lease does not let a standby start beside its holder', async () => {
  const holder = await campaign('deleted', 'holder', 6);
  const standby = await campaign('deleted', 'standby', 6);
  await client.delete(Lease, { name: 'deleted' });
  await standby.won;
  expect(holder.tenure.held()).toBe(false);
});

test('a restarted holder takes its lease back at once', async () => {
  (await campaign('restarted', 'pod-0', forever)).client.close();
  expect((await campaign('restarted', 'pod-0', forever)).tenure.held()).toBe(true);
});

test('a holder that was paused past its deadline writes nothing, though no timer has run yet', async () => {
  const { tenure } = await campaign('paused', 'holder', 3);
  const guarded = client.guardedBy(() => tenure.held());
  await guarded.create(ConfigMap, { metadata: { name: 'before' } });
  while (tenure.held()) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
  await expect(guarded.create(ConfigMap, { metadata: { name: 'after' } })).rejects.toThrow('no longer holds the lease');
  await expect.poll(() => tenure.lost.aborted).toBe(true);
});

/** The operator's process, with controllers that make one write as they drain. */
async function startOperator(leaseName) {
  const script = `
    const { runOperator } = await import(process.argv[1]);
    process.exit(await runOperator(JSON.parse(process.argv[2]), async ({ client, log, signal }) => {
      log.info('controlling');
      await new Promise((resolve) => signal.addEventListener('abort', resolve));
      await client.request({ method: 'POST', path: '/api/v1/namespaces/default/configmaps', body: { metadata: { name: 'drained' } } });
    }));`;
  const module = new URL('../../src/cli/operator-process.ts', import.meta.url).href;
  const flags = JSON.stringify({ kubeconfig: server.kubeconfig, leaseName, logLevel: 'info', port: 0 });
  const child = spawn(process.execPath, ['--input-type=module', '-e', script, module, flags], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  const exited = once(child, 'close').then(([code]) => code);
  const lines = [];
  createInterface(child.stdout).on('line', (line) => lines.push(JSON.parse(line)));
  await expect.poll(() => lines.length).toBeGreaterThan(1);
  const { address, port } = lines[0].address;
  return {
    child,
    exited,
    address,
    said: () => lines.map((line) => line.msg),
    get: (path) => fetch(`http://127.0.0.1:${port}${path}`),
  };
}

test('a standby operator is ready, and takes over when the leader has drained on SIGTERM', async () => {
  const leader = await startOperator('operator');
  const standby = await startOperator('operator');
  expect(standby.address).toBe('127.0.0.1');
  for (const path of ['/healthz', '/readyz']) expect((await standby.get(path)).status).toBe(200);
  expect(await (await standby.get('/metrics')).text()).toContain('keelson_leader 0');
  const metrics = await (await leader.get('/metrics')).text();
  expect(metrics).toContain('keelson_leader 1');
  expect(metrics).toContain('keelson_api_requests_total{verb="create",kind="Lease",code="201"} 1');
  expect(standby.said()).not.toContain('controlling');

  const { holderIdentity } = await specOf('operator');
  leader.child.kill('SIGTERM');
  expect(await leader.exited).toBe(0);
  expect((await specOf('operator')).holderIdentity).not.toBe(holderIdentity);
  expect(await client.get(ConfigMap, { name: 'drained' })).toBeDefined();
  await expect.poll(standby.said).toContain('controlling');
});

test('an operator that loses the lease says so, and starts afresh as a standby', async () => {
  const leader = await startOperator('usurped');
  await client.patch(Lease, { name: 'usurped' }, { spec: { holderIdentity: 'other' } });
  await expect
    .poll(() => leader.said().slice(-3))
    .toEqual([
      'lost the lease default/usurped: it was taken over or deleted',
      'serving /healthz, /readyz and /metrics',
      'standing by while another replica holds the lease',
    ]);
  expect(leader.child.exitCode).toBeNull();
});
