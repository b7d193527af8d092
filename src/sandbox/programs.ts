// Finds and runs other programs.
import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { text } from 'node:stream/consumers';

export type Argv = readonly [program: string, ...parameters: string[]];

export interface RunOptions extends Pick<SpawnOptions, 'cwd' | 'env' | 'signal'> {
  readonly input?: string;
  /** What a failure calls the command. Its whole line, unless given. */
  readonly name?: string;
}

export function findProgram(name: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((directory) => join(directory, name))
    .find((path) => existsSync(path));
}

/** Returns the program's standard output. A failure carries the end of what it printed. */
export async function run(
  [program, ...parameters]: Argv,
  { input, name, ...options }: RunOptions = {},
): Promise<string> {
  const child = spawn(program, parameters, options);
  // A program that exits without reading its input is judged by its exit status.
  child.stdin.on('error', () => {}).end(input);
  const [output, errors] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  if (child.exitCode === 0) return output;
  const status = child.exitCode ?? child.signalCode;
  throw new Error(`${name ?? [program, ...parameters].join(' ')} ended with ${status}:\n${lastLines(output + errors)}`);
}

/** Hands the terminal to the program, and returns its exit status. */
export async function runAttached([program, ...parameters]: Argv): Promise<number> {
  const child = spawn(program, parameters, { stdio: 'inherit' });
  await once(child, 'close');
  return child.exitCode ?? 1;
}

export function lastLines(output: string): string {
  return output.trimEnd().split('\n').slice(-15).join('\n');
}
