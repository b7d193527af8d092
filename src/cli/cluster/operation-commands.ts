// The flags of the commands that make an OpsRequest, and of those that look after one.
import { type Command, Option } from 'commander';
import {
  booleanOption,
  type DescribeFlags,
  dryRunOption,
  duration,
  names,
  outputOption,
  wholeNumber,
  withListFlags,
} from '../flags.ts';
import { bytes, cores } from './amounts.ts';
import type { OperationFlags } from './operate.ts';
import type { CancelFlags, OpsListFlags } from './requests.ts';
import type { Verb, WorkFlags } from './work.ts';

export const componentsOption = (fallback: string): Option =>
  new Option('--components <names>', `the components or shardings (default: ${fallback})`).argParser(names);

export function withRequestFlags(command: Command): Command {
  return command
    .optionsGroup('The request:')
    .option('--name <name>', "the OpsRequest's name (default: generated)")
    .option('--force', "start whatever the Cluster's phase, and ahead of the queue")
    .option('--timeout <duration>', 'give up after this long (default: 1h)', duration)
    .option('--ttlSecondsAfterSucceed <seconds>', 'delete the request this long after it succeeds', wholeNumber)
    .option('--auto-approve', 'do not ask')
    .option('--no-wait', 'make the request, and do not follow it')
    .addOption(dryRunOption())
    .addOption(outputOption('json', 'yaml', 'name'));
}

export function registerOperations(cluster: Command): void {
  const verb = (name: Verb, description: string, ...options: Option[]) => {
    const command = cluster.command(name).description(description).argument('<cluster>');
    for (const option of options) command.addOption(option);
    withRequestFlags(command).action(async (target: string, flags: OperationFlags & WorkFlags) =>
      (await import('./operate.ts')).operate(name, target, flags),
    );
  };
  const parsed = <T>(flags: string, description: string, parse: (text: string, earlier: T) => T) =>
    new Option(flags, description).argParser(parse);
  const one = () => componentsOption('the only one');
  const all = () => componentsOption('all');
  const scaling = (what: string, instances: string) => [
    one(),
    parsed('--replicas <count>', `how many members to ${what}`, wholeNumber),
    parsed('--shards <count>', `how many shards to ${what}`, wholeNumber).conflicts([
      'replicas',
      'instances',
      'onlineInstances',
      'offlineInstances',
    ]),
    parsed('--instances <pods>', instances, names),
    parsed('--online-instances <pods>', 'the same as --instances', names).hideHelp(),
    parsed('--offline-instances <pods>', 'the same as --instances', names).hideHelp(),
  ];

  verb('scale-out', 'add members or shards', ...scaling('add', 'offline pods to bring back'));
  verb('scale-in', 'remove members or shards', ...scaling('remove', 'the very pods to take offline'));
  verb(
    'vscale',
    'change CPU or memory',
    one(),
    parsed('--cpu <cores>', 'the new request and limit', cores),
    parsed('--memory <size>', 'the new request and limit; a bare number is in Gi', bytes),
    parsed('--instance-tpl <names>', 'change only these instance templates', names),
  );
  verb(
    'volume-expand',
    'grow volumes',
    one(),
    parsed('--storage <size>', 'the new size; a bare number is in Gi', bytes).makeOptionMandatory(),
    parsed('-t, --volume-claim-templates <names>', 'the volumes to grow (default: the only one)', names),
  );
  verb('restart', 'restart the members one at a time, the leader last', all());
  verb('stop', 'remove the pods, and keep the volumes', all());
  verb('start', 'start a stopped Cluster', all());
  verb(
    'upgrade',
    'move to another version',
    one(),
    new Option('--service-version <version>', "the engine's version"),
    new Option('--component-def <name>', 'the ComponentDefinition'),
  );
  verb(
    'promote',
    'hand leadership to another member',
    new Option('--candidate <pod>', "the member that is to lead (default: the engine's choice)"),
    new Option('--instance <pod>', 'the member that leads now (default: found out)'),
    componentsOption('the one that has a leader'),
  );
  verb(
    'expose',
    'add or remove a Service that reaches the Cluster from outside',
    one(),
    booleanOption('--enable', 'false removes the Service'),
    new Option('--type <network>', "who may reach it; also the Service's suffix")
      .choices(['intranet', 'internet'])
      .default('intranet'),
    new Option('--sub-type <type>', "the Service's type").choices(['LoadBalancer', 'NodePort']).default('LoadBalancer'),
    new Option('--role-selector <role>', 'the role that gets the traffic, or "" for any (default: the leading role)'),
  );
  verb(
    'rebuild-instance',
    "throw members' data away, and copy it again from the others",
    parsed('--instances <pods>', 'the members to rebuild', names).makeOptionMandatory(),
    new Option('--in-place', 'keep their names; otherwise new members join and these go offline'),
  );

  withListFlags(cluster.command('list-ops'))
    .description('list operations, oldest first')
    .argument('[cluster]')
    .option('--type <types>', 'list only these types, such as Restart', names)
    .option('--status <phases>', 'list only those in these phases, such as Running,Pending', names)
    .action(async (name: string | undefined, flags: OpsListFlags) =>
      (await import('./requests.ts')).listOps(name, flags),
    );
  cluster
    .command('describe-ops')
    .description('show what an operation changes, and how far it has come')
    .argument('<ops>')
    .option('-w, --watch', 'follow it to its end; exits with 1 unless it succeeds')
    .addOption(outputOption('json', 'yaml').conflicts('watch'))
    .action(async (name: string, flags: DescribeFlags) => (await import('./requests.ts')).describeOps(name, flags));
  cluster
    .command('cancel-ops')
    .description('cancel an operation, and go back where that is safe')
    .argument('<ops>')
    .option('--auto-approve', 'do not ask')
    .option('--no-wait', 'do not wait until it has ended')
    .addOption(dryRunOption())
    .action(async (name: string, flags: CancelFlags) => (await import('./requests.ts')).cancelOps(name, flags));
}
