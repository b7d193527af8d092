// Pods that are directories on this machine: the scripted engine's real shell scripts run in them, with no Kubernetes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { messageOf } from '../../src/api/problems.ts';
import { ScriptedDriver } from '../../src/engines/scripted/driver.ts';

/** An action whose script finds its pod's name in `$POD`, and a directory that all pods share in `$SHARED`. */
export const script = (text: string, fields = {}, exec = {}) => ({
  exec: { command: ['sh', '-c', text], ...exec },
  ...fields,
});

export function memberOf(ordinal: number, fields = {}) {
  const name = `db-${ordinal}`;
  const pod = {
    metadata: { name, uid: name, labels: {}, annotations: {} },
    spec: { containers: [{ name: 'main' }] },
    status: {
      podIP: '127.0.0.1',
      conditions: [{ type: 'Ready', status: 'True' }],
      containerStatuses: [{ name: 'main', containerID: name, state: { running: {} } }],
    },
  };
  return { name, ordinal, id: ordinal, host: `${name}.local`, fate: 'stay', pod, ...fields };
}

export function localPods(shell = ['sh']) {
  const root = mkdtempSync(join(tmpdir(), 'keelson-pods-'));
  const commands: string[][] = [];
  onTestFinished(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  const access = {
    async dial(_pod, port) {
      const socket = connect(port, '127.0.0.1');
      await once(socket, 'connect');
      return socket;
    },
    async exec({ metadata: { name } }, { command, stdin, stdout, stderr, signal }) {
      commands.push(command);
      const home = join(root, name);
      mkdirSync(home, { recursive: true });
      const env = { PATH: process.env.PATH, TMPDIR: home, POD: name, SHARED: root, KEELSON_ACTION_OWN: 'aliased' };
      const child = spawn(shell[0], [...shell.slice(1), ...command.slice(1)], { env });
      child.stdin.on('error', () => {});
      stdin?.pipe(child.stdin);
      child.stdout.on('data', (chunk) => stdout?.write(chunk));
      child.stderr.on('data', (chunk) => stderr?.write(chunk));
      // As in Kubernetes, hanging up closes the input and kills nothing.
      return (await once(child, 'close', { signal }).finally(() => child.stdin.destroy()))[0];
    },
  };
  return {
    access,
    commands,
    write: (file: string, text: string) => writeFileSync(join(root, file), text),
    read: (file: string) => (existsSync(join(root, file)) ? readFileSync(join(root, file), 'utf8') : undefined),
  };
}

/** A group of three, with the part of the controller that a driver needs: it probes, stores the memory and takes steps. */
export function localGroup(definition, fields = {}) {
  const pods = localPods();
  const open = () => new ScriptedDriver({ ...pods.access, changed() {}, wake() {} });
  const state = {
    ...pods,
    driver: open(),
    reports: new Map(),
    group: {
      name: 'db',
      definition: { runtime: { containers: [{ name: 'main' }] }, ...definition },
      members: [0, 1, 2].map((ordinal) => memberOf(ordinal)),
      founding: true,
      parameters: {},
      accounts: {},
      memory: {},
      peers: [],
      ...fields,
    },
    restartOperator() {
      state.driver.close();
      state.driver = open();
    },
    async look() {
      const { driver, group } = state;
      const asked = group.members.map(({ name, pod }) =>
        driver.probe(pod, group, AbortSignal.timeout(5000), true).then(
          (report) => [[name, report]],
          () => [],
        ),
      );
      state.reports = new Map((await Promise.all(asked)).flat());
      const { memory = {}, available } = driver.view(group, state.reports);
      state.group = { ...group, memory, founding: group.founding && !available };
      return driver.view(state.group, state.reports);
    },
    /** Takes moves until none is left. Returns what it keeps waiting for, or why a step failed. */
    async settle(next = () => state.driver.converge(state.group, state.reports), waits = 3) {
      for (let waited = 0; ;) {
        await state.look();
        const move = next();
        if (move.kind === 'done') return undefined;
        if (move.kind === 'wait' && waited++ >= waits) return move.message;
        const failure = await (move.kind === 'step' ? move.run() : sleep(20)).catch(messageOf);
        if (failure) return failure;
      }
    },
  };
  onTestFinished(() => state.driver.close());
  return state;
}
