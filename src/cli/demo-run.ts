// Runs the demo in the sandbox, or on a cluster that the user names.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { Namespace } from '../api/core.ts';
import type { Client } from '../kube/client.ts';
import { connect, type ConnectOptions } from '../kube/connect.ts';
import { kubeconfigPath } from '../sandbox/index.ts';
import { keelsonCommand } from '../sandbox/paths.ts';
import { lastLines } from '../sandbox/programs.ts';
import { progress } from '../sandbox/progress.ts';
import { commandLine, demoNamespace, suggestions } from './demo-hints.ts';
import { showZooKeeper } from './demo-zookeeper.ts';
import { installCrds } from './install-crds.ts';
import { Deployment, operatorSelector } from './install-release.ts';
import { up } from './sandbox-actions.ts';
import { shellWord } from './terminal/text.ts';

export async function demo({ context, kubeconfig }: ConnectOptions): Promise<void> {
  if (context !== undefined) return demoOnContext(context, kubeconfig);
  if (kubeconfig !== undefined) throw new Error('the demo never assumes a context; add --context NAME to --kubeconfig');

  await up();
  const client = await connect({ kubeconfig: kubeconfigPath });
  await createNamespace(client);
  await showZooKeeper(client);
  console.log(suggestions(commandLine('sandbox exec -- kubectl')));
  console.log(`Stop the sandbox and delete all that it holds:\n  ${commandLine('sandbox down')}`);
}

async function demoOnContext(context: string, kubeconfig?: string): Promise<void> {
  const client = await connect({ context, kubeconfig });
  const target = ['--context', context, ...(kubeconfig === undefined ? [] : ['--kubeconfig', kubeconfig])];
  const kubectl = ['kubectl', ...target.map(shellWord)].join(' ');
  progress(`Using the context ${context} at ${client.endpoint.server.origin}`);

  // A second operator would hold another lease, and work against the first.
  const installed = await client.list(Deployment, { labelSelector: operatorSelector });
  if (installed.some(({ spec }) => spec?.replicas !== 0)) {
    progress('Keelson is installed there, so no operator runs here');
    await createNamespace(client);
    await showZooKeeper(client);
  } else {
    await installCrds(client);
    await createNamespace(client);
    const operator = ['operator', ...target, '--namespaces', demoNamespace, '--lease-namespace', demoNamespace];
    await withLocalOperator(operator, (signal) => showZooKeeper(client, signal));
    console.log(
      '\nThe operator has stopped. ZooKeeper still serves, but scales, heals and is deleted only while this runs:',
    );
    console.log(`  ${commandLine(operator.map(shellWord).join(' '))}`);
  }
  console.log(suggestions(kubectl));
  console.log(
    `Delete it, and keep its volumes:\n  ${kubectl} -n ${demoNamespace} delete clusters.apps.kubeblocks.io zookeeper`,
  );
}

async function createNamespace(client: Client): Promise<void> {
  await client.apply(Namespace, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: demoNamespace } });
}

/** The signal aborts, with the operator's last words, if it ends before the work does. */
async function withLocalOperator(parameters: string[], work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  progress('Starting the operator on this machine');
  const [node, main] = keelsonCommand;
  const child = spawn(node, [main, ...parameters], { stdio: ['ignore', 'pipe', 'pipe'] });
  const controller = new AbortController();
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]).then(([output, errors]) =>
    controller.abort(new Error(`the operator ended:\n${lastLines(output + errors)}`)),
  );
  try {
    await work(controller.signal);
  } finally {
    child.kill();
    await ended;
  }
}
