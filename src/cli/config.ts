// `keelson config`: reads and edits a configuration file on disk, with no cluster.
import type { Command } from 'commander';
import type { GetOptions, SetOptions } from './config-files.ts';

const FORMATS = 'xml, ini, yaml, json, toml, dotenv, properties, props-plus, props-ultra or redis';

export function registerConfig(program: Command): void {
  const config = program.command('config').description('read and edit a configuration file, with no cluster');
  const fileCommand = (name: string): Command =>
    config
      .command(name)
      .argument('<file>', 'the configuration file, or - for standard input')
      .option('--format <format>', `${FORMATS} (default: from the file's name)`)
      .option('--section <name>', 'the INI section that the keys are in');

  fileCommand('get')
    .description('print the value of one key, or every KEY=VALUE')
    .argument('[key]')
    .action(async (file: string, key: string | undefined, options: GetOptions) => {
      const { getValues } = await import('./config-files.ts');
      process.stdout.write(await getValues(file, key, options));
    });

  fileCommand('set')
    .description('print the file with the changes made; the file itself is left as it is')
    .argument('[KEY=VALUE...]')
    .option('--unset <key>', 'remove a key (repeatable)', (key, keys: string[] | undefined) => [...(keys ?? []), key])
    .option('--schema <file>', 'check the changes against a .cue file or a JSON Schema')
    .action(async (file: string, assignments: string[], options: SetOptions) => {
      const { setValues } = await import('./config-files.ts');
      process.stdout.write(await setValues(file, assignments, options));
    });
}
