// Splits and quotes the words of a redis.conf line, by the server's rules.
import { matchAt, skip, type Span } from './splice.ts';

export interface Word extends Span {
  readonly text: string;
}

const BLANKS = /[ \t\f\v]*/y;
const WORD = /([^ \t"']*)(?:"([^"\\]*(?:\\[^][^"\\]*)*)"|'((?:\\'|\\(?!')|[^'\\])*)')?(?=[ \t]|$)/y;
const DECODED: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', a: '\x07' };

/** The words of a line, or undefined if its quotes do not balance. */
export function splitWords(line: string): Word[] | undefined {
  const words: Word[] = [];
  let start = skip(BLANKS, line, 0);
  while (start < line.length) {
    const [source, bare = '', double = '', single = ''] = matchAt(WORD, line, start) ?? [];
    if (!source) return undefined;
    words.push({ text: bare + unescape(double) + single.replaceAll("\\'", "'"), start, end: start + source.length });
    start = skip(BLANKS, line, start + source.length);
  }
  return words;
}

function unescape(source: string): string {
  return source.replaceAll(/((?:\\x[\da-fA-F]{2})+)|\\([^])/g, (_, bytes: string | undefined, letter: string) =>
    bytes ? Buffer.from(bytes.replaceAll('\\x', ''), 'hex').toString() : (DECODED[letter] ?? letter),
  );
}

export function quoteWord(word: string): string {
  if (/^[^\s"'\p{Cc}]+$/u.test(word)) return word;
  const asBytes = (character: string): string => Buffer.from(character).toString('hex').replaceAll(/../g, '\\x$&');
  return `"${word.replaceAll(/["\\]/g, '\\$&').replaceAll(/\p{Cc}/gu, asBytes)}"`;
}
