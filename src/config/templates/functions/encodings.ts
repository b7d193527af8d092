// Sprig's encodings, digests and paths.
import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { isDict, isList, isNil, sortedEntries, type Value } from '../values.ts';
import { any, costing, lengthOf, takes, text } from './signature.ts';

/** With sorted keys, and integers of any size. */
export function toJson(value: Value, indent = '', margin = indent && '\n'): string {
  if (!isList(value) && !isDict(value))
    return typeof value === 'string' ? JSON.stringify(value) : isNil(value) ? 'null' : String(value);
  const inner = margin + indent;
  const items = isList(value)
    ? value.map((item) => toJson(item, indent, inner))
    : sortedEntries(value).flatMap(([key, item]) =>
        item === undefined ? [] : `${toJson(key)}:${indent && ' '}${toJson(item, indent, inner)}`,
      );
  const body = items.length > 0 ? inner + items.join(`,${inner}`) + margin : '';
  return isList(value) ? `[${body}]` : `{${body}}`;
}

const safeInHtml = (json: string): string =>
  json.replaceAll(/[<>&\u2028\u2029]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Sprig gives no value, and no error, for text that is not JSON. */
function fromJson(json: string): Value {
  try {
    return JSON.parse(json) as Value;
  } catch {
    return null;
  }
}

/** Three characters can make a map, which takes twenty times their memory. */
const parsing = (parse: (json: string) => Value) => costing((json) => lengthOf(json) / 4, takes([text], parse));

export const encodingFunctions = {
  toJson: takes([any], (value) => safeInHtml(toJson(value))),
  toPrettyJson: takes([any], (value) => safeInHtml(toJson(value, '  '))),
  toRawJson: takes([any], (value) => toJson(value)),
  fromJson: parsing(fromJson),
  mustFromJson: parsing((json) => JSON.parse(json) as Value),
  b64enc: takes([text], (plain) => Buffer.from(plain).toString('base64')),
  b64dec: takes([text], (encoded) => Buffer.from(encoded, 'base64').toString()),
  sha1sum: takes([text], (plain) => hash('sha1', plain)),
  sha256sum: takes([text], (plain) => hash('sha256', plain)),
  base: takes([text], (path) => posix.basename(path) || (path ? '/' : '.')),
  dir: takes([text], (path) => posix.dirname(posix.normalize(`${path}x`))),
  ext: takes([text], (path) => /\.[^./]*$/.exec(path.slice(-4096))?.[0] ?? ''),
  isAbs: takes([text], (path) => path.startsWith('/')),
};
