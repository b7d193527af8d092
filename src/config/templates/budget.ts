// Bounds the work of one rendering, or of several that share it, so that no template can stall the operator or exhaust its memory.
import { checkTime, newDeadline } from '../clock.ts';
import { ConfigError } from '../error.ts';
import { MAX_DEPTH, TOO_DEEP } from '../limits.ts';
import { isDict, isList, type Value } from './values.ts';

const MAX_STEPS = 1_000_000;
const CHARACTERS_PER_STEP = 64;
const ITEMS_PER_STEP = 8;

export class Budget {
  readonly deadline = newDeadline();
  #left = MAX_STEPS;

  spend(steps: number): void {
    checkTime();
    this.#left -= steps;
    if (!(this.#left >= 0))
      throw new ConfigError(`rendering goes past the limit of ${MAX_STEPS.toLocaleString('en')} steps`);
  }

  /** Pays for copying a value, but not what it refers to. */
  copy(value: Value): void {
    if (typeof value === 'string') this.spend(value.length / CHARACTERS_PER_STEP);
    else if (isList(value)) this.spend(value.length / ITEMS_PER_STEP);
    else if (isDict(value)) this.spend(Object.keys(value).length);
  }

  /** Pays for reading all of a value. One that holds the same list twice, at each level, is far larger than its memory. */
  read(value: Value, depth = 0): void {
    if (depth > MAX_DEPTH) throw new ConfigError(TOO_DEEP);
    const items = isDict(value) ? Object.entries(value).flat() : isList(value) ? value : undefined;
    if (!items) return this.copy(value);
    this.spend(items.length);
    for (const item of items) this.read(item, depth + 1);
  }
}
