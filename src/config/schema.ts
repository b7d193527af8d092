// Loads a parameter schema, written in CUE or JSON Schema, and checks single values against it.
import { withinTime } from './clock.ts';
import { ConfigError, quoted } from './error.ts';
import { ancestors, withoutIndexes } from './formats/tree.ts';
import { checkSize, MAX_KEY_LENGTH, withinStack } from './limits.ts';
import { type Constraint, type Field, leavesOf, structsOf, type Summary } from './schemas/constraint.ts';
import { loadCue, type Root } from './schemas/cue.ts';
import { loadJsonSchema } from './schemas/json-schema.ts';
import { accepts, type Member, memberOf } from './schemas/match.ts';
import { readingsOf } from './schemas/readings.ts';
import { summarise } from './schemas/summary.ts';
import { didYouMean } from './suggest.ts';

export interface SchemaSource {
  readonly cue?: string;
  /** The CUE definition that describes the file, if the schema has no `configuration` field. */
  readonly topLevelKey?: string;
  readonly jsonSchema?: unknown;
}

export interface ParameterInfo extends Summary {
  readonly name: string;
  readonly description?: string;
}

export interface Schema {
  /** The parameters declared by name, under their dotted keys. A `*` stands for a part that a pattern matches. */
  readonly parameters: ReadonlyMap<string, ParameterInfo>;
  /** Whether the key is declared, by name or by a pattern. */
  readonly has: (key: string) => boolean;
  /**
   * What is wrong with the value, in a sentence that starts with the key. An open struct takes any undeclared key.
   * Unless `exact`, the value may be in quotes and a boolean may be 1 or TRUE, as in my.cnf and postgresql.conf.
   */
  readonly check: (key: string, value: string, exact?: boolean) => string | undefined;
}

/** CUE is preferred where both are given, since JSON Schema has no units. With neither, everything is allowed. */
export function loadSchema(source: SchemaSource): Schema {
  return withinTime(() => schemaOf(withinStack(() => loadRoot(source))));
}

function schemaOf({ constraint: root, perSection }: Root): Schema {
  const parameters = new Map(listParameters(root, '').map((parameter) => [parameter.name, parameter]));

  function find(indexed: string): Member | undefined {
    if (indexed.length > MAX_KEY_LENGTH) return undefined;
    const key = withoutIndexes(indexed);
    const member = lookUp(root, key);
    if (member?.declared || !perSection) return member;
    const inSection = lookUp(root, key.slice(key.indexOf('.') + 1));
    return inSection?.declared ? inSection : member;
  }

  function problemOf(key: string, value: string, exact: boolean): string | undefined {
    const member = find(key);
    if (!member) return `${key}: the schema has no such parameter${didYouMean(key, parameters.keys())}`;
    if (readingsOf(value, exact, member.unit).some((reading) => accepts(member.constraint, reading))) return undefined;
    if (isGroup(member.constraint)) return `${key}: this is a group of parameters; name one inside it`;
    return `${key}: ${quoted(value)} is not allowed; use ${describe(key, member).allowed}`;
  }

  function check(key: string, value: string, exact = false): string | undefined {
    try {
      return withinTime(() => problemOf(key, value, exact));
    } catch (error) {
      if (error instanceof ConfigError) return `${key}: ${error.message}`;
      throw error;
    }
  }

  return { parameters, has: (key) => withinTime(() => find(key))?.declared !== undefined, check };
}

function loadRoot({ cue, topLevelKey, jsonSchema }: SchemaSource): Root {
  checkSize('the schema', cue?.length ?? 0);
  const root = cue
    ? loadCue(cue, topLevelKey)
    : { constraint: loadJsonSchema(jsonSchema ?? { type: 'object' }), perSection: false };
  if (structsOf(root.constraint).length === 0)
    throw new ConfigError('the schema describes no struct or object of parameters');
  return root;
}

const isGroup = (constraint: Constraint): boolean => leavesOf(constraint).every(({ kind }) => kind === 'struct');
const mayNest = (constraint: Constraint): boolean => leavesOf(constraint).some(({ kind }) => kind === 'struct');

/** A dot may be part of a name or may step into a struct. Names win over patterns, and longer names over shorter. */
function lookUp(constraint: Constraint, key: string): Member | undefined {
  const whole = memberOf(constraint, key);
  if (whole?.declared === 'name') return whole;
  const heads = ancestors(key);
  for (const head of heads) {
    const parent = memberOf(constraint, head);
    if (!parent?.declared || (parent.declared === 'pattern' && head !== heads.at(-1))) continue;
    if (mayNest(parent.constraint)) return lookUp(parent.constraint, key.slice(head.length + 1));
    if (!whole && parent.constraint.kind === 'any') return parent;
  }
  return whole;
}

function listParameters(constraint: Constraint, prefix: string): ParameterInfo[] {
  const names = new Set(structsOf(constraint).flatMap(({ fields }) => [...fields.keys()]));
  const named = [...names].flatMap((name) => {
    const member = memberOf(constraint, name);
    // No key is so long, and the names below it would each repeat it.
    if (!member || prefix.length + name.length > MAX_KEY_LENGTH) return [];
    const inner = listParameters(member.constraint, `${prefix}${name}.`);
    return isGroup(member.constraint) ? inner : [describe(prefix + name, member), ...inner];
  });
  const patterns = structsOf(constraint).flatMap((struct) => [
    ...struct.patterns,
    ...(struct.others ? [struct.others] : []),
  ]);
  return [...named, ...patterns.flatMap((pattern) => listParameters(pattern.constraint, `${prefix}*.`))];
}

function describe(name: string, { constraint, description, unit }: Field): ParameterInfo {
  const summary = summarise(constraint);
  return { name, description, ...summary, allowed: unit ? `${summary.allowed} (${unit.hint})` : summary.allowed };
}
