// The one layering of parameters: the engine's defaults, then the Cluster's `configs`, then the ComponentParameter.
import type { Component, ComponentParameter, ParametersDefinition } from '../../api/kinds.ts';
import { messageOf } from '../../api/problems.ts';
import { checkChanges, needsRestart } from '../../config/change.ts';
import { editConfig, type FileFormat, readConfig } from '../../config/edit.ts';
import type { Schema } from '../../config/schema.ts';
import { isBuiltInName } from '../../engines/built-in.ts';
import type { Engine, Parameters } from '../../engines/engine.ts';
import type { Offer } from '../definitions/catalogue.ts';
import { schemaOf } from '../definitions/check.ts';
import { digest } from '../digest.ts';

/** A config file that parameters can change. */
export interface ParameterFile {
  readonly rules: ParametersDefinition['spec'];
  readonly format: FileFormat;
  readonly schema?: Schema;
  /** Its text with nothing set. An addon's is empty until its template has been rendered. */
  readonly defaults: string;
  readonly defaultValues: ReadonlyMap<string, string>;
  /** Set if nothing can tell a running server of a change, so that every parameter is static. */
  readonly isReadOnce?: boolean;
  /** The values that the Cluster has given to the engine's `setOnce` parameters, and that nothing may override. */
  readonly setOnce?: Parameters;
}

const parsed = new WeakMap<ParametersDefinition, Map<string, ReadonlyMap<string, string>>>();

function valuesOf(definition: ParametersDefinition, defaults: string, format: FileFormat): ReadonlyMap<string, string> {
  const known = parsed.get(definition) ?? new Map<string, ReadonlyMap<string, string>>();
  const values = known.get(defaults) ?? readConfig(defaults, format);
  parsed.set(definition, known.set(defaults, values));
  return values;
}

export function parameterFilesOf(
  { parameters, definition: { spec: owner } }: Offer,
  engine: Engine,
  { serviceVersion, configs }: Pick<Component['spec'], 'serviceVersion' | 'configs'>,
): ParameterFile[] {
  const given = Object.entries(layerParameters({ configs })).filter(([key]) => engine.setOnce?.includes(key));
  const files = new Map<string, ParameterFile>();
  // An installed definition comes before a built-in one, and so replaces it.
  for (const definition of parameters) {
    const rules = definition.spec;
    const template = owner.configs?.find(
      ({ name, template, externalManaged }) => name === rules.templateName && template && externalManaged,
    );
    const reloads = template?.reconfigure ?? owner.lifecycleActions?.reconfigure ?? rules.reloadAction?.autoTrigger;
    const defaults = template ? '' : engine.defaults[rules.templateName]?.[rules.fileName];
    const path = `${rules.templateName}/${rules.fileName}`;
    if (defaults === undefined || files.has(path) || (rules.serviceVersion && rules.serviceVersion !== serviceVersion))
      continue;
    const format = { format: rules.fileFormatConfig.format, section: rules.fileFormatConfig.iniConfig?.sectionName };
    files.set(path, {
      rules,
      format,
      defaults,
      defaultValues: template ? new Map() : valuesOf(definition, defaults, format),
      isReadOnce: template && (template.restartOnFileChange || !reloads),
      setOnce: Object.fromEntries(given),
      schema: schemaOf(definition),
    });
  }
  return [...files.values()];
}

/** For an addon, the Cluster's `configs` hold values for its templates and no parameters. */
export function layerParameters(
  { configs = [], compDef }: Partial<Pick<Component['spec'], 'configs' | 'compDef'>>,
  overrides?: ComponentParameter['spec'],
): Parameters {
  const typed =
    compDef && !isBuiltInName(compDef) ? [] : configs.flatMap(({ variables = {} }) => Object.entries(variables));
  const overriding = [overrides?.initial, overrides?.desired].flatMap(({ assignments = {}, updates = [] } = {}) => [
    ...Object.entries(assignments),
    ...updates.map(({ type, key, value = '' }) => [key, type === 'Set' ? value : null] as const),
  ]);
  return Object.fromEntries([...typed, ...overriding]);
}

/** Parameters name no file: each goes to the one that knows it, and an unknown one to the first. */
export function fileOf(files: readonly ParameterFile[], key: string): ParameterFile | undefined {
  const knows = ({ schema, rules }: ParameterFile) =>
    schema?.parameters.has(key) ||
    [rules.staticParameters, rules.dynamicParameters, rules.immutableParameters].some((list) => list?.includes(key));
  return files.find(knows) ?? files.find((file) => file.defaultValues.has(key)) ?? files[0];
}

export function shareOf(files: readonly ParameterFile[], file: ParameterFile, parameters: Parameters): Parameters {
  return Object.fromEntries(Object.entries(parameters).filter(([key]) => fileOf(files, key) === file));
}

export function renderFile(files: readonly ParameterFile[], file: ParameterFile, parameters: Parameters): string {
  const changes = shareOf(files, file, parameters);
  return Object.keys(changes).length > 0 ? editConfig(file.defaults, file.format, changes) : file.defaults;
}

export function checkParameters(files: readonly ParameterFile[], parameters: Parameters): string[] {
  if (Object.keys(parameters).length === 0) return [];
  if (files.length === 0) return ['this component has no parameters'];
  return files.flatMap((file) => {
    const { schema, rules, format, defaultValues, setOnce = {} } = file;
    // The value that the Cluster gave is checked like any other. Another, or its removal, is a change to it.
    const isGiven = (key: string) => Object.hasOwn(setOnce, key) && setOnce[key] === parameters[key];
    const overridden = Object.entries(setOnce).flatMap(([key, value]) =>
      value && !isGiven(key) ? [[key, value] as const] : [],
    );
    try {
      if (file.defaults) renderFile(files, file, parameters);
      return checkChanges(shareOf(files, file, parameters), {
        schema,
        current: overridden.length > 0 ? new Map([...defaultValues, ...overridden]) : defaultValues,
        immutable: rules.immutableParameters?.filter((key) => !isGiven(key)),
        ...format,
      });
    } catch (error) {
      return [`${rules.fileName}: ${messageOf(error)}`];
    }
  });
}

export function isStatic(files: readonly ParameterFile[], key: string): boolean {
  const { rules, isReadOnce = false } = fileOf(files, key) ?? {};
  return isReadOnce || needsRestart([key], { static: rules?.staticParameters, dynamic: rules?.dynamicParameters });
}

export function pickParameters(
  files: readonly ParameterFile[],
  parameters: Parameters,
  which: 'static' | 'dynamic',
): Parameters {
  return Object.fromEntries(
    Object.entries(parameters).filter(([key]) => isStatic(files, key) === (which === 'static')),
  );
}

/** Depends only on what the user set, so that an operator with other defaults restarts nothing. */
export function revisionOf(files: readonly ParameterFile[], parameters: Parameters): string {
  return digest(pickParameters(files, parameters, 'static'));
}
