// The limits on files and schemas. Below them, time and memory grow linearly.
import { ConfigError } from './error.ts';

/** In characters; four times what a ConfigMap holds. */
export const MAX_SIZE = 4 * 1024 * 1024;
export const MAX_DEPTH = 64;
export const MAX_KEY_LENGTH = 1024;
/** Of lines, words or elements. Each takes hundreds of bytes once parsed, however short it is. */
const MAX_ITEMS = 100_000;

export const TOO_DEEP = `nesting goes past the limit of ${MAX_DEPTH} levels`;

export function checkSize(what: string, size: number): void {
  if (size > MAX_SIZE) throw new ConfigError(`${what} is larger than the limit of ${MAX_SIZE / 2 ** 20} MiB`);
}

export function checkCount(what: string, count: number, items: string, limit = MAX_ITEMS): void {
  if (count > limit) throw new ConfigError(`${what} goes past the limit of ${limit.toLocaleString('en')} ${items}`);
}

/** A key repeats the names of the groups around it, so the keys can be hundreds of times the size of their file. */
export function checkKeysSize(size: number): void {
  if (size > 4 * MAX_SIZE) throw new ConfigError('the keys, written in full, are larger than the limit of 16 MiB');
}

/** Runs a recursive parser. One from a library has no depth limit, and exhausts the stack before we see its tree. */
export function withinStack<T>(parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    if (error instanceof RangeError) throw new ConfigError(TOO_DEEP, { cause: error });
    throw error;
  }
}
