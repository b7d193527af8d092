// Sprig's functions of lists and maps.
import { isDeepStrictEqual } from 'node:util';
import { checkTime } from '../../clock.ts';
import { ConfigError } from '../../error.ts';
import { assign, type Dict, isDict, isTrue, lookUp, show, sortedEntries, type Value } from '../values.ts';
import { toJson } from './encodings.ts';
import { any, copying, count, dict, list, picking, takes, text } from './signature.ts';

const identityOf = (value: Value): string => `${typeof value} ${toJson(value)}`;

function slice(items: readonly Value[], [start = 0, end = items.length]: readonly number[]): Value {
  if (start < 0 || start > end || end > items.length)
    throw new ConfigError(`${start} to ${end} is outside a list of ${items.length}`);
  return items.slice(start, end);
}

function pairs(values: readonly Value[]): Dict {
  const entries = values.flatMap((key, index) =>
    index % 2 ? [] : [[show(key), index + 1 < values.length ? values[index + 1] : ''] as const],
  );
  return Object.fromEntries(entries);
}

function merge(target: Dict, source: Dict, overwrites: boolean): Dict {
  for (const [key, value] of Object.entries(source)) {
    const present = lookUp(target, key);
    if (isDict(present) && isDict(value)) merge(present, value, overwrites);
    else if (overwrites || !isTrue(present)) assign(target, key, value);
  }
  return target;
}

const merging = (overwrites: boolean) =>
  takes(
    [dict],
    (target, sources) => sources.reduce((merged, source) => merge(merged, source, overwrites), target),
    dict,
  );

const filtered = (keeps: boolean) =>
  takes(
    [dict],
    (source, keys) => {
      const named = new Set(keys);
      return Object.fromEntries(Object.entries(source).filter(([key]) => named.has(key) === keeps));
    },
    text,
  );

function dig(values: readonly Value[]): Value {
  if (values.length < 3) throw new ConfigError('takes keys, a default and a map');
  return (
    values.slice(0, -2).reduce((at, key) => (at === undefined ? at : lookUp(dict(at), text(key))), values.at(-1)) ??
    values.at(-2)
  );
}

export const collectionFunctions = {
  list: picking(takes([], (items) => items, any)),
  first: picking(takes([list], (items) => items[0])),
  last: picking(takes([list], (items) => items.at(-1))),
  rest: copying(takes([list], (items) => items.slice(1))),
  initial: copying(takes([list], (items) => items.slice(0, -1))),
  append: copying(takes([list, any], (items, item) => [...items, item])),
  prepend: copying(takes([list, any], (items, item) => [item, ...items])),
  concat: copying(takes([], (lists) => lists.flat(), list)),
  reverse: copying(takes([list], (items) => items.toReversed())),
  compact: copying(takes([list], (items) => items.filter(isTrue))),
  slice: copying(takes([list], slice, count)),
  uniq: takes([list], (items) => [...new Map(items.map((item) => [identityOf(item), item])).values()]),
  has: takes([any, any], (wanted, items) =>
    list(items ?? []).some((item) => {
      checkTime();
      return isDeepStrictEqual(item, wanted);
    }),
  ),
  without: takes(
    [list],
    (items, unwanted) => {
      const identities = new Set(unwanted.map(identityOf));
      return items.filter((item) => !identities.has(identityOf(item)));
    },
    any,
  ),

  dict: takes([], pairs, any),
  get: picking(takes([dict, text], (source, key) => (Object.hasOwn(source, key) ? source[key] : ''))),
  hasKey: picking(takes([dict, text], (source, key) => lookUp(source, key) !== undefined)),
  dig: picking(takes([], dig, any)),
  set: picking(takes([dict, text, any], assign)),
  unset: copying(takes([dict, text], (target, key) => (Reflect.deleteProperty(target, key), target))),
  pluck: picking(
    takes(
      [text],
      (key, sources) => sources.map((source) => lookUp(source, key)).filter((value) => value !== undefined),
      dict,
    ),
  ),
  // Go lists them in a random order, which would make each rendering differ.
  keys: takes([], (sources) => sources.flatMap((source) => Object.keys(source).toSorted()), dict),
  values: takes([dict], (source) => sortedEntries(source).map(([, value]) => value)),
  pick: filtered(true),
  omit: filtered(false),
  merge: merging(false),
  mergeOverwrite: merging(true),
  deepCopy: takes([any], (value) => structuredClone(value)),
};
