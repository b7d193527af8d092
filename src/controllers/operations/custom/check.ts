// Checks a Custom request against its OpsDefinition, before anything runs. Pure.
import type { Component, OpsDefinition } from '../../../api/kinds.ts';
import type { CustomAction, CustomEntry } from '../../../api/ops-definition.ts';
import { choices, messageOf } from '../../../api/problems.ts';
import { loadSchema } from '../../../config/schema.ts';
import { renderTemplate } from '../../../config/templates/render.ts';
import type { Value } from '../../../config/templates/values.ts';
import { matches } from '../../definitions/catalogue.ts';
import type { Scene } from '../operation.ts';

type Parameter = NonNullable<CustomEntry['parameters']>[number];

/** What means the same to a shell with quotes and without. */
const INERT = /^[\w.,:@%+=/-]*$/;

export const infoFor = ({ spec }: OpsDefinition, component: Component) =>
  spec.componentInfos?.find(({ componentDefinitionName }) => matches(component.spec.compDef, componentDefinitionName));

/** The request's parameters, after the schema's defaults. With an action, only those that it takes. */
export function parametersOf({ spec }: OpsDefinition, entry: CustomEntry, action?: CustomAction): Parameter[] {
  const defaults = Object.entries(spec.parametersSchema?.openAPIV3Schema?.properties ?? {}).flatMap(
    ([name, property]) =>
      property.default === undefined || entry.parameters?.some((given) => given.name === name)
        ? []
        : [{ name, value: [property.default].flat().map(String).join(',') }],
  );
  return [...defaults, ...(entry.parameters ?? [])].filter(
    ({ name }) => !action?.parameters?.length || action.parameters.includes(name),
  );
}

export function entryProblems(
  scene: Scene,
  definition: OpsDefinition,
  entry: CustomEntry,
  components: readonly Component[],
): string[] {
  const { componentInfos = [] } = definition.spec;
  const misfit = components.find((component) => componentInfos.length > 0 && !infoFor(definition, component));
  if (misfit) return [`componentName: ${definition.metadata.name} does not work on ${misfit.spec.compDef}`];
  const problems = parameterProblems(definition, entry).map((problem) => `parameters: ${problem}`);
  // What holds now says nothing of the time when the request's turn comes.
  if (problems.length > 0 || scene.request.spec.force || scene.isForecast) return problems;
  const parameters = Object.fromEntries(parametersOf(definition, entry).map(({ name, value = '' }) => [name, value]));
  for (const component of components) {
    const unmet = unmetCondition(definition, { cluster: scene.cluster, component, parameters } as unknown as Value);
    if (unmet) return [`componentName: ${unmet}`];
  }
  return [];
}

function parameterProblems(definition: OpsDefinition, entry: CustomEntry): string[] {
  const jsonSchema = definition.spec.parametersSchema?.openAPIV3Schema;
  const { properties = {}, required = [] } = jsonSchema ?? {};
  const schema = loadSchema({ jsonSchema });
  const given = parametersOf(definition, entry);
  const commands = definition.spec.actions.flatMap(({ exec }) => exec?.command ?? []);
  // The kubelet fills in a container's $(name) just as an exec action's is.
  const containers = definition.spec.actions.flatMap(({ workload }) => workload?.podSpec.containers ?? []);
  const words = [...commands, ...containers.flatMap(({ command = [], args = [] }) => [...command, ...args])];
  const isInScript = (name: string) => words.some((word) => word !== `$(${name})` && word.includes(`$(${name})`));
  // Any other name would be a variable of the requester's choice, such as PATH, in a pod that holds credentials.
  const known = [
    ...new Set([...Object.keys(properties), ...definition.spec.actions.flatMap(({ parameters = [] }) => parameters)]),
  ];
  const problemOf = ({ name, value = '', valueFrom }: Parameter): string | undefined => {
    if (!known.includes(name)) return `${definition.metadata.name} has no parameter "${name}"; ${choices(known)}`;
    if (valueFrom && commands.length > 0) return `${name}: an exec action cannot read valueFrom; give a value`;
    if (valueFrom)
      return isInScript(name)
        ? `${name}: becomes part of a script, so it cannot use valueFrom; give a value`
        : undefined;
    if (!INERT.test(value) && isInScript(name))
      return `${name}: becomes part of a script, so it can hold only letters, digits and _.,:@%+=/-`;
    return schema.check(name, properties[name]?.type === 'array' ? JSON.stringify(value.split(',')) : value, true);
  };
  return [
    ...required
      .filter((name) => !given.some((parameter) => parameter.name === name))
      .map((name) => `${name} is required`),
    ...given.flatMap((parameter) => problemOf(parameter) ?? []),
  ];
}

function unmetCondition({ spec }: OpsDefinition, data: Value): string | undefined {
  try {
    return spec.preConditions?.find(
      ({ rule }, index) => rule && renderTemplate(`preConditions[${index}]`, rule.expression, data).trim() !== 'true',
    )?.rule?.message;
  } catch (error) {
    return messageOf(error);
  }
}
