// Go's `printf`, with the marks that Go prints for a verb that does not fit its value.
import { isDict, isList, isNil, kindOf, padExponent, show, sortedEntries, type Value } from '../values.ts';
import { checkResult } from './signature.ts';

interface Directive {
  readonly flags: string;
  readonly width: number;
  readonly precision?: number;
  readonly verb: string;
}

const BASES: Record<string, number> = { d: 10, v: 10, x: 16, X: 16, o: 8, b: 2 };
const PREFIXES: Record<string, string> = { x: '0x', X: '0X', o: '0', b: '0b' };
const ESCAPES: Record<string, string> = {
  '\x07': 'a',
  '\b': 'b',
  '\f': 'f',
  '\n': 'n',
  '\r': 'r',
  '\t': 't',
  '\v': 'v',
};

export function goQuote(text: string): string {
  const escaped = text.replaceAll(/["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (character) => {
    const code = character.codePointAt(0) ?? 0;
    const hex = (letter: string, digits: number) => letter + code.toString(16).padStart(digits, '0');
    const numbered = code < 0x80 ? hex('x', 2) : code < 0x10000 ? hex('u', 4) : hex('U', 8);
    return `\\${'"\\'.includes(character) ? character : (ESCAPES[character] ?? numbered)}`;
  });
  return `"${escaped}"`;
}

const marked = (value: Value): string => (isNil(value) ? '<nil>' : `${kindOf(value)}=${show(value)}`);

export function printf(format: string, values: readonly Value[]): string {
  let next = 0;
  let size = 0;
  let isReordered = false;
  const directives = /%([-+#0 ]*)(\d*)(?:\.(\d*))?(?:\[(\d+)\])?(.?)/gsu;
  const text = format.replaceAll(
    directives,
    (_, flags: string, width: string, places?: string, index?: string, verb?: string) => {
      if (verb === '%' || !verb) return verb || '%!(NOVERB)';
      if (index) [next, isReordered] = [Number(index) - 1, true];
      if (next < 0 || next >= values.length) return `%!${verb}(${isReordered ? 'BADINDEX' : 'MISSING'})`;
      const precision = places === undefined ? undefined : Number(places);
      checkResult(size + Number(width) + (precision ?? 0));
      const piece = formatted(values[next++], { flags, width: Number(width), precision, verb });
      size += piece.length;
      return piece;
    },
  );
  return isReordered || next >= values.length ? text : `${text}%!(EXTRA ${values.slice(next).map(marked).join(', ')})`;
}

function formatted(value: Value, directive: Directive): string {
  const { flags, width, verb } = directive;
  if (verb !== 'T' && (isList(value) || isDict(value))) {
    let size = 0;
    const items = (isList(value) ? value.map((item) => [item]) : sortedEntries(value)).map((parts) => {
      const item = parts.map((part) => formatted(part, directive)).join(':');
      checkResult((size += item.length));
      return item;
    });
    return `${isList(value) ? '' : 'map'}[${items.join(' ')}]`;
  }
  const body = verb === 'T' ? kindOf(value) : scalar(value, directive);
  if (body === undefined) return `%!${verb}(${marked(value)})`;
  const isNumber = (typeof value === 'bigint' || typeof value === 'number') && verb !== 'c' && verb !== 'T';
  const sign = !isNumber
    ? ''
    : value < 0
      ? '-'
      : flags.includes('+') && verb !== 'v'
        ? '+'
        : flags.includes(' ')
          ? ' '
          : '';
  const padding = width && Math.max(0, width - sign.length - Array.from(body).length);
  if (flags.includes('-')) return sign + body + ' '.repeat(padding);
  return flags.includes('0') ? sign + '0'.repeat(padding) + body : ' '.repeat(padding) + sign + body;
}

/** Without a number's sign. Undefined if the verb does not fit. */
function scalar(value: Value, { flags, precision, verb }: Directive): string | undefined {
  const cased = (text: string) => ('XEG'.includes(verb) ? text.toUpperCase() : text);
  if (typeof value === 'bigint') {
    if (verb === 'c') return String.fromCodePoint(Number(value));
    const digits = BASES[verb] && (value < 0n ? -value : value).toString(BASES[verb]).padStart(precision ?? 0, '0');
    return digits ? (flags.includes('#') ? (PREFIXES[verb] ?? '') : '') + cased(digits) : undefined;
  }
  if (typeof value === 'number') {
    const size = Math.abs(value);
    if ('fF'.includes(verb)) return fixed(size, precision ?? 6);
    if ('eE'.includes(verb)) return cased(padExponent(size.toExponential(precision ?? 6)));
    if (!'gGv'.includes(verb)) return undefined;
    const rounded = precision === undefined ? size : Number(size.toPrecision(precision || 1));
    const needsExponent = precision !== undefined && rounded >= 10 ** (precision || 1);
    return cased(needsExponent ? padExponent(rounded.toExponential()) : show(rounded));
  }
  if (typeof value !== 'string') return verb === 'v' || (verb === 't' && !isNil(value)) ? show(value) : undefined;
  const cut = precision === undefined ? value : Array.from(value).slice(0, precision).join('');
  if ('xX'.includes(verb)) return cased(Buffer.from(cut).toString('hex'));
  return verb === 'q' ? goQuote(cut) : 'sv'.includes(verb) ? cut : undefined;
}

/** Go rounds an exact tie to the even digit, where `toFixed` rounds it up. */
function fixed(size: number, places: number): string {
  const longer = size.toFixed(Math.min(places + 30, 100));
  const kept = longer.slice(0, -30).replace(/\.$/, '');
  return /^50*$/.test(longer.slice(-30)) && /[02468]$/.test(kept) ? kept : size.toFixed(places);
}
