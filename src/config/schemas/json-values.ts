// Judges single values by a JSON Schema through Ajv, and puts its keywords into words.
import { Ajv, type KeywordDefinition, type Options, type ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { messageOf } from '../../api/problems.ts';
import { ConfigError } from '../error.ts';
import { checkCount } from '../limits.ts';
import type { Comparison, Constraint, Summary, Value } from './constraint.ts';
import { isObject, type Json } from './json-document.ts';
import { compilePattern } from './pattern.ts';
import { joinChoices, nounFor, qualify } from './summary.ts';

const BOUNDS: Record<string, Comparison> = {
  minimum: '>=',
  exclusiveMinimum: '>',
  maximum: '<=',
  exclusiveMaximum: '<',
};
const FURTHER = [
  'multipleOf',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
  'uniqueItems',
  'items',
  'anyOf',
  'oneOf',
  'not',
  'if',
];

/** Ajv cannot be interrupted, and may try each item of a list against each choice. */
const MAX_ITEMS = 10_000;

/** Ajv tells patterns apart by their string form. */
const linearRegExp = (source: string) => ({ ...compilePattern(source), toString: () => source });

const OPTIONS: Options = {
  strict: false,
  logger: false,
  validateFormats: false,
  validateSchema: false,
  code: { regExp: Object.assign(linearRegExp, { code: 're2js' }) },
};

const withSortedKeys = (_: string, value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1))) : value;

/** Ajv's own compares every pair of items, also in each `enum` of the schema itself. */
const UNIQUE_ITEMS: KeywordDefinition = {
  keyword: 'uniqueItems',
  type: 'array',
  error: { message: 'must not have duplicate items' },
  errors: false,
  validate: (isWanted: boolean, items: unknown[]) =>
    !isWanted || new Set(items.map((item) => JSON.stringify(item, withSortedKeys))).size === items.length,
};

/** Checks the document, and returns a function that makes a constraint of a subschema that stands alone. */
export function valueJudge(root: Json): (standalone: Json, asWritten: Json) => Constraint {
  const { $schema, ...document } = root;
  const ajv = typeof $schema === 'string' && /2019|2020/.test($schema) ? new Ajv2020(OPTIONS) : new Ajv(OPTIONS);
  ajv.removeKeyword('uniqueItems').addKeyword(UNIQUE_ITEMS);
  if (ajv.validateSchema(document) !== true) {
    throw new ConfigError(`the JSON Schema is invalid: ${ajv.errorsText(ajv.errors?.slice(0, 1), { dataVar: '#' })}`);
  }

  function compile(schema: Json): ValidateFunction {
    try {
      return ajv.compile(schema);
    } catch (error) {
      throw new ConfigError(`the JSON Schema is invalid: ${messageOf(error)}`);
    }
  }

  // Compiling is slow and most keys are never set, so it waits for the first check. Ajv keeps the result.
  return (standalone, asWritten) => ({
    kind: 'external',
    summary: summaryOf(asWritten),
    accepts: (value) => compile(standalone)(toJson(value)),
  });
}

function toJson(value: Value): unknown {
  if (value.type === 'list') {
    checkCount('the list', value.value.length, 'items', MAX_ITEMS);
    return value.value.map(toJson);
  }
  if (value.type === 'struct')
    return Object.fromEntries([...value.value].map(([name, member]) => [name, toJson(member)]));
  return typeof value.value === 'bigint' ? Number(value.value) : value.value;
}

function summaryOf(schema: Json): Summary {
  const { type = 'any', pattern, default: preset } = schema;
  const types = [type].flat().map((name) => (name === 'array' ? 'list' : String(name)));
  const choices = 'const' in schema ? [schema['const']] : schema['enum'];
  const present = (keyword: string): boolean => keyword in schema;
  const bounds = Object.entries(BOUNDS)
    .filter(([keyword]) => present(keyword))
    .map(([keyword, comparison]) => [comparison, JSON.stringify(schema[keyword])] as const);
  const clauses = [
    ...(typeof pattern === 'string' ? [`matching ${pattern}`] : []),
    ...FURTHER.filter(present).map((keyword) => `with ${keyword} ${JSON.stringify(schema[keyword])}`),
  ];
  return {
    type: types.join(' or '),
    allowed: Array.isArray(choices)
      ? joinChoices(choices.map((choice) => JSON.stringify(choice)))
      : qualify(joinChoices(types.map(nounFor)), bounds, clauses),
    default: preset === undefined || typeof preset === 'string' ? preset : JSON.stringify(preset),
  };
}
