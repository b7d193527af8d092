// Works out a definition's `vars` for one component: first each source, then the expressions, and last each $(NAME).
import { ConfigMap, type EnvVar } from '../../../api/core.ts';
import { Cluster, type Component } from '../../../api/kinds.ts';
import type { Referent, Source, Variable } from '../../../api/variables.ts';
import { ConfigError } from '../../../config/error.ts';
import { Budget } from '../../../config/templates/budget.ts';
import { renderTemplate } from '../../../config/templates/render.ts';
import { unitNameOf } from '../../cluster/units.ts';
import { digest } from '../../digest.ts';
import type { Resolved } from '../resolve.ts';
import { referentsOf, refersToItself, shortNameOf } from './referents.ts';
import type { References } from './references.ts';
import { ofReference, type Reader, readerOf, type Value } from './sources.ts';
import {
  Awaited,
  concerning,
  InputError,
  MOST_CHARACTERS,
  required,
  type Surroundings,
  textAt,
} from './surroundings.ts';

export interface Variables {
  /** What templates, actions and the `-env` ConfigMap get. A $(NAME) that stands for a credential is left as written. */
  readonly values: Readonly<Record<string, string>>;
  /** What only the kubelet may fill in: credentials, and then the values that are built from them. */
  readonly env: readonly EnvVar[];
}

type Entry = readonly [name: string, value: Value];

/** The second branch takes a tail that never closes in one piece, or each `$(` in it would scan the rest again. */
const REFERENCE = /(\$?)\$\(([^)]+)\)|\$\([^)]*$/g;

export function variablesOf(around: Surroundings, resolved: Resolved, references: References): Variables {
  const declared = resolved.definition.spec.vars ?? [];
  const all = new Map(
    declared.flatMap((variable) =>
      concerning(`the variable ${variable.name}`, () => entriesOf(around, resolved, references, variable)),
    ),
  );
  evaluate(declared, all);
  // What comes from a source is someone's text, in which $(NAME) means nothing.
  const written = declared.filter(({ valueFrom, expression }) => !valueFrom || expression).map(({ name }) => name);
  return expand(all, new Set(written));
}

function entriesOf(
  around: Surroundings,
  resolved: Resolved,
  references: References,
  variable: Variable,
): readonly Entry[] {
  const { name, value = '', valueFrom: source } = variable;
  const single = (found: Value | undefined): Entry[] => (found === undefined ? [] : [[name, found]]);
  if (!source) return single(value);
  const { namespace } = resolved;
  if (source.secretKeyRef) return single({ secretKeyRef: source.secretKeyRef });
  if (source.configMapKeyRef)
    return single(textAt(around, ConfigMap, { ...source.configMapKeyRef, namespace }, namespace));
  if (source.clusterVarRef) return single(ofCluster(around, resolved, source.clusterVarRef));
  if (source.serviceRefVarRef) {
    const referent = source.serviceRefVarRef;
    const read = () => ofReference(resolved.name, references, referent);
    return gather(name, { referent, what: `service reference "${referent.name}"`, read }, [resolved.component]);
  }

  const reader = readerOf(around, source);
  if (!reader) return [];
  // Each shard would otherwise read every other.
  const entries = refersToItself(resolved, reader.referent)
    ? gather(name, reader, [resolved.component])
    : around.shared(
        `${namespace}/${resolved.cluster}/${unitNameOf(resolved.component)}/${digest([name, source])}`,
        () => gather(name, reader, referentsOf(around, resolved, reader.referent)),
      );
  return entries.length === 0 && source.hostNetworkVarRef && value ? single(value) : entries;
}

function ofCluster(
  around: Surroundings,
  resolved: Resolved,
  asked: NonNullable<Source['clusterVarRef']>,
): string | undefined {
  const { namespace, cluster: name } = resolved;
  if (asked.namespace) return namespace;
  if (asked.clusterName) return name;
  return asked.clusterUID && (required(around, Cluster, { namespace, name }).metadata.uid ?? '');
}

function gather(name: string, { referent, what, read }: Reader, components: readonly Component[]): Entry[] {
  if (components.length === 0 && !referent.optional)
    throw new Awaited(`a component of the definition "${referent.compDef}"`);
  const values = components.map((component) => {
    const reading = read(component);
    if (!reading && !referent.optional) throw new InputError(`${component.metadata.name} has no ${what}`);
    if (reading && reading.value === undefined && !reading.isOptional)
      throw new Awaited(`the ${what} of ${component.metadata.name} to have the address, port or account asked for`);
    return [shortNameOf(component), reading?.value] as const;
  });
  const [first] = values.flatMap(([, value]) => value ?? []);
  if (first === undefined) return [];
  return values.length === 1 ? [[name, first]] : spread(name, referent, values);
}

function spread(
  name: string,
  { multipleClusterObjectOption: several }: Referent,
  values: readonly (readonly [component: string, value: Value | undefined])[],
): Entry[] {
  if (several?.strategy === 'individual') {
    const each = values.map(([component, value = '']): Entry => [
      `${name}_${component.toUpperCase().replaceAll('-', '_')}`,
      value,
    ]);
    return [[name, ''], ...each];
  }
  const { newVarSuffix, flattenFormat: { delimiter = ',', keyValueDelimiter = ':' } = {} } =
    several?.combinedOption ?? {};
  const pairs = values.map(([component, value = '']) => {
    if (typeof value !== 'string') throw new InputError('credentials cannot be combined; use the strategy individual');
    return component + keyValueDelimiter + value;
  });
  const combined = pairs.join(delimiter);
  return newVarSuffix
    ? [
        [name, ''],
        [`${name}_${newVarSuffix}`, combined],
      ]
    : [[name, combined]];
}

/** In the order of their declaration, each seeing the results of those before it. */
function evaluate(declared: readonly Variable[], all: Map<string, Value>): void {
  const fieldOf = (name: string) => name.replaceAll('-', '_');
  const data = Object.fromEntries(
    [...all].flatMap(([name, value]) => (typeof value === 'string' ? [[fieldOf(name), value]] : [])),
  );
  const budget = new Budget();
  for (const { name, expression } of declared) {
    if (!expression || typeof all.get(name) === 'object') continue;
    try {
      const value = renderTemplate(`the expression of the variable ${name}`, expression, data, {}, budget);
      data[fieldOf(name)] = value;
      all.set(name, value);
    } catch (error) {
      throw error instanceof ConfigError ? new InputError(error.message) : error;
    }
  }
}

function expand(all: ReadonlyMap<string, Value>, written: ReadonlySet<string>): Variables {
  const values = new Map<string, string>();
  const credentials: EnvVar[] = [];
  /** By name, each after those that it is built from. */
  const derived = new Map<string, EnvVar>();
  const open = new Set<string>();
  let characters = 0;
  const counted = (text: string) => {
    characters += text.length;
    if (characters > MOST_CHARACTERS)
      throw new InputError(`the variables hold more than ${MOST_CHARACTERS} characters`);
    return text;
  };

  function valueOf(name: string): string | undefined {
    const raw = all.get(name);
    if (typeof raw !== 'string' || open.has(name) || values.has(name)) return values.get(name);
    open.add(name);
    let isSecret = false;
    const fill = (whole: string, escape?: string, other?: string) => {
      if (other === undefined) return whole;
      if (escape) return whole.slice(1);
      const value = valueOf(other);
      isSecret ||= typeof all.get(other) === 'object' || derived.has(other);
      return value === undefined ? whole : counted(value);
    };
    values.set(name, written.has(name) ? counted(raw).replaceAll(REFERENCE, fill) : counted(raw));
    if (isSecret) derived.set(name, { name, value: raw });
    open.delete(name);
    return values.get(name);
  }

  for (const [name, value] of all) {
    if (typeof value === 'string') valueOf(name);
    else credentials.push({ name, valueFrom: value });
  }
  return { values: Object.fromEntries(values), env: [...credentials, ...derived.values()] };
}
