// Finds and reads the files that a command is given.
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { checkSize } from '../config/limits.ts';
import { messageOf } from '../api/problems.ts';

export interface Source {
  readonly file: string;
  readonly text: string;
}

export async function readSources(paths: readonly string[], recursive = false): Promise<Source[]> {
  const files = await Promise.all(paths.map((path) => naming(path, filesAt(path, recursive))));
  const sources: Source[] = [];
  for (const path of new Set(files.flat())) sources.push(await readSource(path));
  return sources;
}

/** `-` is standard input. With `keepsMark`, a byte-order mark stays in the text. */
export async function readSource(path: string, keepsMark = false): Promise<Source> {
  const file = path === '-' ? '<stdin>' : path;
  return { file, text: await naming(file, textOf(path === '-' ? process.stdin : createReadStream(path), keepsMark)) };
}

async function filesAt(path: string, recursive: boolean): Promise<string[]> {
  if (path === '-' || !(await stat(path)).isDirectory()) return [path];
  const entries = await readdir(path, { recursive, withFileTypes: true });
  // What a Helm chart holds becomes manifests only through Helm.
  const charts = entries.filter(({ name }) => name === 'Chart.yaml').map(({ parentPath }) => join(parentPath, sep));
  const files = entries
    .filter(({ parentPath }) => !charts.some((chart) => join(parentPath, sep).startsWith(chart)))
    .filter((entry) => !entry.isDirectory() && /\.(ya?ml|json)$/i.test(entry.name))
    .map((entry) => join(entry.parentPath, entry.name));
  if (files.length === 0) throw new Error(`holds no .yaml, .yml or .json file${recursive ? '' : '; try --recursive'}`);
  return files.toSorted();
}

async function textOf(stream: AsyncIterable<Buffer>, keepsMark: boolean): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    checkSize('the file', (size += chunk.length));
    chunks.push(chunk);
  }
  // A lenient decoder would replace the bytes that are not UTF-8, and an edited file would have lost them.
  return new TextDecoder('utf-8', { fatal: true, ignoreBOM: keepsMark }).decode(Buffer.concat(chunks));
}

function naming<T>(file: string, reading: Promise<T>): Promise<T> {
  return reading.catch((cause: NodeJS.ErrnoException) => {
    throw new Error(`${file}: ${cause.code === 'ENOENT' ? 'no such file or directory' : messageOf(cause)}`, { cause });
  });
}
