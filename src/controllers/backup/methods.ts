// How a backup that Keelson does not offer is refused.
import { choices } from '../../api/problems.ts';
import { BACKED_UP } from '../../engines/engines.ts';

export const noBackups = (name: string, engine = 'unknown'): string =>
  `backups of ${name} (${engine}) are not supported; they exist for ${BACKED_UP}, and Keelson runs no ActionSet`;

/** Why the methods of KubeBlocks' addons are not all there. */
const UNSUPPORTED: readonly [RegExp, string][] = [
  [/snapshot/, 'Keelson takes no volume snapshots'],
  [/^aof$|pitr|oplog/, 'Keelson has no point-in-time recovery'],
];

export function notOffered(method: string, methods: readonly string[]): string {
  const reason = UNSUPPORTED.find(([pattern]) => pattern.test(method))?.[1];
  return `"${method}" is not supported${reason ? `, as ${reason}` : ''}; ${choices(methods)}`;
}
