// The flags of `keelson operator`.
import { InvalidArgumentError, Option } from 'commander';
import type { Command } from 'commander';
import type { OperatorFlags } from './operator-process.ts';

export function registerOperator(program: Command): void {
  program
    .command('operator')
    .description('run the operator, in a pod or against a kubeconfig')
    .option(
      '--kubeconfig <path>',
      "kubeconfig file (default: KUBECONFIG, ~/.kube/config, or the pod's service account)",
    )
    .option('--context <name>', 'kubeconfig context (default: the current one)')
    .option('--namespaces <a,b>', 'manage only these namespaces (default: all)', parseNamespaces)
    .option('--cluster-domain <domain>', "the cluster's DNS suffix", parseDomain, 'cluster.local')
    .addOption(
      new Option('--log-level <level>', 'least severe level to log')
        .choices(['trace', 'debug', 'info', 'warn', 'error'])
        .default('info'),
    )
    .option(
      '--port <number>',
      'serve health and metrics (default: 8080 in a pod; elsewhere off, and on loopback if given)',
      parsePort,
    )
    .option(
      '--lease-namespace <name>',
      "namespace of the Lease (default: POD_NAMESPACE, or the context's)",
      parseNamespace,
    )
    .option('--lease-name <name>', 'name of the Lease that elects one operator', 'keelson')
    .action(async (flags: OperatorFlags) => {
      await keepHeapSmall();
      const { runOperator } = await import('./operator-process.ts');
      const { runControllers } = await import('../controllers/run.ts');
      // At once: after a lost lease, no step that is under way may go on.
      process.exit(await runOperator(flags, runControllers));
    });
}

/** The operator mostly waits, and holds its memory all day. This trades some CPU time in a burst for far less memory. */
async function keepHeapSmall(): Promise<void> {
  const { setFlagsFromString } = await import('node:v8');
  setFlagsFromString('--optimize-for-size');
  setFlagsFromString('--semi-space-growth-factor=1');
}

const dnsLabel = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

function parseNamespace(name: string): string {
  if (dnsLabel.test(name)) return name;
  throw new InvalidArgumentError(`"${name}" is not a namespace's name; use lower-case letters, digits and "-".`);
}

/** An empty list is refused, since a script's unset variable must not widen the operator to every namespace. */
function parseNamespaces(list: string): string[] {
  return [...new Set(list.split(',').map((name) => parseNamespace(name.trim())))];
}

function parseDomain(text: string): string {
  const domain = text.replace(/\.$/, '');
  if (domain.split('.').every((label) => dnsLabel.test(label))) return domain;
  throw new InvalidArgumentError('Give a DNS name, such as cluster.local.');
}

function parsePort(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('Give a port from 1 to 65535, or 0 for any free one.');
}
