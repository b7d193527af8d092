// Turns a JSON Schema into a constraint. Objects become structs, so that keys can be looked up; Ajv judges the values.
import { Ajv, type Options } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { ConfigError, quoted } from '../error.ts';
import { checkSize, MAX_DEPTH, TOO_DEEP } from '../limits.ts';
import {
  allOf,
  ANY,
  type Comparison,
  compilePattern,
  type Constraint,
  type Field,
  NOTHING,
  type Summary,
  type Value,
} from './constraint.ts';
import { expansionGuard } from './expansion.ts';
import { joinChoices, nounFor, qualify } from './summary.ts';

type Json = Readonly<Record<string, unknown>>;

/** On an object these tie keys together, and keys are checked one at a time. */
const ACROSS_KEYS = ['anyOf', 'oneOf', 'not', 'if', 'dependentSchemas', 'propertyNames', 'unevaluatedProperties'];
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

const OPTIONS: Options = {
  strict: false,
  logger: false,
  validateFormats: false,
  code: {
    regExp: Object.assign(
      (source: string) => {
        const pattern = compilePattern(source);
        // Ajv tells patterns apart by their string form.
        return { test: (text: string) => pattern.test(text), toString: () => source };
      },
      { code: 're2js' },
    ),
  },
};

const isObject = (value: unknown): value is Json =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const entriesOf = (value: unknown): [string, unknown][] => (isObject(value) ? Object.entries(value) : []);
const below = (pointer: string, ...names: string[]): string =>
  [pointer, ...names.map((name) => encodeURIComponent(name.replaceAll('~', '~0').replaceAll('/', '~1')))].join('/');

export function loadJsonSchema(given: unknown): Constraint {
  if (!isObject(given)) throw new ConfigError('a JSON Schema must be an object');
  const { $schema, $id: _id, ...unnamed } = given;
  const root = modernised(unnamed);
  const ajv = typeof $schema === 'string' && $schema.includes('2020') ? new Ajv2020(OPTIONS) : new Ajv(OPTIONS);
  explained('the JSON Schema', () => ajv.addSchema(root, 'root'));
  const guard = expansionGuard();
  const targets = new Map<string, Field>();

  function convert(schema: unknown, pointer: string, depth: number): Field {
    if (depth > MAX_DEPTH) throw new ConfigError(`${pointer}: ${TOO_DEEP}, or a $ref leads back to itself`);
    if (!isObject(schema)) return { constraint: schema === false ? NOTHING : ANY };
    const { $ref, allOf: conjuncts, description = schema['title'] } = schema;
    const parts = [
      ...(typeof $ref === 'string' ? [follow($ref, depth)] : []),
      ...(Array.isArray(conjuncts) ? conjuncts : []).map((part, index) =>
        convert(part, `${pointer}/allOf/${index}`, depth + 1),
      ),
    ];
    const inherited = parts.map(({ constraint }) => constraint);
    const isStruct =
      schema['type'] === 'object' ||
      ['properties', 'patternProperties', 'additionalProperties'].some((key) => key in schema);
    const onlyInherits =
      parts.length > 0 &&
      Object.keys(schema).every((key) => /^(\$|allOf|description|title|definitions|required)/.test(key));
    const own = isStruct ? [struct(schema, pointer, depth)] : onlyInherits ? [] : [leaf(schema, pointer)];
    return {
      constraint: guard(allOf([...own, ...inherited])),
      description: typeof description === 'string' ? description : parts[0]?.description,
    };
  }

  function follow(reference: string, depth: number): Field {
    if (!/^#(\/|$)/.test(reference))
      throw new ConfigError(`$ref ${quoted(reference)}: only "#/…", within the schema, is followed`);
    const known = targets.get(reference);
    if (known) return known;
    const names = explained('$ref', () => reference.split('/').slice(1).map(decodeURIComponent));
    const target = names.reduce<unknown>(
      (node, name) =>
        node instanceof Object ? Reflect.get(node, name.replaceAll('~1', '/').replaceAll('~0', '~')) : undefined,
      root,
    );
    if (target === undefined) throw new ConfigError(`$ref ${quoted(reference)} leads nowhere`);
    const field = convert(target, reference, depth + 1);
    targets.set(reference, field);
    return field;
  }

  function struct(schema: Json, pointer: string, depth: number): Constraint {
    const unsupported = ACROSS_KEYS.find((keyword) => keyword in schema);
    if (unsupported)
      throw new ConfigError(
        `${pointer}: ${unsupported} on an object is not supported, since keys are checked one at a time`,
      );
    const member = (value: unknown, ...names: string[]): Field => convert(value, below(pointer, ...names), depth + 1);
    const { properties, patternProperties, additionalProperties = true } = schema;
    return {
      kind: 'struct',
      fields: new Map(entriesOf(properties).map(([name, value]) => [name, member(value, 'properties', name)])),
      patterns: entriesOf(patternProperties).map(([source, value]) => ({
        ...member(value, 'patternProperties', source),
        label: { kind: 'pattern', pattern: compilePattern(source), negated: false },
      })),
      open: true,
      others: additionalProperties === true ? undefined : member(additionalProperties, 'additionalProperties'),
    };
  }

  function leaf(schema: Json, pointer: string): Constraint {
    const validator = () => explained(pointer, () => ajv.getSchema(`root${pointer}`));
    // Compiling is slow, so it waits for the first check, unless it could reveal a bad pattern or reference.
    if (/"(?:pattern|patternProperties|\$ref|nullable)":/.test(JSON.stringify(schema))) validator();
    return { kind: 'external', summary: summaryOf(schema), accepts: (value) => validator()?.(toJson(value)) === true };
  }

  // KubeBlocks wraps a schemaInJSON in one property, `spec`.
  const [only, ...others] = entriesOf(root['properties']);
  const isWrapped = only?.[0] === 'spec' && others.length === 0 && isObject(only[1]) && 'properties' in only[1];
  return follow(isWrapped ? '#/properties/spec' : '#', 0).constraint;
}

function explained<T>(where: string, attempt: () => T): T {
  try {
    return attempt();
  } catch (error) {
    throw new ConfigError(`${where}: ${error instanceof Error ? error.message : String(error)}`, { cause: error });
  }
}

/** Kubernetes and draft 4 write `minimum: 0, exclusiveMinimum: true` where later drafts write `exclusiveMinimum: 0`. */
function modernised(schema: Json): Json {
  const text = JSON.stringify(schema);
  checkSize('the schema', text.length);
  const copy: unknown = JSON.parse(text, function (this: Json, key, value: unknown) {
    if (typeof value !== 'boolean' || !/^exclusiveM(in|ax)imum$/.test(key)) return value;
    return value ? this[key.replace('exclusiveM', 'm')] : undefined;
  });
  return isObject(copy) ? copy : {};
}

function toJson(value: Value): unknown {
  if (value.type === 'list') return value.value.map(toJson);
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
