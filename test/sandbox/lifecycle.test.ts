// Starting and stopping. This file owns the sandbox: it deletes the running one, and leaves none.
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { beforeEach, expect, inject, test } from 'vitest';
import { status } from '../../src/sandbox/index.ts';
import { cacheDirectory, stateDirectory } from '../../src/sandbox/paths.ts';
import { identify, isAlive, readState } from '../../src/sandbox/state.ts';
import { keelson, kubectl, startWebPod } from './commands.ts';

const up = () => keelson('sandbox', 'up', '--no-operator');
const soon = { timeout: 30_000 };

beforeEach(({ skip }) => {
  skip(!inject('ownsSandbox'), 'this would delete a sandbox that was already running; first run: keelson sandbox down');
});

function descendantsOf(pid) {
  const tasks = readdirSync(`/proc/${pid}/task`);
  const children = tasks.flatMap(
    (task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').match(/\d+/g) ?? [],
  );
  return children.flatMap((child) => [identify(Number(child)), ...descendantsOf(child)]);
}

function parentOf({ pid }) {
  return identify(Number(/^PPid:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]));
}

test('up keeps a running sandbox, and replaces an agent that has ended', async () => {
  await up();
  const { init, agent } = readState();
  process.kill(agent.pid, 'SIGKILL');
  await expect.poll(() => isAlive(agent), soon).toBe(false);
  await up();
  expect(readState().init).toEqual(init);
  expect(await kubectl(['get', '--raw', '/readyz'])).toBe('ok');
});

test('up replaces a sandbox that was killed', async () => {
  await up();
  process.kill(readState().init.pid, 'SIGKILL');
  await expect.poll(() => status().running, soon).toBe(false);
  await up();
  expect(await kubectl(['get', 'nodes'])).toMatch(/sandbox +Ready/);
});

test('down leaves no process, mount, cgroup or volume, and can be repeated', async () => {
  await up();
  await startWebPod('default', 'left-running');
  const { init, agent, cgroups } = readState();
  const processes = [init, agent, parentOf(init), parentOf(agent), ...descendantsOf(init.pid)];
  expect(processes.some(({ pid }) => readlinkSync(`/proc/${pid}/exe`).endsWith('busybox'))).toBe(true);
  expect(cgroups.some((directory) => existsSync(`${directory}/kubepods`))).toBe(true);

  await keelson('sandbox', 'down');
  expect(processes.filter(isAlive)).toEqual([]);
  expect([...cgroups, stateDirectory].filter((directory) => existsSync(directory))).toEqual([]);
  expect(readFileSync('/proc/self/mountinfo', 'utf8')).not.toContain(`${cacheDirectory}/`);

  await keelson('sandbox', 'down');
  await expect(keelson('sandbox', 'exec', '--', 'true')).rejects.toThrow('start it with: keelson sandbox up');
});
