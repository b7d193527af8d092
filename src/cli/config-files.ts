// What `keelson config get` and `keelson config set` do. Each returns the text to print.
import { basename } from 'node:path';
import { messageOf } from '../api/problems.ts';
import { checkChanges } from '../config/change.ts';
import { editConfig, type FileFormat, formatNamed, readConfig } from '../config/edit.ts';
import { ConfigError, quoted } from '../config/error.ts';
import { dataOf, readDocument } from '../config/formats/yaml-documents.ts';
import { withinStack } from '../config/limits.ts';
import type { Schema } from '../config/schema.ts';
import { didYouMean } from '../config/suggest.ts';
import { readSource } from './manifest-files.ts';

export interface GetOptions {
  readonly format?: string;
  readonly section?: string;
}

export interface SetOptions extends GetOptions {
  readonly unset?: readonly string[];
  readonly schema?: string;
}

const FORMAT_BY_NAME: readonly (readonly [RegExp, FileFormat['format']])[] = [
  [/\.xml$/, 'xml'],
  [/\.ya?ml$|^mongo(d|db|s)\.conf$/, 'yaml'],
  [/\.jsonc?$/, 'json'],
  [/\.toml$/, 'toml'],
  [/\.(ini|cnf)$/, 'ini'],
  [/\.env$|^\.env\./, 'dotenv'],
  [/\.properties$|^zoo\.cfg|^postgresql\.conf$/, 'properties'],
  [/(redis|valkey|sentinel).*\.conf$/, 'redis'],
];

export async function getValues(file: string, key: string | undefined, options: GetOptions): Promise<string> {
  const format = formatOf(file, options);
  const values = await withFile(file, (text) => readConfig(text, format));
  if (key === undefined) {
    return [...values]
      .map(([name, value]) => `${name}=${/[\r\n]/.test(value) ? JSON.stringify(value) : value}\n`)
      .join('');
  }
  const value = values.get(key);
  if (value === undefined) throw new ConfigError(`${file} has no key ${quoted(key)}${didYouMean(key, values.keys())}`);
  return `${value}\n`;
}

export async function setValues(file: string, assignments: readonly string[], options: SetOptions): Promise<string> {
  const format = formatOf(file, options);
  const changes = changesOf(assignments, options.unset ?? []);
  const schema = options.schema === undefined ? undefined : await readSchema(options.schema);
  return withFile(file, (text) => {
    const problems = schema ? checkChanges(changes, { schema, current: readConfig(text, format), ...format }) : [];
    if (problems.length > 0) throw new ConfigError(problems.join('\n'));
    return editConfig(text, format, changes);
  });
}

function formatOf(file: string, options: GetOptions): FileFormat {
  const name = options.format ?? FORMAT_BY_NAME.find(([pattern]) => pattern.test(basename(file).toLowerCase()))?.[1];
  if (name === undefined) throw new ConfigError(`${file}: the name does not tell the format; give --format`);
  const format = formatNamed(name);
  if (options.section !== undefined && format !== 'ini')
    throw new ConfigError(`--section is for INI files, and this is ${format}`);
  return { format, section: options.section };
}

function changesOf(assignments: readonly string[], unset: readonly string[]): Record<string, string | null> {
  const changes = new Map<string, string | null>(unset.map((key) => [key, null]));
  for (const assignment of assignments) {
    const sign = assignment.indexOf('=');
    if (sign < 1) throw new ConfigError(`${quoted(assignment)} is not KEY=VALUE`);
    const key = assignment.slice(0, sign);
    if (changes.has(key)) throw new ConfigError(`${key} is given twice`);
    changes.set(key, assignment.slice(sign + 1));
  }
  if (changes.size === 0) throw new ConfigError('nothing to change; give KEY=VALUE or --unset KEY');
  return Object.fromEntries(changes);
}

async function readSchema(file: string): Promise<Schema> {
  const { loadSchema } = await import('../config/schema.ts');
  const jsonOf = (text: string) =>
    withinStack(() => readDocument(text, {}, (document) => document && dataOf(document)));
  return withFile(file, (text) =>
    loadSchema(/\.cue$/i.test(file) ? { cue: text } : { jsonSchema: jsonOf(text) ?? text }),
  );
}

/** Reads a file and uses its text, and puts the file's name on whatever goes wrong. */
async function withFile<T>(path: string, use: (text: string) => T): Promise<T> {
  const { file, text } = await readSource(path, true);
  try {
    return use(text);
  } catch (error) {
    throw new ConfigError(`${file}: ${messageOf(error)}`, { cause: error });
  }
}
