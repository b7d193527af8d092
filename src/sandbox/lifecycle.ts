// Brings the sandbox up and down.
import { once } from 'node:events';
import { mkdir, rm } from 'node:fs/promises';
import { createServer, type AddressInfo, type Server } from 'node:net';
import { fileURLToPath } from 'node:url';
import { createCgroup, planCgroups, removeCgroup } from './cgroups.ts';
import { pauseImage, writeConfiguration } from './configuration.ts';
import { ensureImage } from './images/catalog.ts';
import { runInside } from './inside.ts';
import { failureOf, launchAgent, launchInit } from './launch.ts';
import { withLock } from './lock.ts';
import { logDirectory, stateDirectory } from './paths.ts';
import { checkPrerequisites, installDebianPackages } from './prerequisites.ts';
import { progress } from './progress.ts';
import { isAlive, readState, runningInit, saveState, type State } from './state.ts';
import { helm, installEnvironment, kubernetes } from './tools.ts';
import { until } from './until.ts';

export type Status =
  | { readonly running: false }
  | { readonly running: true; readonly pid: number; readonly server: string };

export function status(): Status {
  const state = readState();
  if (!state || !isAlive(state.init)) return { running: false };
  return { running: true, pid: state.init.pid, server: `https://127.0.0.1:${state.port}` };
}

/** Returns once pods can run. A running sandbox is kept, with all that it holds. */
export async function start(): Promise<void> {
  checkPrerequisites();
  await Promise.all([installDebianPackages(), installEnvironment(kubernetes), installEnvironment(helm)]);
  await withLock('sandbox', async () => {
    const state = readState();
    if (!state || !isAlive(state.init)) await create();
    else if (!isAlive(state.agent)) await addAgent(state, await listenOnLoopback(state.port));
    if (!readState()?.ready) await finishStarting();
  });
}

/** Ends every process of the sandbox and deletes its objects and volumes. The cache and the logs stay. */
export async function stop(): Promise<void> {
  if (readState()) await withLock('sandbox', destroy);
}

async function listenOnLoopback(port: number): Promise<Server> {
  const listener = createServer().listen(port, '127.0.0.1').unref();
  await once(listener, 'listening');
  return listener;
}

async function create(): Promise<void> {
  await destroy();
  progress('Starting Kubernetes');
  await mkdir(stateDirectory, { recursive: true, mode: 0o700 });
  await mkdir(logDirectory, { recursive: true });
  const listener = await listenOnLoopback(0);
  const state = saveState({ port: (listener.address() as AddressInfo).port, cgroups: await planCgroups() });
  await Promise.all([writeConfiguration(state.port), ...state.cgroups.map(createCgroup)]);
  await addAgent(saveState({ ...state, init: await launchInit(state) }), listener);
}

async function addAgent(state: State, listener: Server): Promise<void> {
  try {
    saveState({ ...state, agent: await launchAgent(runningInit(), listener) });
  } finally {
    listener.close();
  }
}

/** Repeats a kubectl command until it succeeds with `expected` as its output. */
async function untilKubectl(parameters: readonly string[], expected = /(?:)/): Promise<void> {
  await until(async () => {
    if (!status().running) throw failureOf('init');
    try {
      const output = await runInside(['kubectl', ...parameters]);
      return expected.test(output) ? undefined : `kubectl ${parameters.join(' ')} says ${output}; see ${logDirectory}`;
    } catch (error) {
      return `${String(error)}; see ${logDirectory}`;
    }
  }, 120);
}

async function finishStarting(): Promise<void> {
  await Promise.all([ensureImage(pauseImage), untilKubectl(['get', '--raw', '/readyz'])]);
  await untilKubectl([
    'apply',
    '--server-side',
    '-f',
    fileURLToPath(new URL('./sandbox-objects.yaml', import.meta.url)),
  ]);
  await untilKubectl(['get', 'node', 'sandbox', '--output', 'jsonpath={.spec.taints}'], /^$/);
  // A trial pod is accepted, and its request shrunk, only once the default account exists and the policy is in force.
  const container = { name: 'trial', image: pauseImage, resources: { requests: { cpu: '1' } } };
  const trial = ['trial', '--image', pauseImage, '--overrides', JSON.stringify({ spec: { containers: [container] } })];
  await untilKubectl(['run', ...trial, '--dry-run=server', '--output', 'jsonpath={..requests.cpu}'], /^1m$/);
  const state = readState();
  if (state) saveState({ ...state, ready: true });
  progress('Kubernetes is ready');
}

async function destroy(): Promise<void> {
  const { init, cgroups = [] } = readState() ?? {};
  if (isAlive(init)) {
    // The kernel ends every other process of the namespace first, and their mounts and network go with them.
    process.kill(init.pid, 'SIGKILL');
    await until(() => (isAlive(init) ? `process ${init.pid} has not ended` : undefined), 60);
  }
  // A cgroup stays busy for a moment after its last process.
  await until(() => Promise.all(cgroups.map(removeCgroup)).then(() => undefined, String), 10);
  await rm(stateDirectory, { recursive: true, force: true });
}
