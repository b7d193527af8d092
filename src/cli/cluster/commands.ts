// The flags of `keelson cluster`, and of the commands that make, show and remove a Cluster.
import { type Command, Option } from 'commander';
import {
  assignments,
  booleanOption,
  type DescribeFlags,
  dryRunOption,
  labels,
  names,
  outputOption,
  passTargetDown,
  repeated,
  wholeNumber,
  withListFlags,
  withTarget,
} from '../flags.ts';
import { bytes, cores } from './amounts.ts';
import { registerBackups } from './backup-commands.ts';
import type { CreateFlags } from './create.ts';
import type { DeleteFlags, UpdateFlags } from './delete.ts';
import type { ClusterListFlags } from './list.ts';
import { registerMembers } from './member-commands.ts';
import { registerOperations } from './operation-commands.ts';
import { registerParameters } from './parameter-commands.ts';

export function registerCluster(program: Command): void {
  const cluster = passTargetDown(program.command('cluster').description('create, inspect and operate databases'));
  registerLifecycle(cluster.commandsGroup('Clusters:'));
  registerMembers(cluster.commandsGroup('Members:'));
  registerOperations(cluster.commandsGroup('Operations:'));
  registerParameters(cluster.commandsGroup('Configuration:'));
  registerBackups(cluster.commandsGroup('Backups:'));
  for (const command of cluster.commands) withTarget(command);
}

const policyOption = () =>
  new Option('--termination-policy <policy>', 'DoNotTerminate refuses a deletion').choices([
    'DoNotTerminate',
    'Delete',
    'WipeOut',
  ]);

function registerLifecycle(cluster: Command): void {
  cluster
    .command('create')
    .description('create a Cluster')
    .argument('<engine>', 'such as zookeeper; a wrong one lists those on offer')
    .argument('[name]', "by default, the engine's name and a random suffix")
    .option('--version <version>', "the engine's version (default: the highest on offer)")
    .option(
      '--replicas <count>',
      'members (default: 3; 2 in a shard that needs no quorum; 1 if standalone)',
      wholeNumber,
    )
    .option('--shards <count>', 'shards, in a sharded topology (default: 3)', wholeNumber)
    .option('--cpu <cores>', 'request and limit of each member (default: a request of 250m)', cores)
    .option(
      '--memory <size>',
      'memory of each member; a bare number is in Gi (default: 512Mi, or what the engine asks for)',
      bytes,
    )
    .option('--storage <size>', 'data volume of each member; a bare number is in Gi (default: 20Gi)', bytes)
    .option('--storage-class-name <name>', 'the class of the volumes (default: the default class)')
    .option('--topology <name>', "one of the engine's topologies (default: its default)")
    .addOption(new Option('--mode <name>', 'the same as --topology').conflicts('topology'))
    .option(
      '--set <component.flag=value>',
      'version, replicas, shards, cpu, memory or storage of one component; repeatable',
      repeated,
    )
    .option('--parameter <key=value,...>', 'a parameter of each component that has it; repeatable', assignments)
    .option('--service-ref <name=descriptor>', 'the ServiceDescriptor of a service that it depends on', assignments)
    .addOption(policyOption().default('Delete'))
    .addOption(
      new Option(
        '--volumes-on-delete <fate>',
        'what a deletion does to the data; Retain, unless the policy is WipeOut',
      ).choices(['Retain', 'Delete']),
    )
    .option('--node-labels <key=value,...>', 'run only on nodes that have these labels', labels)
    .addOption(booleanOption('--disable-exporter', "false adds the definition's metrics exporter"))
    .option('--tls', 'serve TLS, with certificates that Keelson issues and renews')
    .option('--wait', 'follow it until it is running')
    .addOption(dryRunOption())
    .addOption(outputOption('json', 'yaml', 'name'))
    .action(async (engine: string, name: string | undefined, flags: CreateFlags) =>
      (await import('./create.ts')).create(engine, name, flags),
    );

  withListFlags(cluster.command('list').alias('ls'))
    .description('list Clusters')
    .argument('[cluster...]')
    .option('--status <phases>', 'list only those in these phases, such as Failed,Abnormal', names)
    .action(async (clusters: string[], flags: ClusterListFlags) => (await import('./list.ts')).list(clusters, flags));

  cluster
    .command('describe')
    .description("show a Cluster's members, their roles, its endpoints, and what Keelson is waiting for")
    .argument('<cluster>')
    .option('-w, --watch', 'keep it up to date')
    .addOption(outputOption('json', 'yaml').conflicts('watch'))
    .action(async (name: string, flags: DescribeFlags) => (await import('./describe.ts')).describe(name, flags));

  cluster
    .command('update')
    .description("change a Cluster's termination policy")
    .argument('<cluster>')
    .addOption(policyOption().makeOptionMandatory())
    .option('--auto-approve', 'do not ask, if this lets a waiting deletion go ahead')
    .addOption(dryRunOption())
    .action(async (name: string, flags: UpdateFlags) => (await import('./delete.ts')).update(name, flags));

  cluster
    .command('delete')
    .description('delete a Cluster, after saying whether its data goes or stays')
    .argument('<cluster>')
    .option('--auto-approve', 'do not ask')
    .option('--no-wait', 'do not wait until it is gone')
    .addOption(dryRunOption())
    .action(async (name: string, flags: DeleteFlags) => (await import('./delete.ts')).deleteCluster(name, flags));
}
