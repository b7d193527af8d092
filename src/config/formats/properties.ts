// Java properties files, as java.util.Properties reads them.
import { errorAt } from '../error.ts';
import type { Document } from './document.ts';
import { checkLines, type Line, lineDocument } from './lines.ts';
import { matchAt, replace, skip } from './splice.ts';

const IGNORED = /[ \t\f\r\n]+|[#!][^\r\n]*/y;
const CONTINUATION = String.raw`\\(?:\r\n?|\n)[ \t\f]*`;
const GAP = String.raw`(?:[ \t\f]+|${CONTINUATION})*`;
const KEY = new RegExp(String.raw`(?:[^\\ \t\f\r\n:=]+|${CONTINUATION}|\\[^]?)*`, 'y');
const SEPARATOR = new RegExp(`${GAP}[:=]?${GAP}`, 'y');
const VALUE = /(?:[^\\\r\n]+|\\(?:\r\n|[^]?))*/y;
const ESCAPE_OR_BLANKS = new RegExp(String.raw`${CONTINUATION}|\\(u[\da-fA-F]{4}|[^]?)|[ \t\f]+`, 'g');

const DECODED: Record<string, string> = { n: '\n', r: '\r', t: '\t', f: '\f' };
const ENCODED: Record<string, string> = { '\n': 'n', '\r': 'r', '\t': 't', '\f': 'f' };

/** New lines copy the file's separator, unless `fixedSeparator` is the only one that the engine reads. */
export function parseProperties(text: string, fixedSeparator?: string): Document {
  checkLines(text);
  const settings: Line[] = [];
  let usualSeparator = '=';
  for (let start = 0; start < text.length;) {
    const ignored = matchAt(IGNORED, text, start);
    if (ignored) {
      start += ignored[0].length;
      continue;
    }
    const keyEnd = skip(KEY, text, start);
    const valueStart = skip(SEPARATOR, text, keyEnd);
    const end = skip(VALUE, text, valueStart);
    const separator = text.slice(keyEnd, valueStart);
    if (end > valueStart && /^ ?[:=] ?$/.test(separator)) usualSeparator = separator;
    settings.push({
      key: decode(text, start, keyEnd),
      value: decode(text, valueStart, end),
      start,
      end,
      rewrite: (value) => {
        const needsSign = separator === '' || (!/[:=]/.test(separator) && /^[:=]/.test(value));
        return [replace({ start: valueStart, end }, (needsSign ? '=' : '') + encodeValue(value))];
      },
    });
    start = end;
  }
  const separator = fixedSeparator ?? usualSeparator;
  return lineDocument(text, settings, ([key, value]) => encodeKey(key) + separator + encodeValue(value));
}

/** Blanks at the end of a value are dropped unless escaped, as ZooKeeper, Kafka and PostgreSQL drop them. */
function decode(text: string, start: number, end: number): string {
  return text.slice(start, end).replaceAll(ESCAPE_OR_BLANKS, (match, escaped: string | undefined, at: number) => {
    if (!match.startsWith('\\')) return start + at + match.length === end ? '' : match;
    if (escaped === undefined) return '';
    if (escaped === 'u')
      throw errorAt(text, start + at, String.raw`\u needs four hex digits; write \\ for a backslash`);
    return escaped.length > 1 ? String.fromCharCode(parseInt(escaped.slice(1), 16)) : (DECODED[escaped] ?? escaped);
  });
}

const escape = (character: string): string => `\\${ENCODED[character] ?? character}`;
const encodeKey = (key: string): string => key.replaceAll(/[\\ :=]|^[#!]/g, escape);
const encodeValue = (value: string): string => value.replaceAll(/[\\\n\r\t\f]|^ | $/g, escape);
