// Turns a CUE schema into a constraint: resolves its references, and finds the struct that describes the file.
import { checkTime } from '../clock.ts';
import { ConfigError, errorAt, quoted } from '../error.ts';
import { MAX_DEPTH, TOO_DEEP } from '../limits.ts';
import { didYouMean } from '../suggest.ts';
import { allOf, ANY, close, type Constraint, type Field, type Struct, structsOf } from './constraint.ts';
import { type Declaration, type Expression, parseCue, type StructExpression } from './cue-syntax.ts';
import { outsideSubset } from './cue-tokens.ts';
import { expansionGuard } from './expansion.ts';

export interface Root {
  readonly constraint: Constraint;
  /** Whether the constraint holds for every section of an INI file: `[Section=_]: #Parameters`. */
  readonly perSection: boolean;
}

interface Scope {
  readonly definitions: ReadonlyMap<string, readonly Declaration[]>;
  readonly parent?: Scope;
}

function integers(low: bigint, high?: bigint): Constraint {
  const bound = (comparison: '>=' | '<=', value: bigint): Constraint => ({
    kind: 'bound',
    comparison,
    limit: { type: 'int', value },
  });
  return allOf([{ kind: 'type', type: 'int' }, bound('>=', low), ...(high === undefined ? [] : [bound('<=', high)])]);
}

function floats(high: number): Constraint {
  return allOf([
    { kind: 'bound', comparison: '>=', limit: { type: 'float', value: -high } },
    { kind: 'bound', comparison: '<=', limit: { type: 'float', value: high } },
  ]);
}

const BUILT_IN = new Map<string, Constraint>([
  ['_', ANY],
  ['bytes', { kind: 'type', type: 'string' }],
  ['uint', integers(0n)],
  ['float32', floats(3.4028234663852886e38)],
  ['float64', floats(Number.MAX_VALUE)],
  ...(['string', 'int', 'float', 'number', 'bool'] as const).map((type) => [type, { kind: 'type', type }] as const),
  ...[8n, 16n, 32n, 64n, 128n].flatMap((bits) => [
    [`int${bits}`, integers(-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n)] as const,
    [`uint${bits}`, integers(0n, 2n ** bits - 1n)] as const,
  ]),
]);

export function loadCue(source: string, topLevelKey?: string): Root {
  const guard = expansionGuard();
  const resolved = new Map<readonly Declaration[], Constraint | 'resolving'>();
  const referenced = new Set<string>();
  let openReferences = 0;

  function build(expression: Expression, scope: Scope): Constraint {
    checkTime();
    const each = (parts: readonly Expression[]): Constraint[] => parts.map((part) => build(part, scope));
    switch (expression.kind) {
      case 'plain':
        return expression.constraint;
      case 'reference':
        return resolve(expression.name, expression.offset, scope);
      case 'all':
        return unify(expression.parts, scope);
      case 'list':
        return { kind: 'list', items: each(expression.items), rest: expression.rest && build(expression.rest, scope) };
      case 'struct':
        return buildStruct(expression, scopeOf(expression, scope));
      case 'either': {
        const parts = each(expression.parts).map(guard);
        // Which struct applies depends on the file's other keys, and keys are checked one at a time.
        if (parts.filter((part) => structsOf(part).some(({ fields }) => fields.size > 0)).length > 1) {
          throw outsideSubset(source, expression.offset, 'a choice between structs');
        }
        return { kind: 'either', parts, preferred: parts[expression.preferred] };
      }
    }
  }

  /** Structs are joined into one, or a struct written a line at a time would be searched line by line for each name. */
  function unify(expressions: readonly Expression[], scope: Scope): Constraint {
    const structs = expressions.filter((each) => each.kind === 'struct');
    const declarations = structs.flatMap((each) => each.declarations);
    const joined: Expression = { kind: 'struct', declarations, open: structs.some(({ open }) => open) };
    const others = expressions.filter(({ kind }) => kind !== 'struct');
    return allOf((structs.length > 0 ? [...others, joined] : others).map((each) => build(each, scope)));
  }

  function buildStruct({ declarations, open }: StructExpression, scope: Scope): Struct {
    // Definitions that nothing uses are resolved too, so that no part of the schema goes unread.
    for (const definition of scope.definitions.values()) define(definition, scope);
    const field = (same: readonly Declaration[]): Field => ({
      constraint: unify(
        same.map(({ value }) => value),
        scope,
      ),
      description: same.find(({ description }) => description)?.description,
      unit: same.find(({ unit }) => unit)?.unit,
    });
    const fields = [...byName(declarations, 'field')].map(([name, same]) => [name, field(same)] as const);
    const patterns = declarations.flatMap((declaration) =>
      declaration.label.kind === 'pattern'
        ? [{ ...field([declaration]), label: build(declaration.label.pattern, scope) }]
        : [],
    );
    return { kind: 'struct', fields: new Map(fields), patterns, open };
  }

  function resolve(name: string, offset: number, from: Scope): Constraint {
    const builtIn = BUILT_IN.get(name);
    if (builtIn) return builtIn;
    if (!name.includes('#'))
      throw outsideSubset(source, offset, `a reference to ${quoted(name)}, which is no type or #Definition,`);
    for (let scope: Scope | undefined = from; scope; scope = scope.parent) {
      const definition = scope.definitions.get(name);
      if (!definition) continue;
      if (resolved.get(definition) === 'resolving')
        throw outsideSubset(source, offset, `the recursive definition ${name}`);
      if (++openReferences > MAX_DEPTH) throw errorAt(source, offset, TOO_DEEP);
      const constraint = define(definition, scope);
      openReferences--;
      referenced.add(name);
      return constraint;
    }
    throw errorAt(source, offset, `${name} is not defined${didYouMean(name, top.definitions.keys())}`);
  }

  function define(definition: readonly Declaration[], scope: Scope): Constraint {
    const known = resolved.get(definition);
    if (known && known !== 'resolving') return known;
    resolved.set(definition, 'resolving');
    const constraint = close(
      guard(
        unify(
          definition.map(({ value }) => value),
          scope,
        ),
      ),
    );
    resolved.set(definition, constraint);
    return constraint;
  }

  function namedDefinition(key: string): Constraint {
    const name = key.startsWith('#') ? key : `#${key}`;
    const definition = top.definitions.get(name);
    const constraint = definition ? define(definition, top) : whole.fields.get(key)?.constraint;
    if (!constraint)
      throw new ConfigError(
        `topLevelKey: the schema does not define ${name}${didYouMean(name, top.definitions.keys())}`,
      );
    return constraint;
  }

  function onlyDefinition(): Constraint {
    const unused = [...top.definitions.keys()].filter((name) => !referenced.has(name));
    if (unused.length <= 1) return unused[0] ? namedDefinition(unused[0]) : whole;
    throw new ConfigError(
      `${unused.join(', ')}: the schema does not say which describes the file; add "configuration: ${unused[0]}"`,
    );
  }

  const file = parseCue(source);
  const top = scopeOf(file);
  const whole = buildStruct(file, top);
  guard(whole);

  // KubeBlocks checks a file against `configuration` when there is one, whatever topLevelKey says.
  const configuration = whole.fields.get('configuration')?.constraint;
  if (configuration) return { constraint: configuration, perSection: false };
  const section = whole.fields.size === 0 && whole.patterns.length === 1 ? whole.patterns[0]?.constraint : undefined;
  if (section && structsOf(section).length > 0) return { constraint: section, perSection: true };
  if (topLevelKey) return { constraint: namedDefinition(topLevelKey), perSection: false };
  return { constraint: whole.fields.size + whole.patterns.length > 0 ? whole : onlyDefinition(), perSection: false };
}

function byName(declarations: readonly Declaration[], kind: 'field' | 'definition'): Map<string, Declaration[]> {
  const chosen = declarations.filter(({ label }) => label.kind === kind);
  return Map.groupBy(chosen, ({ label }) => ('name' in label ? label.name : ''));
}

function scopeOf({ declarations }: StructExpression, parent?: Scope): Scope {
  return { definitions: byName(declarations, 'definition'), parent };
}
