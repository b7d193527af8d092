// The flags of the commands that show and change an engine's parameters.
import type { Command } from 'commander';
import { assignments, names, outputOption } from '../flags.ts';
import type { ConfigureFlags } from './configure.ts';
import { componentsOption, withRequestFlags } from './operation-commands.ts';
import type { DescribeConfigFlags, ExplainFlags } from './parameter-reports.ts';

export function registerParameters(cluster: Command): void {
  const command = (name: string, description: string, fallback: string): Command =>
    cluster
      .command(name)
      .description(description)
      .argument('<cluster>')
      .addOption(componentsOption(fallback))
      .option('--config-spec <name>', "only the files of this entry in the definition's configs");
  const changing = (name: string, description: string): Command =>
    command(name, description, 'the only one that has parameters')
      .option('--config-file <name>', 'the file to change (default: the first)')
      .option('--local-file <path>', 'take the values from this file, or from standard input for -')
      .option('--replace', 'also remove the keys that the local file lacks');

  withRequestFlags(
    changing('configure', 'set parameters, live where the engine allows')
      .option('--set <key=value,...>', 'the values to set; repeatable', assignments)
      .option('--unset <keys>', 'the keys to take out of their file', names),
  ).action(async (name: string, flags: ConfigureFlags) => (await import('./configure.ts')).configure(name, flags));

  withRequestFlags(changing('edit-config', 'edit a config file in $EDITOR, and see what will restart')).action(
    async (name: string, flags: ConfigureFlags) => (await import('./configure.ts')).editConfiguration(name, flags),
  );

  command('describe-config', 'show the values in force, and the revision that each member runs', 'all')
    .option('--config-file <name>', 'print this file whole, and nothing else')
    .addOption(outputOption('json', 'yaml').conflicts('configFile'))
    .action(async (name: string, flags: DescribeConfigFlags) =>
      (await import('./parameter-reports.ts')).describeConfig(name, flags),
    );

  command('explain-config', 'show the parameters on offer, their ranges, and which need a restart', 'all')
    .option('--config-file <name>', 'only the parameters of this file')
    .option('--param <name>', 'explain one parameter in full')
    .addOption(outputOption('json', 'yaml', 'wide'))
    .action(async (name: string, flags: ExplainFlags) =>
      (await import('./parameter-reports.ts')).explainConfig(name, flags),
    );
}
