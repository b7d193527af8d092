// Runs commands in the sandbox's namespaces, where pod and Service addresses and names work.
import { delimiter, join } from 'node:path';
import { kubeconfigPath } from './paths.ts';
import { run, type Argv, type RunOptions } from './programs.ts';
import { runningInit } from './state.ts';
import { helm, kubernetes, prefixOf } from './tools.ts';

/** The command line that runs `command` inside, with kubectl, helm and KUBECONFIG. Killing it kills the command. */
export function inside(command: Argv, directory = process.cwd()): Argv {
  const path = [...[kubernetes, helm].map((tools) => join(prefixOf(tools), 'bin')), process.env.PATH].join(delimiter);
  const namespaces = ['--target', String(runningInit().pid), '--net', '--mount', '--pid', '--uts'];
  const variables = [`PATH=${path}`, `KUBECONFIG=${kubeconfigPath}`, 'NO_PROXY=*', 'no_proxy=*'];
  const endWithParent = ['setpriv', '--pdeathsig', 'KILL'];
  return ['nsenter', ...namespaces, ...endWithParent, 'env', `--chdir=${directory}`, ...variables, ...command];
}

/** Returns the command's standard output, and fails if the command does. */
export function runInside(command: Argv, options: RunOptions & { readonly cwd?: string } = {}): Promise<string> {
  return run(inside(command, options.cwd), { name: command.join(' '), ...options });
}

/** Kills one of Kubernetes' programs, such as kube-apiserver. The sandbox's init starts it again at once. */
export async function restartPart(name: string): Promise<void> {
  await runInside(['sh', '-c', 'touch "/run/$0.restart" && kill -KILL "$(cat "/run/$0.pid")"', name]);
}
