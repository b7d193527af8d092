// Splits CUE source into tokens, and reads its literals.
import { checkTime } from '../clock.ts';
import { type ConfigError, errorAt, quoted } from '../error.ts';
import { matchAt } from '../formats/splice.ts';
import type { Scalar } from './constraint.ts';
import { scale } from './units.ts';

export interface Token {
  readonly kind: 'name' | 'number' | 'string' | 'attribute' | 'sign' | 'end';
  readonly text: string;
  readonly offset: number;
  /** A line break before a token ends a field, as a comma does. */
  readonly startsLine: boolean;
  /** The comment lines directly above. */
  readonly comment: string;
  /** The comment that follows on the same line. */
  remark?: string;
}

const TOKENS = [
  ['string', /"""|'''|"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'|(#{1,8})".*?"\1/y],
  ['name', /_\|_|(?:_?#)?[\p{L}_$][\p{L}\d_$]*/uy],
  ['number', /0[xXob][\da-fA-F_]+|(?:\d[\d_]*(?:\.(?!\.)[\d_]*)?|\.\d[\d_]*)(?:[eE][+-]?\d+|[KMGTP]i?)?/y],
  ['attribute', /@\w+\((?:"[^"\n]*"|[^()"\n]|\([^()\n]*\))*\)/y],
  ['sign', /\.\.\.|[<>!=]=|[=!]~|&&|\|\||[{}[\]():,?!&|*<>=+\-/.]/y],
] as const;
const FILLER = /\s+|\/\/([^\r\n]*)/y;

export function outsideSubset(source: string, offset: number, feature: string): ConfigError {
  return errorAt(source, offset, `${feature} is outside the CUE subset that Keelson reads`);
}

export function tokenise(source: string): Token[] {
  const tokens: Token[] = [];
  let comments: string[] = [];
  let startsLine = true;
  let offset = 0;
  while (offset < source.length) {
    checkTime();
    const [filler, comment] = matchAt(FILLER, source, offset) ?? [];
    if (filler === undefined) {
      const { kind, text } = scan(source, offset);
      tokens.push({ kind, text, offset, startsLine, comment: comments.join('\n') });
      [comments, startsLine] = [[], false];
      offset += text.length;
      continue;
    }
    const previous = tokens.at(-1);
    if (comment === undefined) {
      const breaks = filler.match(/\r\n?|\n/g)?.length ?? 0;
      startsLine ||= breaks > 0;
      if (breaks > 1) comments = [];
    } else if (previous && !startsLine) previous.remark = comment.trim();
    else comments.push(comment.trim());
    offset += filler.length;
  }
  return tokens;
}

function scan(source: string, offset: number): Pick<Token, 'kind' | 'text'> {
  for (const [kind, pattern] of TOKENS) {
    const text = matchAt(pattern, source, offset)?.[0];
    if (text === '"""' || text === "'''") throw outsideSubset(source, offset, 'a multi-line string');
    if (text) return { kind, text };
  }
  const character = source.charAt(offset);
  throw errorAt(
    source,
    offset,
    /["']/.test(character) ? 'the quote is never closed' : `unexpected ${quoted(character)}`,
  );
}

const ESCAPES: Record<string, string> = {
  a: '\x07',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
  '/': '/',
  '\\': '\\',
  '"': '"',
  "'": "'",
};

/** Bytes in single quotes are read as a string, since a configuration file knows no difference. */
export function stringOf(source: string, { text, offset }: Token): string {
  const hashes = text.search(/[^#]/);
  const inner = text.slice(hashes + 1, -hashes - 1);
  if (!inner.includes('\\')) return inner;
  const escape = new RegExp(String.raw`\\#{${hashes}}(u[\da-fA-F]{4}|U000[\da-fA-F]{5}|.)`, 'g');
  return inner.replaceAll(escape, (whole, code: string) => {
    if (code === '(') throw outsideSubset(source, offset, 'string interpolation');
    const character = code.length > 1 ? String.fromCodePoint(parseInt(code.slice(1), 16)) : ESCAPES[code];
    if (character === undefined) throw errorAt(source, offset, `${whole} is not an escape; write \\\\ for a backslash`);
    return character;
  });
}

export function numberOf(source: string, { text, offset }: Token, negative: boolean): Scalar {
  const digits = text.replaceAll('_', '');
  const isWhole = /^(?:0|[1-9]\d{0,399}|0[xX][\da-fA-F]{1,400}|0o[0-7]{1,400}|0b[01]{1,400})$/.test(digits);
  const whole = isWhole ? BigInt(digits) : scale(digits.replace(/K$/, 'k'));
  if (whole !== undefined) return { type: 'int', value: negative ? -whole : whole };
  if (!/[.eE]/.test(digits) || Number.isNaN(Number(digits)))
    throw errorAt(source, offset, `${quoted(text)} is not a number`);
  return { type: 'float', value: negative ? -Number(digits) : Number(digits) };
}
