// Reads and edits configuration files. An edit splices the text, so every byte that it does not concern survives.
import { ConfigError, quoted } from './error.ts';
import type { Document, Entry, Setting } from './formats/document.ts';
import { parseDotenv } from './formats/dotenv.ts';
import { parseIni } from './formats/ini.ts';
import { parseJson } from './formats/json.ts';
import { parseProperties } from './formats/properties.ts';
import { parseRedis } from './formats/redis.ts';
import { applySplices } from './formats/splice.ts';
import { parseToml } from './formats/toml.ts';
import { ancestors, isList, withoutIndexes } from './formats/tree.ts';
import { parseXml } from './formats/xml.ts';
import { parseYaml } from './formats/yaml.ts';
import { checkCount, checkSize, MAX_KEY_LENGTH, withinStack } from './limits.ts';

const FORMATS = [
  'xml',
  'ini',
  'yaml',
  'json',
  'toml',
  'dotenv',
  'properties',
  'props-plus',
  'props-ultra',
  'redis',
] as const;

export interface FileFormat {
  readonly format: (typeof FORMATS)[number];
  /** The one INI section to read and edit. Without it, keys are `section.key`. */
  readonly section?: string;
}

type Changes = ReadonlyMap<string, string | null>;

const PARSERS: Record<FileFormat['format'], (text: string, section?: string) => Document> = {
  xml: parseXml,
  ini: parseIni,
  yaml: parseYaml,
  json: parseJson,
  toml: parseToml,
  dotenv: parseDotenv,
  properties: (text) => parseProperties(text),
  'props-plus': (text) => parseProperties(text),
  'props-ultra': (text) => parseProperties(text, '='),
  redis: parseRedis,
};

/** Checks a format's name that came from outside. */
export function formatNamed(name: string): FileFormat['format'] {
  const format = FORMATS.find((known) => known === name);
  if (!format) throw new ConfigError(`${quoted(name)} is not a format; choose one of ${FORMATS.join(', ')}`);
  return format;
}

/** Every key in the file, in order, with the value that is in force. */
export function readConfig(text: string, format: FileFormat): Map<string, string> {
  return valuesOf(parse(splitMark(text).body, format));
}

/** Sets each key to its value, or removes it for `null`. Throws a ConfigError unless every change can be made. */
export function editConfig(text: string, format: FileFormat, changes: Record<string, string | null>): string {
  const { mark, body } = splitMark(text);
  const original = parse(body, format);
  const wanted = spellChanges(original, changes);
  const settings = inForce(original);

  const updated: [Setting, string][] = [];
  const added: Entry[] = [];
  const removed = new Set<string>();
  for (const [key, value] of wanted) {
    const setting = settings.get(key);
    if (!setting) refuseGroup(original, key);
    if (value === null) {
      if (setting) removed.add(key);
    } else if (!setting) added.push([key, value]);
    else if (setting.value !== value) updated.push([setting, value]);
  }
  if (updated.length + added.length + removed.size === 0) return text;

  const rewrites = updated.flatMap(([setting, value]) => setting.rewrite(value));
  let edited = applySplices(body, added.length > 0 ? [...rewrites, ...original.add(added)] : rewrites);
  // Removal has a pass of its own, because a new key may lean on a neighbour (its comma, its line) that is going.
  const reparse = (): Document => (edited === body ? original : parseEdited(edited, format, wanted));
  if (removed.size > 0) edited = applySplices(edited, reparse().remove(removed));
  const kept = [...settings.values()].filter(({ owner }) => owner === undefined || !removed.has(owner));
  verify(new Map(kept.map(({ key, value }) => [key, value])), wanted, valuesOf(reparse()));
  return mark + edited;
}

function splitMark(text: string): { mark: string; body: string } {
  const mark = text.startsWith('\uFEFF') ? '\uFEFF' : '';
  return { mark, body: text.slice(mark.length) };
}

function parse(body: string, { format, section }: FileFormat): Document {
  checkSize('the file', body.length);
  return withinStack(() => PARSERS[formatNamed(format)](body, section || undefined));
}

function parseEdited(body: string, format: FileFormat, changes: Changes): Document {
  try {
    return parse(body, format);
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    throw new ConfigError(`${listKeys(changes)}: the edit would leave a file that cannot be read (${error.message})`);
  }
}

function inForce(document: Document): Map<string, Setting> {
  const settings = new Map<string, Setting>();
  for (const setting of document.settings) if (!settings.get(setting.key)?.final) settings.set(setting.key, setting);
  return settings;
}

function valuesOf(document: Document): Map<string, string> {
  return new Map([...inForce(document)].map(([key, setting]) => [key, setting.value]));
}

/** Refuses text that no format can hold, and spells the rest as the document does. */
function spellChanges(document: Document, changes: Record<string, string | null>): Changes {
  const entries = Object.entries(changes);
  const size = entries.reduce((sum, [key, value]) => sum + key.length + (value?.length ?? 0), 0);
  checkSize('the change', size);
  checkCount('the change', entries.length, 'keys');
  return new Map(
    entries.map(([key, value]) => {
      if (key === '' || key !== key.trim() || key.length > MAX_KEY_LENGTH || /[\p{Cc}\p{Cs}\uFEFF]/u.test(key)) {
        throw new ConfigError(
          `${quoted(key)}: a key is 1 to ${MAX_KEY_LENGTH} printable characters, with no space around it`,
        );
      }
      if (value !== null && (value.includes('\0') || !value.isWellFormed())) {
        throw new ConfigError(`${key}: the value is not text; it holds a NUL or half of a surrogate pair`);
      }
      return document.spell?.(key, value) ?? [key, value];
    }),
  );
}

/** Changing a whole group would get round the checks on the keys inside it. */
function refuseGroup(document: Document, key: string): void {
  if (!document.groups?.has(key)) return;
  const member = document.settings.find((each) => each.key.startsWith(`${key}.`) || each.key.startsWith(`${key}[`));
  throw new ConfigError(`${key}: this is a group of keys; name one inside it, such as ${member?.key ?? `${key}.NAME`}`);
}

/**
 * The last guard, shared by all formats: the result must read as the original with the changes and nothing else.
 * Indexes are left out, since removing an element renumbers its siblings, and so are empty parents of changed keys,
 * which turn from a value into a group and back.
 */
function verify(before: ReadonlyMap<string, string>, changes: Changes, after: ReadonlyMap<string, string>): void {
  const parents = new Set([...changes.keys()].flatMap((key) => ancestors(withoutIndexes(key))));
  const balance = new Map<string, number>();
  const count = (values: Changes, sign: number): void => {
    for (const [indexed, value] of values) {
      const key = withoutIndexes(indexed);
      if (value === null || (value === '' && parents.has(key))) continue;
      const fact = `${key}\0${isList(value) ? value.replaceAll(/\s/g, '') : value}`;
      balance.set(fact, (balance.get(fact) ?? 0) + sign);
    }
  };
  count(new Map([...before, ...changes]), 1);
  count(after, -1);
  for (const [fact, difference] of balance) {
    if (difference === 0) continue;
    const key = quoted(fact.slice(0, fact.indexOf('\0')));
    throw new ConfigError(`${listKeys(changes)}: this file cannot hold the change; ${key} would read back differently`);
  }
}

function listKeys(changes: Changes): string {
  const keys = [...changes.keys()];
  return keys.slice(0, 3).join(', ') + (keys.length > 3 ? ` and ${keys.length - 3} more` : '');
}
