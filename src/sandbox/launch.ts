// Starts the sandbox's two lasting processes: init, which runs Kubernetes, and the agent, which links it to the host.
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import type { Server } from 'node:net';
import { delimiter, join } from 'node:path';
import { network } from './configuration.ts';
import { cacheDirectory, keelsonCommand, logDirectory, stateDirectory } from './paths.ts';
import { lastLines } from './programs.ts';
import { identify, type ProcessIdentity, type State } from './state.ts';
import { kubernetes, prefixOf } from './tools.ts';
import { until } from './until.ts';

export function failureOf(name: 'init' | 'agent'): Error {
  const log = join(logDirectory, `${name}.log`);
  return new Error(`the sandbox's ${name} process ended. ${log} says:\n${lastLines(readFileSync(log, 'utf8'))}`);
}

/** The process that `unshare` or `nsenter` forked into the sandbox's PID namespace. */
function forkOf({ pid }: ChildProcess): ProcessIdentity | undefined {
  if (pid === undefined || !identify(pid)) return undefined;
  return identify(Number(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8')));
}

export async function launchInit({ port, cgroups }: State): Promise<ProcessIdentity> {
  // Bash reads a script as it goes, so it gets a copy that no upgrade changes.
  copyFileSync(new URL('./sandbox-init.sh', import.meta.url), join(stateDirectory, 'init.sh'));
  await using log = await open(join(logDirectory, 'init.log'), 'w');
  const namespaces = ['--pid', '--fork', '--kill-child', '--mount-proc', '--net', '--uts', '--ipc'];
  const child = spawn('unshare', [...namespaces, 'bash', 'init.sh', ...cgroups], {
    cwd: stateDirectory,
    detached: true,
    stdio: ['ignore', log.fd, log.fd],
    env: {
      PATH: [join(prefixOf(kubernetes), 'bin'), process.env.PATH].join(delimiter),
      HOME: stateDirectory,
      LOGS: logDirectory,
      API_PORT: String(port),
      NODE_ADDRESS: network.nodeAddress,
      POD_RANGE: network.podRange,
      SERVICE_RANGE: network.serviceRange,
    },
  });
  await once(child, 'spawn');
  child.unref();
  const isSettled = () => child.exitCode !== null || existsSync(join(stateDirectory, 'prepared'));
  await until(() => (isSettled() ? undefined : 'the sandbox has not set up its mounts and network'), 30);
  const init = forkOf(child);
  if (!init) throw failureOf('init');
  return init;
}

/**
 * The agent lives in the sandbox's network and ends with it, but sees the host's files. It is handed the only two
 * links to the host's network: the relay's listening socket, and the namespace in which images are built.
 */
export async function launchAgent(init: ProcessIdentity, listener: Server): Promise<ProcessIdentity> {
  await using log = await open(join(logDirectory, 'agent.log'), 'w');
  await using hostNetwork = await open('/proc/self/ns/net');
  const enter = ['--target', String(init.pid), '--net', '--pid', 'unshare', '--mount-proc'];
  const child = spawn('nsenter', [...enter, ...keelsonCommand, 'sandbox', 'agent'], {
    cwd: stateDirectory,
    detached: true,
    stdio: ['ignore', log.fd, log.fd, hostNetwork.fd, 'ipc'],
    env: { ...process.env, KEELSON_CACHE: cacheDirectory },
  });
  const answer = () => Promise.race([once(child, 'message'), once(child, 'exit')]);
  await answer();
  if (child.connected) {
    child.send('listener', listener);
    await answer();
  }
  const agent = forkOf(child);
  if (!agent) throw failureOf('agent');
  child.disconnect();
  child.unref();
  return agent;
}
