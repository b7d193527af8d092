// The ConfigMaps that hold a component's files, and the volumes that show them to a pod.
//
// Where a change needs a restart, a ConfigMap holds each revision that is in use side by side, as `zoo.cfg.<revision>`,
// and a pod mounts its own. A member that crashes while a new revision is on trial thus comes back on the old one.
import { ConfigMap, type Volume } from '../../api/core.ts';
import type { Files, Group } from '../../engines/engine.ts';
import { digest } from '../digest.ts';
import { ownedObject } from './metadata.ts';
import { pickParameters, renderFile, revisionOf } from './parameters.ts';
import type { Resolved } from './resolve.ts';

export interface Configuration {
  readonly files: Files;
  /** Of the static parameters. */
  readonly revision: string;
  /** A digest of the files that change under a running pod. */
  readonly live: string;
}

export const configMapName = ({ name }: Pick<Resolved, 'name'>, config: string): string => `${name}-${config}`;

export function configurationOf({ engine, definition, parameterFiles }: Resolved, group: Group): Configuration {
  const generated = engine.generate(group);
  const configs = definition.spec.configs ?? [];
  const files = Object.fromEntries(
    configs.map(({ name }) => {
      const edited = parameterFiles
        .filter(({ rules }) => rules.templateName === name)
        .map((file) => [file.rules.fileName, renderFile(parameterFiles, file, group.parameters)] as const);
      return [name, { ...engine.defaults[name], ...Object.fromEntries(edited), ...generated[name] }];
    }),
  );
  const unrevisioned = configs.filter(({ restartOnFileChange }) => !restartOnFileChange).map(({ name }) => files[name]);
  const live = digest([unrevisioned, pickParameters(parameterFiles, group.parameters, 'dynamic')]);
  return { files, live, revision: revisionOf(parameterFiles, group.parameters) };
}

function revisionedFiles({ parameterFiles }: Resolved, config: string): string[] {
  return parameterFiles.filter(({ rules }) => rules.templateName === config).map(({ rules }) => rules.fileName);
}

export function configMapsOf(
  resolved: Resolved,
  { files, revision }: Configuration,
  inUse: readonly string[],
  existing: readonly ConfigMap[],
): ConfigMap[] {
  return (resolved.definition.spec.configs ?? []).map(({ name, restartOnFileChange }) => {
    const head = ownedObject(ConfigMap, resolved, configMapName(resolved, name));
    const stored = existing.find(({ metadata }) => metadata.name === head.metadata.name)?.data;
    const data = { ...files[name] };
    for (const file of restartOnFileChange ? revisionedFiles(resolved, name) : []) {
      const text = data[file] ?? '';
      for (const older of inUse) data[`${file}.${older}`] = stored?.[`${file}.${older}`] ?? text;
      data[`${file}.${revision}`] = text;
    }
    return { ...head, data };
  });
}

export function fileVolumesOf(resolved: Resolved, { files, revision }: Configuration): Volume[] {
  return (resolved.definition.spec.configs ?? []).map(
    ({ name, volumeName, restartOnFileChange, defaultMode = 0o444 }) => {
      const revisioned = revisionedFiles(resolved, name);
      const items = Object.keys(files[name] ?? {}).map((path) => ({
        path,
        key: revisioned.includes(path) ? `${path}.${revision}` : path,
      }));
      return {
        name: volumeName,
        configMap: { name: configMapName(resolved, name), defaultMode, items: restartOnFileChange ? items : undefined },
      };
    },
  );
}
