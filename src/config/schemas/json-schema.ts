// Turns a JSON Schema into a constraint. Objects become structs, so that keys can be looked up; Ajv judges the values.
import { checkTime } from '../clock.ts';
import { ConfigError } from '../error.ts';
import { allOf, ANY, type Constraint, type Field, NOTHING } from './constraint.ts';
import { expansionGuard } from './expansion.ts';
import { checkDepth, entriesOf, inliner, isObject, type Json, normalised, targetOf } from './json-document.ts';
import { valueJudge } from './json-values.ts';
import { compilePattern } from './pattern.ts';

/** On an object these tie keys together, and keys are checked one at a time. */
const ACROSS_KEYS = ['anyOf', 'oneOf', 'not', 'if', 'dependentSchemas', 'propertyNames', 'unevaluatedProperties'];
const MEMBERS = ['properties', 'patternProperties', 'additionalProperties'];
/** Keywords that ask nothing of a value beyond what a reference or `allOf` does. */
const INERT = /^(?:\$.*|allOf|description|title|definitions|required)$/;

export function loadJsonSchema(given: unknown): Constraint {
  if (!isObject(given)) throw new ConfigError('a JSON Schema must be an object');
  const root = normalised(given);
  const judge = valueJudge(root);
  const inline = inliner(root);
  const guard = expansionGuard();
  const targets = new Map<string, Field>();

  function convert(schema: unknown, where: string, depth: number): Field {
    checkDepth(depth, where);
    checkTime();
    if (!isObject(schema)) return { constraint: schema === false ? NOTHING : ANY };
    const { $ref, allOf: conjuncts, description = schema['title'] } = schema;
    const inherited = [
      ...(typeof $ref === 'string' ? [follow($ref, depth)] : []),
      ...(Array.isArray(conjuncts) ? conjuncts : []).map((part) => convert(part, `${where}/allOf`, depth + 1)),
    ];
    const parts = inherited.map(({ constraint }) => constraint);
    if (schema['type'] === 'object' || MEMBERS.some((keyword) => keyword in schema))
      parts.unshift(struct(schema, where, depth));
    else if (!Object.keys(schema).every((keyword) => INERT.test(keyword)))
      parts.unshift(judge(inline(schema, where), schema));
    return {
      constraint: guard(allOf(parts)),
      description: typeof description === 'string' ? description : inherited[0]?.description,
    };
  }

  function follow(reference: string, depth: number): Field {
    const field = targets.get(reference) ?? convert(targetOf(root, reference), reference, depth + 1);
    targets.set(reference, field);
    return field;
  }

  function struct(schema: Json, where: string, depth: number): Constraint {
    const unsupported = ACROSS_KEYS.find((keyword) => keyword in schema);
    if (unsupported) {
      throw new ConfigError(
        `${where}: ${unsupported} on an object is not supported, since keys are checked one at a time`,
      );
    }
    const member = (value: unknown, path: string): Field => convert(value, `${where}/${path}`, depth + 1);
    const { properties, patternProperties, additionalProperties = true } = schema;
    return {
      kind: 'struct',
      fields: new Map(entriesOf(properties).map(([name, value]) => [name, member(value, `properties/${name}`)])),
      patterns: entriesOf(patternProperties).map(([source, value]) => ({
        ...member(value, `patternProperties/${source}`),
        label: { kind: 'pattern', pattern: compilePattern(source), negated: false },
      })),
      open: true,
      others: additionalProperties === true ? undefined : member(additionalProperties, 'additionalProperties'),
    };
  }

  // KubeBlocks wraps a schemaInJSON in one property, `spec`.
  const [only, ...others] = entriesOf(root['properties']);
  const isWrapped = only?.[0] === 'spec' && others.length === 0 && isObject(only[1]) && 'properties' in only[1];
  return follow(isWrapped ? '#/properties/spec' : '#', 0).constraint;
}
