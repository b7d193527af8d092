// The record of the running sandbox, from which any later command finds its processes and cgroups.
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stateDirectory } from './paths.ts';

/** Process ids are reused; an id with its boot and start time is not. */
export interface ProcessIdentity {
  readonly pid: number;
  readonly started: string;
}

export interface State {
  /** The API server's port, on the sandbox's loopback and on the host's. */
  readonly port: number;
  readonly cgroups: readonly string[];
  /** Process 1 of the sandbox: every other ends with it. */
  readonly init?: ProcessIdentity;
  readonly agent?: ProcessIdentity;
  readonly ready?: boolean;
}

const statePath = join(stateDirectory, 'state.json');

export function readState(): State | undefined {
  return existsSync(statePath) ? (JSON.parse(readFileSync(statePath, 'utf8')) as State) : undefined;
}

export function saveState(state: State): State {
  writeFileSync(`${statePath}.new`, JSON.stringify(state));
  renameSync(`${statePath}.new`, statePath);
  return state;
}

/** Nothing, if the process has ended. */
export function identify(pid: number): ProcessIdentity | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch {
    return undefined;
  }
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (fields[0] === 'Z') return undefined;
  return { pid, started: `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}/${fields[19]}` };
}

export function isAlive(identity: ProcessIdentity | undefined): identity is ProcessIdentity {
  return identity !== undefined && identify(identity.pid)?.started === identity.started;
}

export function runningInit(): ProcessIdentity {
  const init = readState()?.init;
  if (!isAlive(init)) throw new Error('the sandbox is not running; start it with: keelson sandbox up');
  return init;
}
