// Judges a set of changes before it touches a file: whether it is allowed, and whether it needs a restart.
import { newDeadline, withinTime } from './clock.ts';
import type { FileFormat } from './edit.ts';
import { withoutIndexes } from './formats/tree.ts';
import type { Schema } from './schema.ts';
import { folded, slips, suggest } from './suggest.ts';

export interface ChangeRules {
  readonly schema?: Schema;
  readonly immutable?: readonly string[];
  /** The file as `readConfig` gives it. */
  readonly current?: ReadonlyMap<string, string>;
  /** The INI section that the keys are in. The schema and the immutable list may name keys with it or without. */
  readonly section?: string;
  /** If given, quotes around a value and 1 for true pass only in the formats whose engines read them. */
  readonly format?: FileFormat['format'];
}

export interface ReloadRules {
  readonly static?: readonly string[];
  readonly dynamic?: readonly string[];
}

/** A search for the intended key reads every parameter's name, so a flood of unknown keys must not repeat it. */
const MAX_SEARCHES = 100;
/** A JSON Schema's rule for a key is compiled when the key is first checked, so more keys rightly take longer. */
const SECONDS_PER_KEY = 0.001;

/** One sentence for each change that must not be made; empty if all may. */
export function checkChanges(changes: Record<string, string | null>, rules: ChangeRules): string[] {
  const deadline = newDeadline() + SECONDS_PER_KEY * Object.keys(changes).length;
  return withinTime(() => problemsOf(changes, rules), deadline);
}

function problemsOf(changes: Record<string, string | null>, rules: ChangeRules): string[] {
  const { schema, current, section, format } = rules;
  const exact = format !== undefined && !/^(ini|prop)/.test(format);
  const immutable = new Set(rules.immutable?.map(fold));
  const problems: string[] = [];
  let searches = 0;
  for (const [key, value] of Object.entries(changes)) {
    if (current?.get(key) === value) continue;
    const qualified = section ? `${section}.${key}` : key;
    const isAbsentAlready = value === null && current?.has(key) === false;
    if (!isAbsentAlready && (immutable.has(fold(key)) || immutable.has(fold(qualified)))) {
      problems.push(`${key}: this parameter is immutable; it is set when the cluster is created`);
      continue;
    }
    if (!schema) continue;
    const name = section && schema.has(section) && !schema.has(key) ? qualified : key;
    const isNew = !schema.has(name) && !current?.has(key);
    const meant = isNew && searches++ < MAX_SEARCHES ? nearMiss(schema, key, qualified) : undefined;
    const problem = meant
      ? `${key}: the schema has no such parameter; did you mean ${meant}?`
      : value !== null && schema.check(name, value, exact);
    if (problem) problems.push(problem);
    if (problems.length === MAX_SEARCHES) return [...problems, `the check stopped after ${MAX_SEARCHES} problems`];
  }
  return problems;
}

/** Redis and PostgreSQL ignore case, and MySQL takes `-` for `_`; no such spelling may get round the immutable list. */
const fold = (key: string): string => folded(withoutIndexes(key));

/**
 * An open schema lists only some of an engine's parameters, so an unknown key is legal. It is taken for a typo only
 * within one slip of a declared key: two would catch `min` beside `max`. A different number, as in `server.4` beside
 * `server.3`, is no slip.
 */
function nearMiss(schema: Schema, key: string, qualified: string): string | undefined {
  const withoutDigits = (word: string): string => word.replaceAll(/\d/g, '');
  for (const word of new Set([key, qualified])) {
    const nearest = suggest(word, schema.parameters.keys());
    if (nearest && slips(word, nearest) <= 1 && withoutDigits(word) !== withoutDigits(nearest)) {
      return nearest.slice(word.length - key.length);
    }
  }
  return undefined;
}

/** A change is live only if no key is static and, where there is a dynamic list, all are on it. With neither list, none is. */
export function needsRestart(changedKeys: Iterable<string>, rules: ReloadRules): boolean {
  const [fixed, live] = [new Set(rules.static), new Set(rules.dynamic)];
  const isLive = (key: string): boolean => !fixed.has(key) && (live.size > 0 ? live.has(key) : fixed.size > 0);
  return ![...changedKeys].every(isLive);
}
