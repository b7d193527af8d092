// Parses the subset of CUE that parameter schemas use, and refuses the rest by name.
import { ConfigError, errorAt, quoted } from '../error.ts';
import { MAX_DEPTH, TOO_DEEP } from '../limits.ts';
import type { Comparison, Constraint, Scalar } from './constraint.ts';
import { numberOf, outsideSubset, stringOf, type Token, tokenise } from './cue-tokens.ts';
import { compilePattern } from './pattern.ts';
import { type Unit, unitOf } from './units.ts';

export type Label =
  | { readonly kind: 'field' | 'definition'; readonly name: string }
  | { readonly kind: 'pattern'; readonly pattern: Expression };

export interface Declaration {
  readonly label: Label;
  readonly value: Expression;
  readonly description?: string;
  readonly unit?: Unit;
}

export interface StructExpression {
  readonly kind: 'struct';
  readonly declarations: readonly Declaration[];
  readonly open: boolean;
}

export type Expression =
  | { readonly kind: 'plain'; readonly constraint: Constraint }
  | { readonly kind: 'reference'; readonly name: string; readonly offset: number }
  | { readonly kind: 'all'; readonly parts: readonly Expression[] }
  | {
      readonly kind: 'either';
      readonly parts: readonly Expression[];
      readonly preferred: number;
      readonly offset: number;
    }
  | { readonly kind: 'list'; readonly items: readonly Expression[]; readonly rest?: Expression }
  | StructExpression;

const COMPARISONS: readonly Comparison[] = ['<', '<=', '>', '>=', '!='];
const CONSTANTS = new Map<string, Scalar>([
  ['true', { type: 'bool', value: true }],
  ['false', { type: 'bool', value: false }],
  ['null', { type: 'null', value: null }],
]);
const KEYWORDS = new Map([
  ['import', 'an import'],
  ['if', 'an `if` clause'],
  ['for', 'a `for` comprehension'],
  ['let', 'a `let` binding'],
  ['_|_', 'the error value _|_'],
]);
/** What a sign would begin if it followed a value. */
const OPERATIONS = new Map([
  ['(', 'a function call'],
  ['.', 'a selector'],
  ['[', 'an index'],
  ['=', 'an alias'],
  ...['+', '-', '*', '/'].map((sign) => [sign, 'arithmetic'] as const),
  ...[...COMPARISONS, '==', '=~', '!~', '&&', '||'].map((sign) => [sign, `the binary operator ${sign}`] as const),
]);

export function parseCue(source: string): StructExpression {
  const tokens = tokenise(source);
  const end: Token = { kind: 'end', text: '', offset: source.length, startsLine: true, comment: '' };
  let position = 0;

  const peek = (ahead = 0): Token => tokens[position + ahead] ?? end;
  const next = (): Token => tokens[position++] ?? end;
  const take = (text: string): boolean => peek().text === text && Boolean(next());
  const refuse = (feature: string, token = peek()): ConfigError => outsideSubset(source, token.offset, feature);
  const expected = (what: string, token = peek()): ConfigError =>
    errorAt(
      source,
      token.offset,
      `expected ${what}, found ${token === end ? 'the end of the schema' : quoted(token.text)}`,
    );

  function expect(text: string): void {
    if (!take(text)) throw expected(text);
  }

  /** The declarations up to `closer`, which is '' for the end of the file. */
  function struct(closer: string, depth: number): StructExpression {
    const declarations: Declaration[] = [];
    let open = false;
    while (!take(closer)) {
      if (peek() === end) throw expected(closer);
      if (take('...')) open = true;
      else if (peek().kind === 'attribute') next();
      else if (atLabel()) declarations.push(declaration(depth));
      else throw notDeclaration();
      if (!take(',') && !peek().startsLine && peek().text !== closer) throw expected('a comma or a new line');
    }
    return { kind: 'struct', declarations, open };
  }

  function notDeclaration(): ConfigError {
    const { text, kind } = peek();
    const keyword = KEYWORDS.get(text);
    if (keyword) return refuse(keyword);
    if (peek(1).text === '=') return refuse('an alias');
    if (text === '(') return refuse('a computed field name');
    return text === '{' || (kind === 'name' && text.startsWith('#')) ? refuse('embedding') : expected('`name: value`');
  }

  function atLabel(): boolean {
    if (peek().text === '[') return peek(closingBracket() + 1).text === ':';
    const colon = peek(1).text === '?' || peek(1).text === '!' ? 2 : 1;
    return (peek().kind === 'name' || peek().kind === 'string') && peek(colon).text === ':';
  }

  /** A pattern holds no brackets, so the search stops at the next one of either kind. */
  function closingBracket(): number {
    let ahead = 1;
    while (!['[', ']', ''].includes(peek(ahead).text)) ahead++;
    return ahead;
  }

  function declaration(depth: number): Declaration {
    if (depth > MAX_DEPTH) throw errorAt(source, peek().offset, TOO_DEEP);
    const { comment } = peek();
    const name = label(depth);
    expect(':');
    // `a: b: int` is short for `a: {b: int}`.
    if (atLabel())
      return { label: name, value: { kind: 'struct', declarations: [declaration(depth + 1)], open: false } };
    const value = disjunction(depth + 1);
    let unit: Unit | undefined;
    while (peek().kind === 'attribute' && !peek().startsLine) unit = attribute(next()) ?? unit;
    return { label: name, value, unit, description: comment || peek(-1).remark };
  }

  function label(depth: number): Label {
    const token = next();
    if (token.text === '[') {
      // The alias in `[Name=_]` may stand, since any use of it is refused.
      if (peek(1).text === '=') position += 2;
      const pattern = disjunction(depth + 1);
      expect(']');
      return { kind: 'pattern', pattern };
    }
    if (!take('?')) take('!');
    if (token.kind === 'string') return { kind: 'field', name: stringOf(source, token) };
    if (/^_[^#]/.test(token.text)) throw refuse('a hidden field', token);
    return { kind: token.text.includes('#') ? 'definition' : 'field', name: token.text };
  }

  function attribute({ text, offset }: Token): Unit | undefined {
    const open = text.indexOf('(');
    const unit = unitOf(text.slice(1, open), text.slice(open + 1, -1).trim());
    if (unit === 'bad argument') throw errorAt(source, offset, `${text} names no unit; write one such as 1KB or 1s`);
    return unit;
  }

  function disjunction(depth: number): Expression {
    const { offset } = peek();
    if (depth > MAX_DEPTH) throw errorAt(source, offset, TOO_DEEP);
    const parts: Expression[] = [];
    let preferred = -1;
    do {
      if (take('*') && preferred < 0) preferred = parts.length;
      parts.push(conjunction(depth));
    } while (take('|'));
    return parts.length === 1 && parts[0] ? parts[0] : { kind: 'either', parts, preferred, offset };
  }

  function conjunction(depth: number): Expression {
    const parts: Expression[] = [];
    do {
      parts.push(operand(depth));
      const operation = peek().startsLine ? undefined : OPERATIONS.get(peek().text);
      if (operation) throw refuse(operation);
    } while (take('&'));
    return parts.length === 1 && parts[0] ? parts[0] : { kind: 'all', parts };
  }

  function operand(depth: number): Expression {
    if (take('{')) return struct('}', depth);
    if (take('[')) return list(depth);
    if (take('(')) {
      const inner = disjunction(depth + 1);
      expect(')');
      return inner;
    }
    const { kind, text, offset } = peek();
    const keyword = KEYWORDS.get(text);
    if (keyword) throw refuse(keyword);
    if (kind !== 'name' || CONSTANTS.has(text)) return { kind: 'plain', constraint: plain() };
    return { kind: 'reference', name: next().text, offset };
  }

  function list(depth: number): Expression {
    const items: Expression[] = [];
    let rest: Expression | undefined;
    while (!rest && peek().text !== ']') {
      if (!take('...')) items.push(disjunction(depth + 1));
      else
        rest = [']', ','].includes(peek().text)
          ? { kind: 'plain', constraint: { kind: 'any' } }
          : disjunction(depth + 1);
      if (!take(',') && !peek().startsLine) break;
    }
    expect(']');
    return { kind: 'list', items, rest };
  }

  function plain(): Constraint {
    const { text, offset } = peek();
    const comparison = COMPARISONS.find((sign) => take(sign));
    if (comparison) return { kind: 'bound', comparison, limit: literal() };
    if (!take('=~') && !take('!~')) return { kind: 'literal', literal: literal() };
    const { value } = literal();
    if (typeof value !== 'string') throw expected('a pattern in quotes', peek(-1));
    try {
      return { kind: 'pattern', pattern: compilePattern(value), negated: text === '!~' };
    } catch (error) {
      throw error instanceof ConfigError ? errorAt(source, offset, error.message) : error;
    }
  }

  function literal(): Scalar {
    const negative = take('-');
    const signed = negative || take('+');
    const token = next();
    if (token.kind === 'number') return numberOf(source, token, negative);
    if (token.kind === 'string' && !signed) return { type: 'string', value: stringOf(source, token) };
    const constant = signed ? undefined : CONSTANTS.get(token.text);
    if (constant) return constant;
    throw token.kind === 'name' || token.text === '('
      ? refuse('a computed operand', token)
      : expected('a value', token);
  }

  if (peek().text === 'package' && peek(1).kind === 'name') position += 2;
  return struct('', 0);
}
