// The flags of `keelson demo`.
import type { Command } from 'commander';
import type { ConnectOptions } from '../kube/connect.ts';

export function registerDemo(program: Command): void {
  program
    .command('demo')
    .description('create a three-server ZooKeeper in the sandbox, then write and read a value')
    .option('--context <name>', 'use this kubeconfig context instead, with the operator running on this machine')
    .option('--kubeconfig <path>', 'the file that has that context (default: KUBECONFIG or ~/.kube/config)')
    .action(async (flags: ConnectOptions) => (await import('./demo-run.ts')).demo(flags));
}
