// Runs a parsed template once.
import { ConfigError, quoted } from '../error.ts';
import { checkSize, MAX_DEPTH, TOO_DEEP } from '../limits.ts';
import { didYouMean } from '../suggest.ts';
import type { Budget } from './budget.ts';
import { checkResult, type TemplateFunction } from './functions/signature.ts';
import type { Operand, Pipeline } from './pipeline.ts';
import type { Branch, Node, Template } from './syntax.ts';
import { isDict, isList, isNil, isTrue, lookUp, show, sortedEntries, type Value, wrongKind } from './values.ts';

interface Scope {
  readonly dot: Value;
  readonly variables: Map<string, Value>;
  readonly outer?: Scope;
}

type Jump = 'break' | 'continue' | undefined;

const within = (outer: Scope, dot = outer.dot): Scope => ({ dot, outer, variables: new Map() });

export class Execution {
  /** The offset of what is being run, for an error. */
  at = 0;
  output = '';
  readonly #template: Template;
  readonly #functionOf: (name: string) => TemplateFunction;
  readonly #budget: Budget;
  #calls = 0;

  constructor(template: Template, functionOf: (name: string) => TemplateFunction, budget: Budget) {
    this.#budget = budget;
    this.#template = template;
    this.#functionOf = functionOf;
  }

  run(nodes: readonly Node[], dot: Value): void {
    if (++this.#calls > MAX_DEPTH) throw new ConfigError(TOO_DEEP);
    this.#walk(nodes, { dot, variables: new Map([['$', dot]]) });
    this.#calls--;
  }

  #write(text: string): void {
    this.output += text;
    checkSize('the output', this.output.length);
  }

  #walk(nodes: readonly Node[], scope: Scope): Jump {
    this.#budget.spend(1 + nodes.length);
    for (const node of nodes) {
      const jump = typeof node === 'string' ? this.#write(node) : this.#statement(node, scope);
      if (jump) return jump;
    }
    return undefined;
  }

  #statement(node: Exclude<Node, string>, scope: Scope): Jump | void {
    this.at = node.at;
    switch (node.kind) {
      case 'break':
      case 'continue':
        return node.kind;
      case 'output': {
        const value = this.#pipeline(node.pipeline, scope);
        if (node.pipeline.variables.length > 0) return;
        this.#budget.read(value);
        return this.#write(isNil(value) ? '<no value>' : show(value));
      }
      case 'template': {
        const nodes = this.#template.defined.get(node.name);
        if (!nodes) throw new ConfigError(`no template ${quoted(node.name)} is defined`);
        return this.run(nodes, node.pipeline && this.#pipeline(node.pipeline, scope));
      }
      case 'range':
        return this.#range(node, within(scope));
      default: {
        const inner = within(scope);
        const value = this.#pipeline(node.pipeline, inner);
        if (!isTrue(value)) return this.#walk(node.otherwise, inner);
        return this.#walk(node.body, node.kind === 'with' ? { ...inner, dot: value } : inner);
      }
    }
  }

  #range({ pipeline, body, otherwise }: Branch, scope: Scope): Jump {
    const value = this.#pipeline(pipeline, scope);
    let isEmpty = true;
    for (const entry of this.#entriesOf(value)) {
      isEmpty = false;
      const inner = { ...within(scope), dot: entry[1] };
      this.#bind(pipeline, entry.slice(2 - pipeline.variables.length), inner);
      if (this.#walk(body, inner) === 'break') break;
    }
    return isEmpty ? this.#walk(otherwise, scope) : undefined;
  }

  *#entriesOf(value: Value): Generator<readonly [Value, Value]> {
    if (typeof value === 'bigint') for (let index = 0n; index < value; index++) yield [index, index];
    else if (isList(value)) for (const [index, item] of value.entries()) yield [BigInt(index), item];
    else if (isDict(value)) {
      const entries = sortedEntries(value);
      this.#budget.spend(entries.length * 4);
      yield* entries;
    } else if (!isNil(value)) throw wrongKind('a list, a map or an integer to range over', value);
  }

  #bind({ variables, assigns }: Pipeline, values: readonly Value[], scope: Scope): void {
    variables.forEach((name, index) => (assigns ? holderOf(name, scope) : scope).variables.set(name, values[index]));
  }

  #pipeline(pipeline: Pipeline, scope: Scope): Value {
    let piped: Value[] = [];
    for (const [head, ...operands] of pipeline.commands) piped = [this.#operand(head, scope, operands, piped)];
    this.#bind(pipeline, [...piped, ...piped], scope);
    return piped[0];
  }

  #operand(operand: Operand, scope: Scope, operands: readonly Operand[] = [], piped: readonly Value[] = []): Value {
    this.at = operand.at;
    this.#budget.spend(1 + operand.fields.length);
    if (operand.kind !== 'function' && operands.length + piped.length > 0)
      throw new ConfigError('only a function takes arguments');
    const start = (): Value => {
      if (operand.kind === 'constant') return operand.value;
      if (operand.kind === 'dot') return scope.dot;
      if (operand.kind === 'group') return this.#pipeline(operand.pipeline, scope);
      if (operand.kind === 'variable') return holderOf(operand.name, scope).variables.get(operand.name);
      return this.#call(operand, operands, piped, scope);
    };
    return operand.fields.reduce(fieldOf, start());
  }

  #call(
    { name, at }: { name: string; at: number },
    operands: readonly Operand[],
    piped: readonly Value[],
    scope: Scope,
  ) {
    const values: Value[] = [];
    for (const operand of operands) {
      const value = this.#operand(operand, scope);
      if ((name === 'and' && !isTrue(value)) || (name === 'or' && isTrue(value))) return value;
      values.push(value);
    }
    values.push(...piped);
    this.at = at;
    try {
      const run = this.#functionOf(name);
      run.pay?.(this.#budget, values);
      const result = run(...values);
      if (typeof result === 'string') checkResult(result.length);
      if (run.pay) this.#budget.copy(result);
      return result;
    } catch (error) {
      throw new ConfigError(`${name}: ${(error as Error).message}`, { cause: error });
    }
  }
}

function holderOf(name: string, scope: Scope | undefined): Scope {
  if (!scope) throw new ConfigError(`the variable ${name} is not declared`);
  return scope.variables.has(name) ? scope : holderOf(name, scope.outer);
}

function fieldOf(value: Value, name: string): Value {
  if (!isDict(value)) throw wrongKind(`a map before .${name}`, value);
  const found = lookUp(value, name);
  if (found === undefined)
    throw new ConfigError(`there is no key ${quoted(name)}${didYouMean(name, Object.keys(value))}`);
  return found;
}
