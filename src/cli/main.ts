// The `keelson` command. Each group registers its flags here and loads its implementation only when it runs.
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };

const program = new Command('keelson').description(manifest.description).version(manifest.version);

try {
  await program.parseAsync();
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}
