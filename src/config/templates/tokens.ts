// Cuts a Go template into text and actions, and each action into tokens.
import { errorAt, quoted } from '../error.ts';
import { matchAt, skip } from '../formats/splice.ts';
import { checkCount } from '../limits.ts';

export interface Token {
  readonly kind: 'string' | 'character' | 'number' | 'field' | 'variable' | 'word' | 'sign';
  readonly text: string;
  readonly at: number;
  /** Whether it follows the one before it with no space, as `.b` does in `$a.b`. */
  readonly joined: boolean;
}

export interface Action {
  readonly at: number;
  readonly tokens: readonly Token[];
}

const NAME = String.raw`[\p{L}_][\p{L}\p{N}_]*`;
const PATTERNS: readonly (readonly [Token['kind'], RegExp])[] = [
  ['string', /"(?:[^"\\\n]|\\.)*"|`[^`]*`/y],
  ['character', /'(?:[^'\\\n]|\\.)+'/y],
  ['number', /[+-]?\.?\d(?:[eE][+-]|[\w.])*/y],
  ['field', new RegExp(`\\.${NAME}`, 'uy')],
  ['variable', /\$[\p{L}\p{N}_]*/uy],
  ['word', new RegExp(NAME, 'uy')],
  ['sign', /:=|[=|(),.]/y],
];
const SPACE = /[ \t\r\n]*/y;
const OPENING = /\{\{(?:-[ \t\r\n])?/y;

/** Comments are left out, and the space that `{{-` and `-}}` ask to have trimmed. */
export function* piecesOf(source: string): Generator<string | Action> {
  let at = 0;
  let count = 0;
  for (let start = source.indexOf('{{'); start >= 0; start = source.indexOf('{{', at)) {
    const opening = matchAt(OPENING, source, start)?.[0] ?? '{{';
    let textEnd = start;
    while (opening !== '{{' && textEnd > at && ' \t\r\n'.includes(source.charAt(textEnd - 1))) textEnd--;
    if (textEnd > at) yield source.slice(at, textEnd);

    at = start + opening.length;
    const isComment = source.startsWith('/*', at);
    if (isComment) at = source.indexOf('*/', at + 2) + 2;
    if (at < start + 2) throw errorAt(source, start, 'this comment is never closed');
    const { tokens, end } = scanAction(source, start, at, count);
    count += tokens.length;
    if (isComment && tokens.length > 0) throw errorAt(source, at, 'a comment must end with */}}');
    if (!isComment) yield { at: start, tokens };
    at = end;
  }
  if (at < source.length) yield source.slice(at);
}

/** `earlier` is the number of tokens before this action. */
function scanAction(source: string, start: number, from: number, earlier: number): { tokens: Token[]; end: number } {
  const tokens: Token[] = [];
  for (let at = from; ;) {
    const space = matchAt(SPACE, source, at)?.[0] ?? '';
    at += space.length;
    if (source.startsWith('}}', at)) return { tokens, end: at + 2 };
    if (space && source.startsWith('-}}', at)) return { tokens, end: skip(SPACE, source, at + 3) };
    if (at >= source.length) throw errorAt(source, start, 'this {{ is never closed');
    const token = scanToken(source, at, space === '');
    checkCount('the template', earlier + tokens.push(token), 'words and signs in actions');
    at += token.text.length;
  }
}

function scanToken(source: string, at: number, joined: boolean): Token {
  for (const [kind, pattern] of PATTERNS) {
    const text = matchAt(pattern, source, at)?.[0];
    if (text) return { kind, text, at, joined };
  }
  const character = source.charAt(at);
  throw errorAt(source, at, '"`\''.includes(character) ? 'a quote is never closed' : `unexpected ${quoted(character)}`);
}

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** The text of a quoted literal, or undefined if it has an escape that Go lacks. */
export function unquote(literal: string): string | undefined {
  const body = literal.slice(1, -1);
  if (literal.startsWith('`')) return body.replaceAll('\r', '');
  let valid = true;
  const text = body.replaceAll(
    /\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[0-7]{3}|.)/g,
    (_, code: string) => {
      if (code.length > 1)
        return String.fromCodePoint(/^\d/.test(code) ? Number.parseInt(code, 8) : Number.parseInt(code.slice(1), 16));
      valid &&= code in ESCAPES || code === '\\' || code === literal[0];
      return ESCAPES[code] ?? code;
    },
  );
  return valid ? text : undefined;
}
