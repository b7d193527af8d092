// .env files. Values are quoted so that a shell which sources the file expands and runs nothing in them.
import { ConfigError, errorAt, quoted } from '../error.ts';
import type { Document } from './document.ts';
import { checkLines, type Line, lineDocument } from './lines.ts';
import { lineEnd, matchAt, replace, skip, type Span, trimSpan } from './splice.ts';

const NAME = /^[A-Za-z_][\w.-]*$/;
const ASSIGNMENT = /(?:export[ \t]+)?([\w.-]+)[ \t]*=/y;
const QUOTED = /'[^']*'|"[^"\\]*(?:\\[^][^"\\]*)*"/y;
const BLANK = /\s*/y;

export function parseDotenv(text: string): Document {
  checkLines(text);
  const settings: Line[] = [];
  let start = skip(BLANK, text, 0);
  while (start < text.length) {
    const line = text[start] === '#' ? undefined : parseLine(text, start);
    if (line) settings.push(line);
    start = skip(BLANK, text, lineEnd(text, line?.end ?? start));
  }
  return lineDocument(text, settings, ([key, value]) => {
    if (!NAME.test(key)) throw new ConfigError(`${quoted(key)}: a variable's name is letters, digits, _, . and -`);
    return `${key}=${encode(value)}`;
  });
}

function parseLine(text: string, start: number): Line {
  const [assignment, key] = matchAt(ASSIGNMENT, text, start) ?? [];
  if (!assignment || !key) {
    throw errorAt(text, start, `expected NAME=VALUE, found ${quoted(text.slice(start, lineEnd(text, start)))}`);
  }
  const span = valueSpan(text, start + assignment.length);
  const source = text.slice(span.start, span.end);
  return {
    key,
    value: decode(source),
    start,
    end: span.end,
    rewrite: (next) => [replace(span, encode(next, source[0]))],
  };
}

function valueSpan(text: string, afterSign: number): Span {
  const start = skip(/[ \t]*/y, text, afterSign);
  if (text[start] !== '"' && text[start] !== "'") {
    const length = text.slice(afterSign, lineEnd(text, start)).search(/[ \t]#|$/);
    return trimSpan(text, { start: afterSign, end: afterSign + length });
  }
  const end = skip(QUOTED, text, start);
  if (end === start) throw errorAt(text, start, 'the quote is never closed');
  if (!matchAt(/[ \t]*(?:[#\r\n]|$)/y, text, end)) throw errorAt(text, end, 'text follows the closing quote');
  return { start, end };
}

function decode(source: string): string {
  if (!/^["']/.test(source)) return source;
  const inner = source.slice(1, -1).replaceAll('\r\n', '\n');
  if (source.startsWith("'")) return inner;
  return inner.replaceAll(/\\([nr\\"$`])/g, (_, letter: string) => ({ n: '\n', r: '\r' })[letter] ?? letter);
}

function encode(value: string, oldQuote?: string): string {
  if (oldQuote !== '"' && oldQuote !== "'" && /^[\w.,:/@%+=-]*$/.test(value)) return value;
  if (oldQuote !== '"' && !/['\\\r\n]/.test(value)) return `'${value}'`;
  return `"${value
    .replaceAll(/[\\"$`]/g, '\\$&')
    .replaceAll('\n', '\\n')
    .replaceAll('\r', '\\r')}"`;
}
