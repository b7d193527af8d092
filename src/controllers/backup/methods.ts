// How a backup that Keelson does not offer is refused.
import type { Component } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { choices } from '../../api/problems.ts';
import { BACKED_UP, ENGINES } from '../../engines/engines.ts';

export const noBackups = (name: string, engine = 'unknown'): string =>
  `backups of ${name} (${engine}) are not supported; they exist for ${BACKED_UP}, and Keelson runs no ActionSet`;

/**
 * Names the first component whose data no backup can hold: an addon's with volumes, or one that keeps its data elsewhere.
 * A backup of the rest of its Cluster, such as of the ZooKeeper beside it, must not pass for one of the whole.
 */
export function whyNotWhole(components: readonly Component[]): string | undefined {
  for (const { metadata, spec } of components) {
    const engine = ENGINES.find(({ definitions }) => definitions.some((one) => one.metadata.name === spec.compDef));
    if (engine ? engine.holdsNoData : spec.volumeClaimTemplates?.length)
      return noBackups(metadata.labels?.[LABEL.component] ?? metadata.name, engine?.name ?? spec.compDef);
  }
  return undefined;
}

/** Why the methods of KubeBlocks' addons are not all there. */
const UNSUPPORTED: readonly [RegExp, string][] = [
  [/snapshot/, 'Keelson takes no volume snapshots'],
  [/^aof$|pitr|oplog/, 'Keelson has no point-in-time recovery'],
];

export function notOffered(method: string, methods: readonly string[]): string {
  const reason = UNSUPPORTED.find(([pattern]) => pattern.test(method))?.[1];
  return `"${method}" is not supported${reason ? `, as ${reason}` : ''}; ${choices(methods)}`;
}
