// Applies settings to running servers. The same parameters are in the config file, which is how they survive a restart.
import { listOf } from '../../api/problems.ts';
import { amountOf } from '../../api/quantity.ts';
import { readConfig } from '../../config/edit.ts';
import { done, type Group, type Member, type Memory, type Move, ParameterRefused, type Reports } from '../engine.ts';
import { type Connection, ServerError } from './connection.ts';
import type { Connections } from './connections.ts';
import { DYNAMIC, sameValue, serverDefaultOf } from './parameters.ts';
import { step } from './step.ts';

export type Settings = Readonly<Record<string, string>>;

/** What a server has in force. Null for a setting that its version lacks. */
export type Readings = Readonly<Record<string, string | null>>;

type Heard = Reports<{ readonly steady: boolean; readonly loading: boolean; readonly settings: Readings }>;

const askedOf = ({ parameters }: Group): string[] => Object.keys(parameters).filter((name) => DYNAMIC.includes(name));
const rememberedOf = ({ memory }: Group): string[] => memory.parameters?.split(' ') ?? [];

/** Only these are read and kept in line. What was set by hand, or in the extra config file, is left alone. */
export const trackedOf = (group: Group): string[] => [
  ...new Set(['maxmemory', ...askedOf(group), ...rememberedOf(group)]),
];

export async function readSettings(
  connection: Connection,
  names: readonly string[],
  signal: AbortSignal,
): Promise<Readings> {
  const read = async (name: string) => (await connection.call<string[]>(['CONFIG', 'GET', name], signal))[1] ?? null;
  return Object.fromEntries(await Promise.all(names.map(async (name) => [name, await read(name)] as const)));
}

/**
 * Three quarters of the memory limit, as in the start script; the rest is for buffers and for the copy that a snapshot
 * makes. During a resize the lower limit counts.
 */
function maxmemoryOf({ resources, pod }: Member): Settings {
  const limits = [resources, pod?.spec?.containers[0]?.resources].flatMap((given) => given?.limits?.memory ?? []);
  return limits.length > 0 ? { maxmemory: String(Math.floor(Math.min(...limits.map(amountOf)) / 4) * 3) } : {};
}

/** What one mode of running a server wants in force on its members. */
export class Tuning {
  readonly #defaults: ReadonlyMap<string, string>;

  /** `defaults` is the mode's config file with no parameter set. */
  constructor(defaults: string) {
    this.#defaults = readConfig(defaults, { format: 'redis' });
  }

  /** The settings in which a member differs. `own` are the driver's, which a parameter of the same name overrides. */
  changes(group: Group, member: Member, readings: Readings, own: Settings = {}): Settings {
    const computed = { ...maxmemoryOf(member), ...own };
    const names = new Set([...askedOf(group), ...rememberedOf(group), ...Object.keys(computed)]);
    const changes = [...names].flatMap((name) => {
      const asked = group.parameters[name];
      const unset = asked === null ? undefined : this.#defaults.get(name);
      const value = asked ?? computed[name] ?? unset ?? serverDefaultOf(name);
      const reading = readings[name];
      const holds = reading === null ? typeof asked !== 'string' : sameValue(name, reading ?? '?', value);
      return holds ? [] : [[name, value] as const];
    });
    return Object.fromEntries(changes);
  }

  /** For the view's memory. A parameter is remembered until every member is seen to be back at its default. */
  memory(group: Group, reports: Heard, ownOf?: (member: Member) => Settings): Memory {
    const isPending = (name: string) =>
      group.members.some((member) => {
        const readings = reports.get(member.name)?.settings;
        return !readings || name in this.changes(group, member, readings, ownOf?.(member));
      });
    const names = [...new Set([...askedOf(group), ...rememberedOf(group).filter(isPending)])];
    return names.length > 0 ? { parameters: names.toSorted().join(' ') } : {};
  }

  move(connections: Connections, group: Group, reports: Heard, ownOf?: (member: Member) => Settings): Move {
    const due = group.members.flatMap((member) => {
      const report = reports.get(member.name);
      const changes = report && !report.loading ? this.changes(group, member, report.settings, ownOf?.(member)) : {};
      return Object.keys(changes).length > 0 ? [{ member, changes }] : [];
    });
    if (due.length === 0) return done;
    const names = [...new Set(due.flatMap(({ changes }) => Object.keys(changes)))];
    return step('Reconfigure', `Setting ${listOf(names, 'and')}`, async (signal) => {
      // One member at a time, so that a value which is refused goes no further.
      for (const { member, changes } of due) {
        const connection = await connections.to(group, member.pod, signal);
        for (const [name, value] of Object.entries(changes)) {
          const refusal = await set(connection, name, value, signal);
          const Failure = typeof group.parameters[name] === 'string' ? ParameterRefused : Error;
          if (refusal) throw new Failure(`${member.name} refused ${name} ${value}: ${refusal}`);
        }
      }
    });
  }
}

/** Returns why the value is not in force, if it is not. */
async function set(connection: Connection, name: string, value: string, signal: AbortSignal) {
  try {
    await connection.call(['CONFIG', 'SET', name, value], signal);
  } catch (error) {
    // Other codes, such as BUSY and LOADING, say nothing about the value.
    if (error instanceof ServerError && error.message.startsWith('ERR')) return error.message;
    throw error;
  }
  const { [name]: reading } = await readSettings(connection, [name], signal);
  return sameValue(name, reading ?? '', value) ? undefined : `it uses ${reading} instead`;
}
