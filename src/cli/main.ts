// The `keelson` command.
import { program } from './program.ts';

// A reader that has seen enough, such as `head`, ends the command quietly and with the status that SIGPIPE gives.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') console.error(`error: cannot write the output: ${error.message}`);
  process.exit(error.code === 'EPIPE' ? 141 : 1);
});

try {
  await program.parseAsync();
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : String(error)}`);
  process.exitCode = 1;
}
