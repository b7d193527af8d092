// The functions that Go's templates have of their own, and Sprig's for defaults and kinds.
import { isDeepStrictEqual } from 'node:util';
import { ConfigError } from '../../error.ts';
import { isDict, isList, isNil, isTrue, kindOf, lookUp, show, type Value, wrongKind } from '../values.ts';
import { printf } from './printf.ts';
import { any, count, flag, list, picking, takes, text } from './signature.ts';

function checkComparable(a: Value, b: Value): void {
  if (typeof a === 'object' || kindOf(a) !== kindOf(b))
    throw new ConfigError(`cannot compare ${kindOf(a)} with ${kindOf(b)}`);
}

function equal(a: Value, b: Value): boolean {
  if (isNil(a) || isNil(b)) return isNil(a) && isNil(b);
  checkComparable(a, b);
  return a === b;
}

function less(a: Value, b: Value): boolean {
  checkComparable(a, b);
  if (isNil(a) || isNil(b) || typeof a === 'boolean') throw wrongKind('numbers or strings', a);
  return a < b;
}

function itemOf(collection: Value, key: Value): Value {
  if (isDict(collection)) return lookUp(collection, text(key));
  const items = list(collection);
  const index = count(key);
  if (index < 0 || index >= items.length) throw new ConfigError(`${index} is outside a list of ${items.length}`);
  return items[index];
}

function sizeOf(value: Value): bigint {
  if (typeof value === 'string') return BigInt(Buffer.byteLength(value));
  if (typeof value !== 'object' || !value) throw wrongKind('a string, a list or a map', value);
  return BigInt(isList(value) ? value.length : Object.keys(value).length);
}

/** A space goes between two values if neither is a string. */
const print = (values: readonly Value[]): string =>
  values
    .map(
      (value, index) =>
        (index > 0 && typeof value !== 'string' && typeof values[index - 1] !== 'string' ? ' ' : '') + show(value),
    )
    .join('');

const measuring = takes([any], sizeOf);

export const coreFunctions = {
  and: picking(takes([any], (first, rest) => [first, ...rest].reduce((a, b) => (isTrue(a) ? b : a)), any)),
  or: picking(takes([any], (first, rest) => [first, ...rest].reduce((a, b) => (isTrue(a) ? a : b)), any)),
  not: picking(takes([any], (value) => !isTrue(value))),
  eq: takes([any, any], (a, b, rest) => [b, ...rest].some((other) => equal(a, other)), any),
  ne: takes([any, any], (a, b) => !equal(a, b)),
  lt: takes([any, any], less),
  le: takes([any, any], (a, b) => !less(b, a)),
  gt: takes([any, any], (a, b) => less(b, a)),
  ge: takes([any, any], (a, b) => !less(a, b)),
  index: picking(takes([any], (collection, keys) => keys.reduce(itemOf, collection), any)),
  len: Object.assign(measuring, {
    pay: ((budget, [value]) =>
      isList(value)
        ? undefined
        : budget.copy(isDict(value) ? Object.keys(value) : value)) satisfies typeof measuring.pay,
  }),
  print: takes([], print, any),
  println: takes([], (values) => `${values.map(show).join(' ')}\n`, any),
  printf: takes([text], printf, any),
  urlquery: takes(
    [],
    (values) =>
      new URLSearchParams({ q: print(values) }).toString().slice(2).replaceAll('*', '%2A').replaceAll('%7E', '~'),
    any,
  ),

  default: picking(takes([any], (fallback, [given]) => (isTrue(given) ? given : fallback), any)),
  empty: picking(takes([any], (value) => !isTrue(value))),
  coalesce: picking(takes([], (values) => values.find(isTrue), any)),
  all: picking(takes([], (values) => values.every(isTrue), any)),
  any: picking(takes([], (values) => values.some(isTrue), any)),
  ternary: picking(takes([any, any, flag], (yes, no, condition) => (condition ? yes : no))),
  kindOf: picking(takes([any], kindOf)),
  kindIs: picking(takes([text, any], (kind, value) => kindOf(value) === (kind === 'int64' ? 'int' : kind))),
  deepEqual: takes([any, any], (a, b) => isDeepStrictEqual(a, b)),
  fail: takes([text], (message) => {
    throw new ConfigError(message);
  }),
};
