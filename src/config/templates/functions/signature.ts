// How a template function states what it takes and what it costs.
import { ConfigError } from '../../error.ts';
import { checkSize } from '../../limits.ts';
import type { Budget } from '../budget.ts';
import { type Dict, isDict, isList, type Value, wrongKind } from '../values.ts';

export interface TemplateFunction {
  (...values: Value[]): Value;
  /** Charges for a call before it is made. Without it, a call is one step. */
  readonly pay?: (budget: Budget, values: readonly Value[]) => void;
}

type Parameter<T> = (value: Value) => T;
type ParametersOf<Types> = { [Index in keyof Types]: Parameter<Types[Index]> };

function only<T extends Value>(what: string, is: (value: Value) => value is T): Parameter<T> {
  return (value) => {
    if (!is(value)) throw wrongKind(what, value);
    return value;
  };
}

export const any: Parameter<Value> = (value) => value;
export const text = only('a string', (value) => typeof value === 'string');
export const flag = only('a boolean', (value) => typeof value === 'boolean');
export const list = only<readonly Value[]>('a list', isList);
export const dict = only<Dict>('a map', isDict);
export const count: Parameter<number> = (value) => Number(only('an integer', (one) => typeof one === 'bigint')(value));

const readAll = (budget: Budget, values: readonly Value[]): void => values.forEach((value) => budget.read(value));

/** A function of these parameters, and then of any number of `rest`. It pays for reading all of each. */
export function takes<const Types extends readonly unknown[], Rest = never>(
  parameters: ParametersOf<Types>,
  run: NoInfer<(...values: [...Types, Rest[]]) => Value>,
  rest?: Parameter<Rest>,
): TemplateFunction {
  const call = (...values: Value[]): Value => {
    const { length } = parameters;
    if (rest ? values.length < length : values.length !== length)
      throw new ConfigError(
        `takes ${rest ? 'at least ' : ''}${length} argument${length === 1 ? '' : 's'}, but got ${values.length}`,
      );
    const fixed = parameters.map((read, index) => read(values[index])) as unknown as Types;
    return run(...fixed, rest ? values.slice(length).map(rest) : []);
  };
  return Object.assign(call, { pay: readAll });
}

/** For a function that picks or passes on values without looking inside them. */
export const picking = (run: TemplateFunction): TemplateFunction => Object.assign(run, { pay: undefined });

/** For a function that copies the top level of its arguments. */
export const copying = (run: TemplateFunction): TemplateFunction =>
  Object.assign(run, { pay: (budget: Budget, values: readonly Value[]) => values.forEach((one) => budget.copy(one)) });

/** For a function that reads its arguments, and has a cost beyond that. */
export const costing = (steps: (...values: Value[]) => number, run: TemplateFunction): TemplateFunction =>
  Object.assign(run, {
    pay: (budget: Budget, values: readonly Value[]) => {
      readAll(budget, values);
      budget.spend(steps(...values));
    },
  });

/** The size of an argument that a cost depends on. One that is no string is refused by the call itself. */
export const lengthOf = (value: Value): number => (typeof value === 'string' ? value.length : 0);

/** Call it before making a string or a list that can be far larger than the arguments. */
export const checkResult = (size: number): void => checkSize('the result', size);
