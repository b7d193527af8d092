// The ConfigMaps that hold a component's files, and the volumes that show them to a pod.
//
// Where a change needs a restart, a ConfigMap holds each revision that is in use side by side, as `zoo.cfg.<revision>`,
// and a pod mounts its own. A member that crashes while a new revision is on trial thus comes back on the old one.
import { ConfigMap, type Volume } from '../../api/core.ts';
import type { FileSet } from '../../api/definitions.ts';
import { ANNOTATION } from '../../api/labels.ts';
import type { Files, Group, Parameters } from '../../engines/engine.ts';
import { digest } from '../digest.ts';
import { ownedObject } from './metadata.ts';
import { fileOf, pickParameters, renderFile, revisionOf, shareOf } from './parameters.ts';
import type { Resolved } from './resolve.ts';

export interface Configuration {
  readonly files: Files;
  /** Of the static parameters. */
  readonly revision: string;
  /** A digest of the files that change under a running pod. */
  readonly live: string;
  /** The names of the parameters that are set in an addon's files, by config. */
  readonly keys?: Readonly<Record<string, readonly string[]>>;
}

export const configMapName = ({ name }: Pick<Resolved, 'name'>, config: string): string => `${name}-${config}`;

export function fileSetsOf({ definition: { spec } }: Pick<Resolved, 'definition'>): FileSet[] {
  return [...(spec.configs ?? []), ...(spec.scripts ?? [])];
}

export function configurationOf(resolved: Resolved, group: Group): Configuration {
  const { engine, parameterFiles, inputs, halt } = resolved;
  if (halt) return halt.kept?.configuration ?? { files: {}, revision: '', live: '' };
  const generated = engine.generate(group);
  const configs = fileSetsOf(resolved);
  const files = Object.fromEntries(
    configs.map(({ name }) => {
      const edited = parameterFiles
        .filter(({ rules }) => rules.templateName === name)
        .map((file) => [file.rules.fileName, renderFile(parameterFiles, file, group.parameters)] as const);
      return [
        name,
        { ...engine.defaults[name], ...inputs?.files[name], ...Object.fromEntries(edited), ...generated[name] },
      ];
    }),
  );
  const unrevisioned = configs.filter(({ restartOnFileChange }) => !restartOnFileChange).map(({ name }) => files[name]);
  const live = digest([unrevisioned, pickParameters(parameterFiles, group.parameters, 'dynamic')]);
  const keys: Record<string, string[]> = {};
  for (const file of parameterFiles.filter(({ rules }) => inputs?.files[rules.templateName]))
    (keys[file.rules.templateName] ??= []).push(...Object.keys(shareOf(parameterFiles, file, group.parameters)));
  return { files, live, keys, revision: revisionOf(parameterFiles, group.parameters) };
}

/** What a driver needs to bring a running server up to its files. */
export function filesFor(
  { parameterFiles }: Resolved,
  { files }: Configuration,
  { parameters }: Group,
): Pick<Group, 'files' | 'liveParameters' | 'parameterDefaults'> {
  const liveParameters: Record<string, Parameters> = {};
  for (const file of parameterFiles) {
    const { templateName, reloadStaticParamsBeforeRestart: alsoStatic } = file.rules;
    const share = shareOf(parameterFiles, file, parameters);
    liveParameters[templateName] = {
      ...liveParameters[templateName],
      ...(alsoStatic ? share : pickParameters(parameterFiles, share, 'dynamic')),
    };
  }
  const parameterDefaults = (config: string, key: string) =>
    fileOf(
      parameterFiles.filter(({ rules }) => rules.templateName === config),
      key,
    )?.defaultValues.get(key);
  return { files, liveParameters, parameterDefaults };
}

const REVISION_SUFFIX = /\.[0-9a-f]{12}$/;

/** The files that these ConfigMaps hold, without the copies for each revision. */
export function storedFilesOf(resolved: Resolved, existing: readonly ConfigMap[]): Files {
  return Object.fromEntries(
    fileSetsOf(resolved).map(({ name }) => {
      const { data = {} } = existing.find(({ metadata }) => metadata.name === configMapName(resolved, name)) ?? {};
      return [name, Object.fromEntries(Object.entries(data).filter(([key]) => !REVISION_SUFFIX.test(key)))];
    }),
  );
}

function revisionedFiles({ parameterFiles }: Resolved, config: string): string[] {
  return parameterFiles.filter(({ rules }) => rules.templateName === config).map(({ rules }) => rules.fileName);
}

export function configMapsOf(
  resolved: Resolved,
  { files, revision, keys }: Configuration,
  inUse: readonly string[],
  existing: readonly ConfigMap[],
): ConfigMap[] {
  return fileSetsOf(resolved).map(({ name, restartOnFileChange }) => {
    const annotations = keys?.[name]?.length
      ? { [ANNOTATION.parameters]: JSON.stringify(keys[name].toSorted()) }
      : undefined;
    const head = ownedObject(ConfigMap, resolved, configMapName(resolved, name), { annotations });
    const stored = existing.find(({ metadata }) => metadata.name === head.metadata.name)?.data;
    const data = { ...files[name] };
    // A file that has stopped taking parameters is still mounted by its revision, until the pods have been replaced.
    for (const [file, text] of Object.entries(data))
      for (const older of inUse) if (stored?.[`${file}.${older}`] !== undefined) data[`${file}.${older}`] = text;
    for (const file of restartOnFileChange ? revisionedFiles(resolved, name) : []) {
      const text = data[file] ?? '';
      for (const older of inUse) data[`${file}.${older}`] = stored?.[`${file}.${older}`] ?? text;
      data[`${file}.${revision}`] = text;
    }
    return { ...head, data };
  });
}

export function fileVolumesOf(resolved: Resolved, { files, revision }: Configuration): Volume[] {
  return fileSetsOf(resolved).map(({ name, volumeName, restartOnFileChange, defaultMode: ownMode = 0o444 }) => {
    const defaultMode = resolved.spec.configs?.find((given) => given.name === name)?.configMap?.defaultMode ?? ownMode;
    const revisioned = revisionedFiles(resolved, name);
    const items = Object.keys(files[name] ?? {}).map((path) => ({
      path,
      key: revisioned.includes(path) ? `${path}.${revision}` : path,
    }));
    return {
      name: volumeName,
      configMap: { name: configMapName(resolved, name), defaultMode, items: restartOnFileChange ? items : undefined },
    };
  });
}
