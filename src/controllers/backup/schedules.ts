// The BackupSchedule controller: makes a Backup each time that one is due.
import { BACKUP_LABEL, isFinished } from '../../api/backup-labels.ts';
import { backupScheduleSchema } from '../../api/backups.ts';
import { keyOf, refOf } from '../../api/kind.ts';
import { Backup, BackupPolicy, BackupSchedule } from '../../api/kinds.ts';
import { labelValueOf } from '../../api/labels.ts';
import { checkSpec, summarise } from '../../api/problems.ts';
import { timestamp } from '../conditions.ts';
import type { Context, ControllerFactory } from '../controller.ts';
import { digest } from '../digest.ts';
import { cronProblem, lastDue, nextAfter } from './cron.ts';
import { notOffered } from './methods.ts';
import { type Target, targetOf } from './target.ts';

const LONGEST_SLEEP_MS = 3_600_000;

type Entry = BackupSchedule['spec']['schedules'][number];
type EntryStatus = NonNullable<NonNullable<BackupSchedule['status']>['schedules']>[string];

const nameOf = ({ name, backupMethod }: Entry): string => name ?? backupMethod;

export const scheduleController: ControllerFactory = (context, enqueue) => {
  const { store } = context;
  const enqueueFollowersOf = (namespace: string | undefined, name = '') =>
    store
      .cache(BackupSchedule)
      .byIndex('policy', keyOf({ namespace, name }))
      .forEach(({ metadata }) => enqueue(keyOf(metadata)));
  store.cache(BackupSchedule).onChange((current) => current && enqueue(keyOf(current.metadata)));
  store.cache(BackupPolicy).onTouch(({ metadata: { namespace, name } }) => {
    enqueueFollowersOf(namespace, name);
  });
  store.cache(Backup).onChange((current) => {
    if (current && isFinished(current)) enqueueFollowersOf(current.metadata.namespace, current.spec.backupPolicyName);
  });
  return {
    name: 'backup-schedule',
    async reconcile(key) {
      const schedule = store.get(BackupSchedule, refOf(key));
      if (!schedule || schedule.metadata.deletionTimestamp) return undefined;
      const observedGeneration = schedule.metadata.generation;
      const target = examine(context, schedule);
      if (typeof target === 'string') {
        const { schedules } = schedule.status ?? {};
        return store.setStatus(BackupSchedule, schedule, {
          observedGeneration,
          phase: 'Failed',
          failureReason: target,
          schedules,
        });
      }
      const schedules: Record<string, EntryStatus> = {};
      for (const entry of schedule.spec.schedules)
        if (entry.enabled) schedules[nameOf(entry)] = await follow(context, schedule, entry, target, Date.now());
      await store.setStatus(BackupSchedule, schedule, { observedGeneration, phase: 'Available', schedules });
      const waits = Object.values(schedules).map(
        ({ nextScheduleTime = '' }) => Date.parse(nextScheduleTime) - Date.now(),
      );
      return waits.length > 0 ? { requeueAfterMs: Math.max(1, Math.min(...waits, LONGEST_SLEEP_MS)) } : undefined;
    },
  };
};

/** Returns its target, or else what is wrong. */
function examine(context: Context, schedule: BackupSchedule): Target | string {
  const { metadata, spec } = schedule;
  const parsed = checkSpec(backupScheduleSchema, schedule);
  if (!parsed.ok) return summarise(parsed.problems);
  const policy = context.store.get(BackupPolicy, { namespace: metadata.namespace, name: spec.backupPolicyName });
  if (!policy) return `spec.backupPolicyName: there is no BackupPolicy ${spec.backupPolicyName}`;
  const methods = policy.spec.backupMethods.map(({ name }) => name);
  const problems = spec.schedules.flatMap((entry, index, all) => {
    if (!entry.enabled) return [];
    const cron = cronProblem(entry.cronExpression);
    const isTwin = all.slice(0, index).some((other) => other.enabled && nameOf(other) === nameOf(entry));
    return [
      ...(cron ? [`cronExpression: ${cron}`] : []),
      ...(methods.includes(entry.backupMethod) ? [] : [`backupMethod: ${notOffered(entry.backupMethod, methods)}`]),
      ...(isTwin ? [`name: "${nameOf(entry)}" is used twice`] : []),
    ].map((problem) => `spec.schedules[${index}].${problem}`);
  });
  if (problems.length > 0) return summarise(problems);
  const target = targetOf(context, policy);
  return target.kind === 'found' ? target : `BackupPolicy ${spec.backupPolicyName}: ${target.message}`;
}

async function follow(
  context: Context,
  schedule: BackupSchedule,
  entry: Entry,
  target: Target,
  now: number,
): Promise<EntryStatus> {
  const { store, record } = context;
  const { metadata, spec } = schedule;
  const before = schedule.status?.schedules?.[nameOf(entry)] ?? {};
  const mark = digest([metadata.uid, nameOf(entry)]);
  const own = store.cache(Backup).byIndex('scheduleEntry', mark);
  const due = lastDue(entry.cronExpression, Date.parse(before.since ?? timestamp(now)), now);

  const stem = metadata.name
    .replace(/-backup-schedule$/, '')
    .slice(0, 40)
    .replace(/[.-]+$/, '');
  // The name follows from the time, so a backup is made once however often this is repeated.
  const name = `${stem}-${timestamp(due).replaceAll(/\D/g, '').slice(0, 12)}-${mark.slice(0, 4)}`;
  const excuse =
    due &&
    excuseFor(
      spec,
      target,
      own.filter((one) => one.metadata.name !== name),
      now - due,
    );
  if (excuse) record(schedule, 'Warning', 'Skipped', `The backup of ${timestamp(due)} is skipped, as ${excuse}`);
  else if (due && !store.get(Backup, { namespace: metadata.namespace, name })) {
    const { backupMethod, retentionPeriod = '7d' } = entry;
    const labels = {
      [BACKUP_LABEL.schedule]: labelValueOf(metadata.name),
      [BACKUP_LABEL.scheduleEntry]: mark,
      [BACKUP_LABEL.automatic]: 'true',
    };
    await store.create(Backup, {
      apiVersion: Backup.apiVersion,
      kind: Backup.kind,
      // It has no owner, so it outlives the schedule and the Cluster.
      metadata: { name, namespace: metadata.namespace, labels },
      spec: { backupPolicyName: spec.backupPolicyName, backupMethod, retentionPeriod },
    });
  }
  const successes = own.flatMap(({ status }) => (status?.phase === 'Completed' && status.completionTimestamp) || []);
  return {
    since: due ? timestamp(due) : (before.since ?? timestamp(now)),
    lastScheduleTime: due && !excuse ? timestamp(due) : before.lastScheduleTime,
    lastSuccessfulTime: [before.lastSuccessfulTime ?? '', ...successes].toSorted().at(-1) || undefined,
    nextScheduleTime: timestamp(nextAfter(entry.cronExpression, now)),
  };
}

function excuseFor(
  { startingDeadlineMinutes: deadline }: BackupSchedule['spec'],
  { holder }: Target,
  earlier: readonly Backup[],
  lateMs: number,
) {
  if (holder.components.some(({ spec }) => spec.stop)) return `${holder.name} is stopped`;
  const running = earlier.find((backup) => !isFinished(backup) && !backup.metadata.deletionTimestamp);
  if (running) return `${running.metadata.name} has not finished`;
  return deadline && lateMs > deadline * 60_000 ? 'it is later than startingDeadlineMinutes allows' : undefined;
}
