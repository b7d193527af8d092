// The flags of the commands that concern single members.
import type { Command } from 'commander';
import { duration, type ListFlags, wholeNumber, withListFlags } from '../flags.ts';
import type { LogFlags, MemberFlags } from './members.ts';

export function registerMembers(cluster: Command): void {
  withListFlags(cluster.command('list-instances'))
    .description('list members, with their roles')
    .argument('[cluster]')
    .action(async (name: string | undefined, flags: ListFlags) =>
      (await import('./instances.ts')).listInstances(name, flags),
    );

  const memberCommand = (name: string, description: string): Command =>
    cluster
      .command(name)
      .description(description)
      .argument('<cluster>')
      .option('-i, --instance <pod>', 'the member (default: the leader)')
      .option('--component <name>', 'the component or shard to pick the member from');

  memberCommand('connect', "run the engine's own client in a member's pod")
    .usage('[options] <cluster> [-- words...]')
    .argument('[words...]', 'passed on to the client')
    .action(async (name: string, words: string[], flags: MemberFlags) =>
      (await import('./members.ts')).connect(name, words, flags),
    );

  memberCommand('logs', "print a member's log")
    .option('-c, --container <name>', 'the container (default: the first)')
    .option('-f, --follow', 'keep printing as it grows')
    .option('-p, --previous', 'the log of the container before its last restart')
    .option('--tail <lines>', 'only the last lines; -1 for all', (text) =>
      text === '-1' ? Infinity : wholeNumber(text),
    )
    .option('--since <duration>', 'only what is newer than this, such as 5m', duration)
    .action(async (name: string, flags: LogFlags) => (await import('./members.ts')).logs(name, flags));
}
