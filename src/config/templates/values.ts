// The values that a template works with. A bigint is Go's int and a number its float64, since the two print differently.
import { ConfigError } from '../error.ts';

export type Value = null | undefined | boolean | bigint | number | string | readonly Value[] | Dict;
export interface Dict {
  [key: string]: Value;
}

export const isNil = (value: Value): value is null | undefined => value === null || value === undefined;
export const isList = (value: Value): value is readonly Value[] => Array.isArray(value);
export const isDict = (value: Value): value is Dict => typeof value === 'object' && value !== null && !isList(value);

/** Never reaches a prototype, whatever the key. */
export const lookUp = (dict: Dict, key: string): Value => (Object.hasOwn(dict, key) ? dict[key] : undefined);
export const assign = (dict: Dict, key: string, value: Value): Dict =>
  Object.defineProperty(dict, key, { value, enumerable: true, writable: true, configurable: true });

export const sortedEntries = (dict: Dict): [string, Value][] =>
  Object.entries(dict).toSorted(([a], [b]) => (a < b ? -1 : 1));

/** A key of each map. Finding one lists them all, which a loop could otherwise repeat for next to no steps. */
const someKeys = new WeakMap<Dict, string>();

export function isTrue(value: Value): boolean {
  if (isList(value)) return value.length > 0;
  if (!isDict(value)) return Boolean(value) || Number.isNaN(value);
  const known = someKeys.get(value);
  const key = known !== undefined && Object.hasOwn(value, known) ? known : Object.keys(value)[0];
  if (key !== undefined) someKeys.set(value, key);
  return key !== undefined;
}

export function kindOf(value: Value) {
  if (isNil(value)) return 'invalid';
  if (typeof value === 'object') return isList(value) ? 'slice' : 'map';
  if (typeof value === 'bigint') return 'int';
  if (typeof value === 'number') return 'float64';
  return typeof value === 'boolean' ? 'bool' : 'string';
}

export function wrongKind(expected: string, value: Value): ConfigError {
  return new ConfigError(`expected ${expected}, but got ${isNil(value) ? 'no value' : kindOf(value)}`);
}

/** Go writes at least two digits of an exponent. */
export const padExponent = (text: string): string => text.replace(/e([+-])(\d)$/, 'e$10$2');

/** Go's `%v`. */
export function show(value: Value): string {
  if (isNil(value)) return '<nil>';
  if (isList(value)) return `[${value.map(show).join(' ')}]`;
  if (isDict(value)) {
    const entries = sortedEntries(value).map(([key, entry]) => `${key}:${show(entry)}`);
    return `map[${entries.join(' ')}]`;
  }
  if (typeof value !== 'number' || value === 0 || Number.isNaN(value)) return String(value);
  if (!Number.isFinite(value)) return value > 0 ? '+Inf' : '-Inf';
  return Math.abs(value) >= 1e-4 && Math.abs(value) < 1e6 ? String(value) : padExponent(value.toExponential());
}

/** Reads an integer as Go writes one: with a sign, underscores, and `0x`, `0o`, `0b` or a bare `0` for the base. */
export function parseInteger(text: string): bigint | undefined {
  const [, sign, digits] =
    /^([+-]?)(0x[\da-f_]{1,32}|0o?[0-7_]{0,32}|0b[01_]{1,99}|[1-9][\d_]{0,31})$/i.exec(text) ?? [];
  const plain = digits?.replaceAll('_', '');
  if (plain === undefined || /^0[xob]$/i.test(plain)) return undefined;
  const size = BigInt(plain.replace(/^0(?=\d)/, '0o'));
  const integer = sign === '-' ? -size : size;
  return BigInt.asIntN(64, integer) === integer ? integer : undefined;
}
