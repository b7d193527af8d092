// What backups and restores ask of the Cluster controller: checks, pods held back, and a status. Pure.
import { BACKUP_ANNOTATION, RESTORE_PARAMETER } from '../../api/backup-labels.ts';
import type { ClusterStatus } from '../../api/cluster.ts';
import type { Cluster, Component, Restore } from '../../api/kinds.ts';
import { choices } from '../../api/problems.ts';
import type { Engine } from '../../engines/engine.ts';
import { conditionsOf, findCondition, timestamp } from '../conditions.ts';
import { cronProblem } from './cron.ts';
import { noBackups, notOffered, whyNotWhole } from './methods.ts';

/** `filling`: Jobs may be writing to the claims. `filled`: none will again. `done`: the data is served. */
export type Stage = 'filling' | 'filled' | 'done';

export const stageMark = ({ metadata }: Cluster, stage: Stage): string => `${metadata.uid} ${stage}`;

export function stageOf(cluster: Cluster): Stage | undefined {
  const mark = cluster.metadata.annotations?.[BACKUP_ANNOTATION.restoreStage];
  return (['filling', 'filled', 'done'] as const).find((stage) => mark === stageMark(cluster, stage));
}

/** For each of the Cluster's Components. Removing spec.restore lets pods start only once no Job can write any more. */
export function restoreAnnotationsOf(cluster: Cluster): Record<string, string> | undefined {
  const stage = stageOf(cluster) ?? (cluster.spec.restore && 'filling');
  return stage === 'filling' ? { [BACKUP_ANNOTATION.awaitsData]: 'true' } : undefined;
}

/** A Cluster is not Running, Ready or Available before its data is there. */
export function withRestore(status: ClusterStatus, cluster: Cluster, restore: Restore | undefined): ClusterStatus {
  if (!cluster.spec.restore || status.phase === 'Deleting') return status;
  const others = status.conditions ?? [];
  if (stageOf(cluster) === 'done') {
    const restored = { type: 'Restore', holds: true, reason: 'RestoreCompleted', message: '' };
    return { ...status, conditions: [...others, ...conditionsOf(cluster, [restored])] };
  }

  const hasFailed = restore?.status?.phase === 'Failed';
  const reason = hasFailed ? 'RestoreFailed' : 'RestoreRunning';
  const isRefused = others.some(({ type, status: holds }) => type === 'ApplyResources' && holds === 'False');
  // Its progress changes every second, and is on the Restore.
  const message = hasFailed
    ? `The restore failed: ${restore.status?.message}`
    : [
        `Restoring from Backup ${cluster.spec.restore.source.name}`,
        stageOf(cluster) === 'filled' || isRefused ? status.message : undefined,
      ]
        .filter(Boolean)
        .join('. ');
  const held = conditionsOf(
    cluster,
    ['Ready', 'Available'].map((type) => ({ type, holds: false, reason, message })),
  );
  const verdict = hasFailed ? 'False' : 'Unknown';
  const before = findCondition(cluster, 'Restore');
  const lastTransitionTime = before?.status === verdict ? before.lastTransitionTime : timestamp();
  return {
    ...status,
    phase: hasFailed ? 'Failed' : ['Running', 'Updating'].includes(status.phase ?? '') ? 'Creating' : status.phase,
    message,
    conditions: [
      ...others.filter(({ type }) => type !== 'Ready' && type !== 'Available'),
      ...held,
      { type: 'Restore', status: verdict, reason, message, lastTransitionTime },
    ],
  };
}

/** KubeBlocks' Valkey addon is told its replica counts this way. Keelson takes them from the spec. */
const NEEDLESS_VARIABLES = ['DATA_REPLICA_COUNT', 'POST_RESTORE_SENTINEL_EXPECTED_COUNT'];

const PARAMETERS: Readonly<Record<string, (value: string) => string | undefined>> = {
  [RESTORE_PARAMETER.target]: () => undefined,
  [RESTORE_PARAMETER.order]: (value) => (/^(Parallel|Serial)$/.test(value) ? undefined : 'choose Parallel or Serial'),
  [RESTORE_PARAMETER.defer]: (value) => (/^(true|false)$/.test(value) ? undefined : 'choose true or false'),
  [RESTORE_PARAMETER.env](value) {
    try {
      const other = (JSON.parse(value) as { name: string }[]).find(({ name }) => !NEEDLESS_VARIABLES.includes(name));
      return other && `${other.name} is not supported, as Keelson runs no ActionSet; remove it`;
    } catch {
      return 'write a JSON list of variables';
    }
  },
};

/** `units` are the Cluster's components and shardings. */
export function backupProblems(
  { spec: { backup, restore } }: Cluster,
  units: ReadonlyMap<string, { engine: Engine; component: Component }>,
): string[] {
  const methods = [...new Set([...units.values()].flatMap(({ engine }) => engine.archivist?.methods ?? []))];
  if (methods.length === 0) {
    const [name = '', unit] = [...units][0] ?? [];
    return Object.entries({ backup, restore }).flatMap(([field, value]) =>
      value ? [`spec.${field}: ${noBackups(name, unit?.engine.name)}`] : [],
    );
  }
  const gap = backup && whyNotWhole([...units.values()].map(({ component }) => component));
  if (gap) return [`spec.backup: ${gap}. To back up another part alone, enable its BackupSchedule`];
  const cron = backup?.cronExpression === undefined ? undefined : cronProblem(backup.cronExpression);
  return [
    ...(backup && !methods.includes(backup.method)
      ? [`spec.backup.method: ${notOffered(backup.method, methods)}`]
      : []),
    ...(cron ? [`spec.backup.cronExpression: ${cron}`] : []),
    ...Object.entries(restore?.parameters ?? {}).flatMap(([key, value]) => {
      const problem = Object.hasOwn(PARAMETERS, key)
        ? PARAMETERS[key]?.(value)
        : `not supported; ${choices(Object.keys(PARAMETERS))}`;
      return problem ? [`spec.restore.parameters.${key}: ${problem}`] : [];
    }),
  ];
}
