// Parses what stands in one action: `$x := f .a "b" | g (h 1).c`.
import { type ConfigError, errorAt, quoted } from '../error.ts';
import { MAX_DEPTH, TOO_DEEP } from '../limits.ts';
import { type Action, type Token, unquote } from './tokens.ts';
import { parseInteger, type Value } from './values.ts';

type Term =
  | { readonly kind: 'constant'; readonly value: Value }
  | { readonly kind: 'dot' }
  | { readonly kind: 'variable' | 'function'; readonly name: string }
  | { readonly kind: 'group'; readonly pipeline: Pipeline };

export type Operand = Term & { readonly at: number; readonly fields: readonly string[] };

export interface Pipeline {
  readonly variables: readonly string[];
  /** With `=`, where `:=` declares. */
  readonly assigns: boolean;
  readonly commands: readonly (readonly [Operand, ...Operand[]])[];
}

const CONSTANTS = new Map<string, Value>([
  ['true', true],
  ['false', false],
  ['nil', null],
]);

/** Reads an action's tokens from left to right. */
export class ActionReader {
  readonly #source: string;
  readonly #action: Action;
  readonly #functions: Map<string, number>;
  #next = 0;

  /** `functions` collects where each function is first called. */
  constructor(source: string, action: Action, functions: Map<string, number>) {
    this.#source = source;
    this.#action = action;
    this.#functions = functions;
  }

  get at(): number {
    return this.#action.at;
  }

  get done(): boolean {
    return this.#peek() === undefined;
  }

  error(problem: string): ConfigError {
    return errorAt(this.#source, this.#peek()?.at ?? this.at, problem);
  }

  /** Steps over the next token if it is one of these. */
  take<T extends string>(...texts: T[]): T | undefined {
    const found = texts.find((text) => text === this.#peek()?.text);
    if (found) this.#next++;
    return found;
  }

  finish(): void {
    const token = this.#peek();
    if (token) throw this.error(`unexpected ${quoted(token.text)}`);
  }

  name(): string {
    const term = this.#peek()?.kind === 'string' ? this.#term(0) : undefined;
    if (term?.kind !== 'constant' || typeof term.value !== 'string') throw this.error('a quoted name is missing');
    return term.value;
  }

  /** The rest of the action. */
  pipeline(mostVariables = 1): Pipeline {
    const pipeline = this.#pipeline(mostVariables, 0);
    this.finish();
    return pipeline;
  }

  #peek(ahead = 0): Token | undefined {
    return this.#action.tokens[this.#next + ahead];
  }

  #pipeline(mostVariables: number, depth: number): Pipeline {
    if (depth > MAX_DEPTH) throw this.error(TOO_DEEP);
    const variables: string[] = [];
    let sign: string | undefined = ',';
    for (let token = this.#peek(); sign === ',' && token?.kind === 'variable'; token = this.#peek()) {
      if (![':=', '=', ','].includes(this.#peek(1)?.text ?? '')) break;
      if (variables.push(token.text) > mostVariables) throw this.error('too many variables are declared');
      this.#next++;
      sign = this.take(':=', '=', ',');
    }
    if (sign === ',' && variables.length > 0) throw this.error('a declaration needs :=');
    const commands = [this.#command(depth)];
    while (this.take('|')) commands.push(this.#command(depth));
    return { variables, assigns: sign === '=', commands };
  }

  #command(depth: number): Pipeline['commands'][number] {
    const operands: [Operand, ...Operand[]] = [this.#operand(depth)];
    while (!['|', ')'].includes(this.#peek()?.text ?? ')')) {
      if (this.#peek()?.joined) this.finish();
      operands.push(this.#operand(depth));
    }
    return operands;
  }

  #operand(depth: number): Operand {
    const at = this.#peek()?.at ?? this.at;
    const startsWithField = this.#peek()?.kind === 'field';
    const term: Term = startsWithField ? { kind: 'dot' } : this.#term(depth);
    const fields: string[] = [];
    for (let token = this.#peek(); token?.kind === 'field' && (token.joined || token.at === at); token = this.#peek()) {
      fields.push(token.text.slice(1));
      this.#next++;
    }
    return { ...term, at, fields };
  }

  #term(depth: number): Term {
    if (this.take('.')) return { kind: 'dot' };
    if (this.take('(')) {
      const pipeline = this.#pipeline(1, depth + 1);
      if (!this.take(')')) throw this.error('a ( is never closed');
      return { kind: 'group', pipeline };
    }
    const token = this.#peek();
    if (!token || token.kind === 'sign') throw this.error('a value is missing');
    const { kind, text, at } = token;
    const isName = kind === 'variable' || (kind === 'word' && !CONSTANTS.has(text));
    const value = isName ? text : constantOf(token);
    if (value === undefined) throw this.error(`${quoted(text)} is not a valid ${kind}`);
    this.#next++;
    if (!isName) return { kind: 'constant', value };
    if (kind === 'word' && !this.#functions.has(text)) this.#functions.set(text, at);
    return { kind: kind === 'word' ? 'function' : 'variable', name: text };
  }
}

function constantOf({ kind, text }: Token): Value {
  if (kind === 'word') return CONSTANTS.get(text);
  if (kind === 'string') return unquote(text);
  if (kind === 'character') {
    const [, character] = /^(.)$/su.exec(unquote(text) ?? '') ?? [];
    return character && BigInt(character.codePointAt(0) ?? 0);
  }
  const float = /^[+-]?[\d_]*[.e]/i.test(text) ? Number(text.replaceAll('_', '')) : Number.NaN;
  return parseInteger(text) ?? (Number.isFinite(float) ? float : undefined);
}
