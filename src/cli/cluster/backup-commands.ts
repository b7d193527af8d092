// The flags of the commands that take, restore, show and delete backups.
import { type Command, Option } from 'commander';
import { type DescribeFlags, dryRunOption, names, outputOption, wholeNumber, withListFlags } from '../flags.ts';
import type { BackupListFlags } from './backup-reports.ts';
import type { BackupFlags, DeleteBackupFlags } from './backups.ts';
import type { RestoreFlags } from './restore.ts';

const withWriteFlags = (command: Command): Command =>
  command
    .option('--no-wait', 'start it, and do not follow it')
    .addOption(dryRunOption())
    .addOption(outputOption('json', 'yaml', 'name'));

export function registerBackups(cluster: Command): void {
  withWriteFlags(
    cluster
      .command('backup')
      .description('back up a Cluster')
      .argument('<cluster>')
      .option('--name <name>', "the Backup's name (default: the Cluster's, and the time)")
      .option('--policy <name>', "the BackupPolicy (default: the Cluster's only one)")
      .option('--method <name>', "one of the policy's methods (default: its first)")
      .option('--retention-period <period>', 'how long it is kept, such as 7d (default: for ever)')
      .addOption(
        new Option('--deletion-policy <policy>', 'whether its data goes with the Backup (default: Delete)').choices([
          'Delete',
          'Retain',
        ]),
      ),
  ).action(async (name: string, flags: BackupFlags) => (await import('./backups.ts')).backUp(name, flags));

  withWriteFlags(
    cluster
      .command('restore')
      .description('make a new Cluster from a backup')
      .argument('<name>', "the new Cluster's name")
      .addOption(new Option('--backup <name>', 'the Backup').conflicts(['repository', 'path']))
      .addOption(new Option('--backup-namespace <name>', "the Backup's namespace").conflicts('repository'))
      .option('--repository <name>', 'with --path, the BackupRepo of a backup that has no Backup object')
      .option('--path <path>', 'as list-backups --repository shows it')
      .option('--replicas <count>', 'members of the part that holds the data (default: as it was)', wholeNumber)
      .addOption(
        new Option('--volume-restore-policy <policy>', 'whether volumes are filled all at once').choices([
          'Parallel',
          'Serial',
        ]),
      ),
  ).action(async (name: string, flags: RestoreFlags) => (await import('./restore.ts')).restore(name, flags));

  withListFlags(cluster.command('list-backups'))
    .description('list Backups, or what a repository holds')
    .argument('[cluster]')
    .option('--status <phases>', 'list only those in these phases, such as Failed', names)
    .addOption(
      new Option('--repository <name>', 'read this BackupRepo itself, and not the Backup objects').conflicts([
        'status',
        'selector',
        'showLabels',
      ]),
    )
    .action(async (name: string | undefined, flags: BackupListFlags) =>
      (await import('./backup-reports.ts')).listBackups(name, flags),
    );

  cluster
    .command('describe-backup')
    .description('show what a Backup is of, where it is, and how far it has come')
    .argument('<backup>')
    .option('-w, --watch', 'follow it to its end')
    .addOption(outputOption('json', 'yaml').conflicts('watch'))
    .action(async (name: string, flags: DescribeFlags) =>
      (await import('./backup-reports.ts')).describeBackup(name, flags),
    );

  cluster
    .command('delete-backup')
    .description('delete Backups, after saying whether their data goes or stays')
    .argument('[backup...]')
    .option('--name <backups>', "kbcli's form, in which the argument is their Cluster", names)
    .option('--auto-approve', 'do not ask')
    .option('--no-wait', 'do not wait until they are gone')
    .addOption(dryRunOption())
    .action(async (operands: string[], flags: DeleteBackupFlags) =>
      (await import('./backups.ts')).deleteBackups(operands, flags),
    );
}
