// The `keelson` command. Each group registers its flags here and loads its implementation only when it runs.
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { registerConfig } from './config.ts';
import { registerDemo } from './demo.ts';
import { registerInstall } from './install.ts';
import { registerOperator } from './operator.ts';
import { registerSandbox } from './sandbox.ts';

const program = new Command('keelson').description(manifest.description).version(manifest.version);

registerConfig(program);
registerDemo(program);
registerInstall(program);
registerOperator(program);
registerSandbox(program);

try {
  await program.parseAsync();
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}
