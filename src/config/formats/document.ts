// What each format's parser returns: the settings that it found, and the splices that would change them.
import { checkCount } from '../limits.ts';
import type { Splice } from './splice.ts';

export type Entry = readonly [key: string, value: string];

/** One occurrence of a key. Of a repeated key's occurrences the last is in force, unless an earlier one is final. */
export interface Setting {
  readonly key: string;
  readonly value: string;
  readonly final?: boolean;
  /** The key whose removal takes this one with it, as an element's takes its attributes. */
  readonly owner?: string;
  readonly rewrite: (value: string) => readonly Splice[];
}

export interface Document {
  readonly settings: readonly Setting[];
  /** The paths that hold other keys, in a nested format. */
  readonly groups?: ReadonlyMap<string, unknown>;
  /** Adds keys that the file does not have. */
  readonly add: (entries: readonly Entry[]) => readonly Splice[];
  /** Removes every occurrence of each key. */
  readonly remove: (keys: ReadonlySet<string>) => readonly Splice[];
  /** Spells a change as `settings` would, in a format that has several spellings for it. */
  readonly spell?: (key: string, value: string | null) => readonly [string, string | null];
}

/** Refuses a file of too many items before any is parsed. `mark` is global, and matches once for each. */
export function checkItems(text: string, mark: RegExp, items: string, limit?: number): void {
  mark.lastIndex = 0;
  for (let count = 1; mark.test(text); count++) checkCount('the file', count, items, limit);
}
