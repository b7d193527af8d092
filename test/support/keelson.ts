// Runs the `keelson` command as a user would.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';

const source = join(import.meta.dirname, '../../src/cli/main.ts');
/** The command as it is shipped. `npm test` builds it first. */
export const bundle = join(import.meta.dirname, '../../bin/keelson');

/** `output` grows while the command runs, and `ended` gives it with the exit code. Words are split at spaces. */
export function startKeelson(line: string, variables: Readonly<Record<string, string>>, input = '', main = source) {
  const child = spawn(process.execPath, [main, ...line.split(' ')], {
    env: { ...process.env, NO_COLOR: '1', ...variables },
  });
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
  child.stdin.end(input);
  const ended = once(child, 'close').then(([code]) => ({ code: code as number | null, ...output }));
  return { child, output, ended };
}
