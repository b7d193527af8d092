// Which `reconfigure` calls are due, from what the servers were last told and what the files now hold. Pure.
import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { type Action, isDefined } from '../../api/actions.ts';
import type { Call, Group, Parameters } from '../engine.ts';
import type { Ledger } from './ledger.ts';
import type { Task } from './task.ts';

type Configs = Ledger['configs'];
type FileSet = NonNullable<NonNullable<Group['definition']>['configs']>[number];

/** Stands for a value whose call has begun: some members may have it, so even the old value has to be set again. */
const UNKNOWN = '?';

const sums = (texts: Parameters = {}, length = 64): Record<string, string> =>
  Object.fromEntries(
    Object.entries(texts).map(([name, text]) => [name, hash('sha256', text ?? '\0').slice(0, length)]),
  );

function reloadedSets({ definition }: Group): { set: FileSet; name: string; action: Action }[] {
  return (definition?.configs ?? []).flatMap((set) => {
    const [name, action] = isDefined(set.reconfigure)
      ? [`reconfigure/${set.name}`, set.reconfigure]
      : ['reconfigure', definition?.lifecycleActions?.reconfigure];
    return isDefined(action) ? [{ set, name, action }] : [];
  });
}

/** Files that parameters edit are applied key by key, and those that restart the pods need no call. */
const followsFiles = ({ externalManaged, restartOnFileChange }: FileSet): boolean =>
  !externalManaged && !restartOnFileChange;

/** Servers start with the files that are there, so a set is first noted as it stands. */
export function appliedFiles(group: Group, known: Configs): Configs {
  return Object.fromEntries(
    reloadedSets(group).flatMap(({ set }) => {
      const files = group.files?.[set.name];
      const present = () =>
        files && {
          files: followsFiles(set) ? sums(files) : {},
          parameters: sums(group.liveParameters?.[set.name], 12),
        };
      const applied = known[set.name] ?? present();
      return applied ? [[set.name, applied]] : [];
    }),
  );
}

function directoryOf({ definition }: Group, { volumeName }: FileSet, { exec }: Action): string {
  const containers = definition?.runtime.containers ?? [];
  const mounts = [...containers.filter(({ name }) => name === exec?.container), ...containers].flatMap(
    ({ volumeMounts = [] }) => volumeMounts,
  );
  return mounts.find(({ name, subPath }) => name === volumeName && !subPath)?.mountPath ?? '';
}

export function reconfigureTasks(group: Group, { configs }: Ledger): Task[] {
  return reloadedSets(group).flatMap(({ set, name, action }) => {
    const [applied, texts] = [configs[set.name], group.files?.[set.name]];
    if (!applied || !texts) return [];
    const note = (change: (was: Configs[string]) => Partial<Configs[string]>) => (ledger: Ledger) => {
      const was = ledger.configs[set.name] ?? applied;
      return { ...ledger, configs: { ...ledger.configs, [set.name]: { ...was, ...change(was) } } };
    };
    const pathOf = (file: string) => posix.join(directoryOf(group, set, action), file);
    const callOf = (variables: Record<string, string>, args?: string[]): Call => ({
      name,
      action,
      args,
      defaultSelector: 'All',
      variables,
      files: set.restartOnFileChange
        ? {}
        : Object.fromEntries(Object.entries(sums(texts)).map(([file, sum]) => [pathOf(file), sum])),
    });

    const values = group.liveParameters?.[set.name] ?? {};
    const wanted = sums(values, 12);
    const keys = [...new Set([...Object.keys(applied.parameters), ...Object.keys(wanted)])].toSorted();
    const byKey = keys.flatMap((key): Task[] => {
      const value = values[key] ?? group.parameterDefaults?.(set.name, key);
      if (value === undefined || wanted[key] === applied.parameters[key]) return [];
      const mark = (sum: string | undefined) =>
        note(({ parameters: { [key]: _, ...others } }) => ({ parameters: sum ? { ...others, [key]: sum } : others }));
      const call = callOf({}, [key, value]);
      const marks = { begun: mark(UNKNOWN), succeeded: mark(wanted[key]) };
      return [{ reason: 'Reconfigure', message: `Applying ${key}`, call, judgesParameter: true, ...marks }];
    });
    if (!followsFiles(set)) return byKey;

    const files = sums(texts);
    const created = Object.keys(files).filter((file) => !applied.files[file]);
    const removed = Object.keys(applied.files).filter((file) => !files[file]);
    const updated = Object.keys(files).filter((file) => applied.files[file] && applied.files[file] !== files[file]);
    if (created.length + removed.length + updated.length === 0) return byKey;
    const call = callOf({
      ...group.spec?.configs?.find((given) => given.name === set.name)?.variables,
      KB_CONFIG_FILES_CREATED: created.map(pathOf).join(),
      KB_CONFIG_FILES_REMOVED: removed.map(pathOf).join(),
      KB_CONFIG_FILES_UPDATED: updated.map((file) => `${pathOf(file)}:${files[file]}`).join(),
    });
    const message = `Applying the files of ${set.name}`;
    return [...byKey, { reason: 'Reconfigure', message, call, succeeded: note(() => ({ files })) }];
  });
}
