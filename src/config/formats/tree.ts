// What the nested formats have in common: keys are dotted paths, and a new key goes into the deepest group on its path.
import { ConfigError, errorAt, quoted } from '../error.ts';
import { checkKeysSize, MAX_DEPTH, MAX_KEY_LENGTH, TOO_DEEP } from '../limits.ts';
import type { Document, Entry, Setting } from './document.ts';
import type { Splice } from './splice.ts';

/** New keys, nested as they will be written. */
export type Branch = Map<string, string | Branch>;

export interface Group {
  /** Whether the group spells paths as dotted names, as elasticsearch.yml does. */
  readonly flat?: boolean;
  readonly add: (branch: Branch) => readonly Splice[];
}

/** A position in the tree. The root's key is ''. */
export interface Path {
  readonly key: string;
  readonly depth: number;
}

export const ROOT: Path = { key: '', depth: 0 };

/** What a parser collects as it walks a tree. */
export interface Outline {
  readonly settings: Setting[];
  readonly groups: Map<string, Group>;
  readonly removers: Document['remove'][];
  /** The path of a member that starts at `offset`, if it is within the limits. */
  readonly descend: (parent: Path, name: string, offset: number) => Path;
}

export function emptyOutline(text: string): Outline {
  let keysSize = 0;
  function descend(parent: Path, name: string, offset: number): Path {
    const key = parent.depth === 0 ? name : `${parent.key}.${name}`;
    if (parent.depth >= MAX_DEPTH) throw errorAt(text, offset, TOO_DEEP);
    if (key.length > MAX_KEY_LENGTH) throw errorAt(text, offset, `a key is over ${MAX_KEY_LENGTH} characters`);
    checkKeysSize((keysSize += key.length));
    return { key, depth: parent.depth + 1 };
  }
  return { settings: [], groups: new Map(), removers: [], descend };
}

/** `a.b.c` gives `a.b`, then `a`. None is deeper than a file can nest. */
export function ancestors(key: string): string[] {
  return Array.from(key.matchAll(/\./g).take(MAX_DEPTH), ({ index }) => key.slice(0, index)).reverse();
}

export const withoutIndexes = (key: string): string => key.replaceAll(/\[\d+\]/g, '');

export function treeDocument({ settings, groups, removers }: Outline): Document {
  return {
    settings,
    groups,
    remove: (keys) => removers.flatMap((remove) => remove(keys)),
    add: (entries) =>
      // Deepest first: a group and its parent may end at the same offset, and the group's keys belong before.
      [...sortIntoGroups(entries, groups, new Set(settings.map(({ key }) => key)))]
        .sort(([a], [b]) => b.length - a.length)
        .flatMap(([home, branch]) => groups.get(home)?.add(branch) ?? []),
  };
}

function sortIntoGroups(
  entries: readonly Entry[],
  groups: ReadonlyMap<string, Group>,
  values: ReadonlySet<string>,
): Map<string, Branch> {
  const branches = new Map<string, Branch>();
  for (const [key, value] of entries) {
    const home = ancestors(key).find((path) => groups.has(path) || values.has(path)) ?? '';
    const group = groups.get(home);
    if (!group) throw holdsValue(key, home);
    const rest = home ? key.slice(home.length + 1) : key;
    if (withoutIndexes(rest) !== rest) throw new ConfigError(`${key}: nothing in the file has that index`);
    const names = rest.split('.');
    if (names.includes('')) throw new ConfigError(`${quoted(key)}: a part of the path is empty`);
    if (!group.flat && names.length > MAX_DEPTH) throw new ConfigError(`${quoted(key)}: ${TOO_DEEP}`);
    const branch = branches.get(home) ?? new Map<string, string | Branch>();
    branches.set(home, branch);
    graft(branch, group.flat ? [rest] : names, [key, value]);
  }
  return branches;
}

function graft(branch: Branch, [name = '', ...rest]: readonly string[], [key, value]: Entry): void {
  const child = branch.get(name) ?? (rest.length > 0 ? new Map<string, string | Branch>() : undefined);
  if (typeof child === 'string' || (child && rest.length === 0)) {
    throw new ConfigError(`${key}: another change makes ${quoted(name)} both a value and a group of keys`);
  }
  branch.set(name, child ?? value);
  if (child) graft(child, rest, [key, value]);
}

const holdsValue = (key: string, parent: string): ConfigError =>
  new ConfigError(`${key}: ${parent} holds a value, so no key can go inside it`);

/** A list is one value, read and written as a JSON array. */
export function isList(value: string): boolean {
  if (!value.startsWith('[')) return false;
  try {
    JSON.parse(value);
    return true;
  } catch {
    return false;
  }
}

export const isJsonScalar = (value: string): boolean =>
  /^(?:true|false|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$/.test(value);

/** A number, boolean or list as its literal, which JSON, YAML and TOML spell alike. Undefined for a string. */
export function asLiteral(value: string): string | undefined {
  if (isList(value)) return value.trim().replaceAll(/[\r\n\t]/g, ' ');
  return isJsonScalar(value) ? value : undefined;
}

/** A string in double quotes, which the three also spell alike once everything invisible is escaped. */
export function doubleQuoted(value: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replaceAll(/[\p{Cc}\u2028\u2029\uFEFF\uFFFE\uFFFF]/gu, escape);
}
