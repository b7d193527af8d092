// Sprig's functions of strings. Positions count bytes, as Go's do.
import { ConfigError } from '../../error.ts';
import { isList, isNil, show, type Value } from '../values.ts';
import { goQuote } from './printf.ts';
import { any, checkResult, costing, count, lengthOf, takes, type TemplateFunction, text } from './signature.ts';

const of = (change: (subject: string) => Value) => takes([text], (subject) => change(subject));
const present = (values: readonly Value[]): string[] => values.filter((value) => !isNil(value)).map(show);
const stringsOf = (value: Value): string[] => present(isList(value) ? value : [value]);
const bytes = (subject: string, start: number, end?: number): string =>
  Buffer.from(subject).subarray(start, end).toString();

/** At worst, the search for the first argument in the last compares all of it at each position. */
const searching = (run: TemplateFunction): TemplateFunction =>
  costing((...values) => (lengthOf(values[0]) * lengthOf(values.at(-1))) / 1024, run);

function split(separator: string, subject: string, most = -1): string[] {
  const parts = separator === '' ? Array.from(subject) : subject.split(separator);
  if (most < 0 || parts.length <= most) return parts;
  return most === 0 ? [] : [...parts.slice(0, most - 1), parts.slice(most - 1).join(separator)];
}

const MOST_KEYS = 10_000;

/** A key is far slower to make than an item of a list. */
function numbered(parts: readonly string[]): Value {
  if (parts.length > MOST_KEYS) throw new ConfigError(`it would make more than ${MOST_KEYS} keys; use splitList`);
  return Object.fromEntries(parts.map((part, index) => [`_${index}`, part]));
}

function join(separator: string, parts: readonly string[]): string {
  checkResult(separator.length * parts.length);
  return parts.join(separator);
}

function repeat(times: number, subject: string): string {
  if (times < 0) throw new ConfigError('the count is negative');
  checkResult(times * subject.length);
  return subject.repeat(times);
}

const indent = (width: number, subject: string): string =>
  repeat(width, ' ') + join(`\n${repeat(width, ' ')}`, subject.split('\n'));

function trimAll(cutset: string, subject: string): string {
  const cut = new Set(cutset);
  const characters = Array.from(subject);
  const isKept = (character: string) => !cut.has(character);
  return characters.slice(characters.findIndex(isKept), characters.findLastIndex(isKept) + 1).join('');
}

export const stringFunctions = {
  toString: takes([any], show),
  toStrings: takes([any], stringsOf),
  upper: of((subject) => subject.toUpperCase()),
  lower: of((subject) => subject.toLowerCase()),
  title: of((subject) => subject.replaceAll(/(?<![\p{L}\p{N}_])\p{Ll}/gu, (letter) => letter.toUpperCase())),
  trim: of((subject) => subject.trim()),
  nospace: of((subject) => subject.replaceAll(/\s/g, '')),
  trimAll: takes([text, text], trimAll),
  trimPrefix: takes([text, text], (prefix, subject) =>
    subject.startsWith(prefix) ? subject.slice(prefix.length) : subject,
  ),
  trimSuffix: takes([text, text], (suffix, subject) =>
    suffix && subject.endsWith(suffix) ? subject.slice(0, -suffix.length) : subject,
  ),
  hasPrefix: takes([text, text], (prefix, subject) => subject.startsWith(prefix)),
  hasSuffix: takes([text, text], (suffix, subject) => subject.endsWith(suffix)),
  contains: searching(takes([text, text], (part, subject) => subject.includes(part))),
  replace: searching(
    takes([text, text, text], (old, fresh, subject) =>
      join(fresh, old ? split(old, subject) : ['', ...split('', subject), '']),
    ),
  ),
  repeat: takes([count, text], repeat),
  trunc: takes([count, text], (length, subject) => (length < 0 ? bytes(subject, length) : bytes(subject, 0, length))),
  substr: takes([count, count, text], (start, end, subject) =>
    bytes(subject, Math.max(start, 0), end < 0 ? undefined : end),
  ),
  quote: takes([], (values) => present(values).map(goQuote).join(' '), any),
  squote: takes(
    [],
    (values) =>
      present(values)
        .map((value) => `'${value}'`)
        .join(' '),
    any,
  ),
  cat: takes([], (values) => present(values).join(' '), any),
  indent: takes([count, text], indent),
  nindent: takes([count, text], (width, subject) => `\n${indent(width, subject)}`),
  plural: takes([text, text, count], (one, many, amount) => (amount === 1 ? one : many)),
  join: takes([text, any], (separator, value) => join(separator, stringsOf(value))),
  splitList: searching(takes([text, text], (separator, subject) => split(separator, subject))),
  split: searching(takes([text, text], (separator, subject) => numbered(split(separator, subject)))),
  splitn: searching(
    takes([text, count, text], (separator, most, subject) => numbered(split(separator, subject, most))),
  ),
  sortAlpha: takes([any], (value) => stringsOf(value).toSorted()),
};
