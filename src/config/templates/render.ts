// Renders a Go template with Sprig's functions. A missing key is an error, as it is in KubeBlocks.
import { withinTime } from '../clock.ts';
import { ConfigError, errorAt } from '../error.ts';
import { didYouMean } from '../suggest.ts';
import { Budget } from './budget.ts';
import { Execution } from './execution.ts';
import { FUNCTIONS, MUTATING, whyWithheld } from './functions/functions.ts';
import type { TemplateFunction } from './functions/signature.ts';
import { parseTemplate, type Template } from './syntax.ts';
import type { Value } from './values.ts';

export type Functions = Readonly<Record<string, TemplateFunction>>;

/** Every component of a definition renders the same few sources, on each pass. A tree can take 100 bytes a character. */
const parsed = new Map<string, Template>();
const MOST_PARSED_CHARACTERS = 1024 * 1024;
let parsedCharacters = 0;

function parse(source: string): Template {
  const known = parsed.get(source);
  if (known) return known;
  const template = parseTemplate(source);
  parsedCharacters += source.length;
  if (parsedCharacters > MOST_PARSED_CHARACTERS) {
    parsed.clear();
    parsedCharacters = source.length;
  }
  parsed.set(source, template);
  return template;
}

/** Throws a ConfigError that opens with `name` and the line. It never changes `data`. */
export function renderTemplate(
  name: string,
  source: string,
  data: Value,
  extraFunctions: Functions = {},
  budget = new Budget(),
): string {
  if (!source.includes('{{')) return source;
  try {
    return withinTime(() => execute(source, parse(source), data, extraFunctions, budget), budget.deadline);
  } catch (error) {
    throw error instanceof ConfigError ? new ConfigError(`${name}, ${error.message}`, { cause: error }) : error;
  }
}

function execute(source: string, template: Template, data: Value, extra: Functions, budget: Budget): string {
  const functionOf = (name: string): TemplateFunction => {
    const found = Object.hasOwn(extra, name) ? extra[name] : FUNCTIONS.get(name);
    if (found) return found;
    const why = whyWithheld(name) ?? didYouMean(name, [...FUNCTIONS.keys(), ...Object.keys(extra)]);
    throw errorAt(source, template.functions.get(name) ?? 0, `there is no function ${name}${why}`);
  };
  // Go refuses an unknown function also in a branch that is not taken.
  for (const name of template.functions.keys()) functionOf(name);

  const execution = new Execution(template, functionOf, budget);
  try {
    execution.run(template.body, MUTATING.some((name) => template.functions.has(name)) ? structuredClone(data) : data);
  } catch (error) {
    // Templates that call each other can nest past the stack, each within the limit.
    if (!(error instanceof ConfigError || error instanceof RangeError)) throw error;
    throw errorAt(source, execution.at, error.message);
  }
  return execution.output;
}
