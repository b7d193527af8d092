// What becomes of parameters when a chart's upgrade takes away the file's management, or its ParametersDefinition.
import * as z from 'zod';
import { ConfigMap } from '../../../api/core.ts';
import { ComponentParameter } from '../../../api/kinds.ts';
import { ANNOTATION } from '../../../api/labels.ts';
import { listOf } from '../../../api/problems.ts';
import type { ParameterValues } from '../../../api/parameters.ts';
import { annotationOf } from '../../annotation.ts';
import type { Context } from '../../controller.ts';
import { same } from '../../digest.ts';
import { configMapName, fileSetsOf } from '../files.ts';
import { writeRecord } from '../record.ts';
import type { Resolved } from '../resolve.ts';
import { ownedFor, storedFor } from '../stored.ts';
import type { Shortfall } from './inputs.ts';

/** The parameters that a ConfigMap's files were last written with. */
const keysIn = (configMap: ConfigMap | undefined): string[] =>
  (configMap && annotationOf(configMap, ANNOTATION.parameters, z.array(z.string()))) ?? [];

const managedConfigsOf = ({ definition }: Resolved) =>
  definition.spec.configs?.filter(({ externalManaged }) => externalManaged) ?? [];

/** A ParametersDefinition that is missing or broken, if only in mid-upgrade, must not undo what the user has set. */
export function orphanedParameters(resolved: Resolved, configMaps: readonly ConfigMap[]): Shortfall | undefined {
  const orphaned = managedConfigsOf(resolved).find(
    ({ name }) =>
      !resolved.parameterFiles.some(({ rules }) => rules.templateName === name) &&
      keysIn(configMaps.find(({ metadata }) => metadata.name === configMapName(resolved, name))).length > 0,
  );
  return (
    orphaned && {
      isWait: false,
      message: `${orphaned.name} has parameters set, but no ParametersDefinition is available for it; restore it`,
    }
  );
}

/**
 * Parameters name no file. Left in the ComponentParameter, those of a file that is no longer `externalManaged` would
 * find their way into another. Call it before the ConfigMaps are written again, as only they say which those are.
 */
export async function dropUnmanagedParameters({ store, record: tell }: Context, resolved: Resolved): Promise<void> {
  if (resolved.halt) return;
  const managed = managedConfigsOf(resolved);
  const unmanaged = fileSetsOf(resolved).flatMap(({ name, externalManaged }) =>
    externalManaged ? [] : configMapName(resolved, name),
  );
  // A config that is gone may only have been renamed, unless no managed one is left.
  const stale = ownedFor(store, ConfigMap, resolved.component)
    .filter(({ metadata }) => managed.length === 0 || unmanaged.includes(metadata.name))
    .flatMap(keysIn);
  if (stale.length === 0) return;

  const pruned = <T>(values: Record<string, T> | undefined) =>
    values && Object.fromEntries(Object.entries(values).filter(([key]) => !stale.includes(key)));
  const { record, overrides } = storedFor(store, resolved.component);
  if (record)
    await writeRecord(store, resolved, {
      ...record,
      goodParameters: pruned(record.goodParameters),
      founding: pruned(record.founding),
    });
  if (!overrides) return;

  const patchOf = (values: ParameterValues | undefined) =>
    values && {
      assignments: values.assignments && Object.fromEntries(stale.map((key) => [key, null])),
      updates: values.updates?.filter(({ key }) => !stale.includes(key)),
    };
  const { initial, desired } = overrides.spec;
  const { spec } = await store.patch(ComponentParameter, overrides, {
    metadata: { resourceVersion: overrides.metadata.resourceVersion },
    spec: { initial: patchOf(initial), desired: patchOf(desired) },
  });
  if (!same(spec, overrides.spec))
    tell(
      resolved.component,
      'Warning',
      'ParametersDropped',
      `Dropped ${listOf(stale, 'and')}, whose file is no longer externalManaged`,
    );
}
