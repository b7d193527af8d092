// Whether a definition can be used, and if not, why.
import { hash } from 'node:crypto';
import * as z from 'zod';
import {
  clusterDefinitionSchema,
  componentDefinitionSchema,
  componentVersionSchema,
  shardingDefinitionSchema,
} from '../../api/definitions.ts';
import type {
  ClusterDefinition,
  ComponentDefinition,
  ComponentVersion,
  ParametersDefinition,
} from '../../api/kinds.ts';
import { parametersDefinitionSchema } from '../../api/parameters.ts';
import { check, type Checked, choices, thrownBy } from '../../api/problems.ts';
import { loadSchema, type Schema } from '../../config/schema.ts';
import type { Definition } from '../../engines/engine.ts';
import { passwordProblem } from '../component/password.ts';
import { acceptedSpecOf, editProblems } from './immutable.ts';

/** Cached objects never change, so what is worked out from one holds for as long as it lives. */
function remembered<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => known.getOrInsertComputed(key, compute);
}

/**
 * Loading has a limit of time, so a second try could end differently, and a new message in the status would ask for a
 * third. So the outcome is kept by the schema's text, for the latest few.
 */
const outcomes = new Map<string, { readonly schema?: Schema; readonly error?: unknown }>();
const MOST_OUTCOMES = 256;

export const schemaOf = remembered(({ spec }: ParametersDefinition): Schema | undefined => {
  const { cue, topLevelKey, schemaInJSON } = spec.parametersSchema ?? {};
  if (!cue && !schemaInJSON) return undefined;
  const source = { cue, topLevelKey, jsonSchema: schemaInJSON };
  const outcome = outcomes.getOrInsertComputed(hash('sha256', JSON.stringify(source)), () => {
    try {
      return { schema: loadSchema(source) };
    } catch (error) {
      return { error };
    }
  });
  if (outcomes.size > MOST_OUTCOMES) outcomes.delete(outcomes.keys().next().value ?? '');
  if (!outcome.schema) throw outcome.error;
  return outcome.schema;
});

export const problemsOf = remembered((definition: Definition): readonly string[] => {
  const edits = editProblems(definition);
  return edits.length > 0 ? edits : specProblems(definition);
});

/** What running clusters go on with while a definition is unavailable: the same, with the last spec that was accepted. */
export const lastAcceptedOf = remembered((definition: Definition): Definition | undefined => {
  const spec = problemsOf(definition).length > 0 ? acceptedSpecOf(definition) : undefined;
  return spec && ({ ...definition, spec } as Definition);
});

function specProblems(definition: Definition): readonly string[] {
  const then = <T>(parsed: Checked<T>, more: (value: T) => string[]) =>
    parsed.ok ? more(parsed.value) : parsed.problems;
  switch (definition.kind) {
    case 'ClusterDefinition':
      return then(check(clusterDefinitionSchema, definition), topologyProblems);
    case 'ComponentDefinition':
      return then(check(componentDefinitionSchema, definition), runtimeProblems);
    case 'ShardingDefinition':
      return then(check(shardingDefinitionSchema, definition), () => []);
    case 'ComponentVersion':
      return then(check(componentVersionSchema, definition), releaseProblems);
    default:
      return then(check(parametersDefinitionSchema, definition), (parameters) =>
        thrownBy('spec.parametersSchema', () => schemaOf(parameters)),
      );
  }
}

export const stagesOf = (order: readonly string[] = []): string[][] =>
  order.map((stage) => stage.split(',').map((name) => name.trim()));

function topologyProblems({ spec: { topologies = [] } }: ClusterDefinition): string[] {
  const problems = topologies.flatMap(({ components = [], shardings = [], orders = {} }, index) => {
    const names = [...components, ...shardings].map(({ name }) => name);
    return Object.entries(orders).flatMap(([phase, order]) =>
      stagesOf(order)
        .flat()
        .filter((name) => !names.includes(name))
        .map(
          (name) =>
            `spec.topologies[${index}].orders.${phase}: "${name}" is not a component of the topology; ${choices(names)}`,
        ),
    );
  });
  if (topologies.filter((topology) => topology.default).length > 1)
    problems.push('spec.topologies: only one can be the default');
  return problems;
}

const named = z.array(z.looseObject({ name: z.string() })).optional();
const container = z.looseObject({
  name: z.string(),
  env: named,
  volumeMounts: named,
  ports: z.array(z.looseObject({ containerPort: z.int() })).optional(),
});
/** The parts of a pod spec that Keelson reads itself. The API server checks the rest. */
const runtime = z.object({
  spec: z.object({
    runtime: z.object({
      containers: z.array(container).min(1),
      initContainers: z.array(container).optional(),
      volumes: named,
    }),
  }),
});

function runtimeProblems({ spec }: ComponentDefinition): string[] {
  const shape = check(runtime, { spec });
  const problems = shape.ok ? [] : [...shape.problems];
  spec.services?.forEach(({ roleSelector }, index) => {
    if (roleSelector && !spec.roles?.some(({ name }) => name === roleSelector))
      problems.push(`spec.services[${index}].roleSelector: the definition has no role "${roleSelector}"`);
  });
  spec.systemAccounts?.forEach(({ passwordConfig, passwordGenerationPolicy }, index) => {
    const problem = passwordProblem(passwordConfig ?? passwordGenerationPolicy);
    if (problem) problems.push(`spec.systemAccounts[${index}]: ${problem}`);
  });
  return problems;
}

/** `7.2` would be taken for a range, which it is not. A tag such as `20241115-latest` is let through, and sorts lowest. */
function releaseProblems({ spec: { releases, compatibilityRules } }: ComponentVersion): string[] {
  const names = new Set(releases.map(({ name }) => name));
  return [
    ...releases.flatMap(({ serviceVersion }, index) =>
      /^(\d+(\.\d+)?)?$/.test(serviceVersion)
        ? [`spec.releases[${index}].serviceVersion: "${serviceVersion}" is not a full version such as 7.2.0`]
        : [],
    ),
    ...compatibilityRules.flatMap((rule, index) =>
      rule.releases
        .filter((name) => !names.has(name))
        .map((name) => `spec.compatibilityRules[${index}].releases: there is no release "${name}"`),
    ),
  ];
}
