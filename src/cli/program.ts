// All commands and their flags. Each group registers its flags here and loads its implementation only when it runs.
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { registerCluster } from './cluster/commands.ts';
import { registerCompletion } from './completion.ts';
import { registerConfig } from './config.ts';
import { registerDemo } from './demo.ts';
import { passTargetDown } from './flags.ts';
import { registerInstall } from './install.ts';
import { registerManifest } from './manifest.ts';
import { registerOperator } from './operator.ts';
import { registerSandbox } from './sandbox.ts';
import { registerWorker } from './worker.ts';

export const program = new Command('keelson').description(manifest.description).version(manifest.version);
// A flag belongs to the command that it follows, so that `cluster create --version` is the engine's.
passTargetDown(program.enablePositionalOptions());
program.configureHelp({
  subcommandTerm: (command) => `${command.name()} ${command.usage().replace(/\[options\] ?|\[command\]/g, '')}`.trim(),
});

registerCluster(program);
registerManifest(program);
registerConfig(program);
registerDemo(program);
registerInstall(program);
registerOperator(program);
registerWorker(program);
registerSandbox(program);
registerCompletion(program);
