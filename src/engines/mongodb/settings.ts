// Applies parameters to running servers. The same parameters are in the config file, which is how they survive a restart.
import { done, type Group, type Memory, type Reports } from '../engine.ts';
import type { Connection } from './connection.ts';
import type { Plan } from './plan.ts';

type Value = number | boolean;

/** What a server has in force, by its own name for the setting. */
export type Readings = Readonly<Record<string, Value | undefined>>;

type Heard = Reports<{ readonly steady: boolean; readonly settings: Readings }>;

/** The parameters that change live, each with the value that it goes back to. */
const LIVE: Readonly<Record<string, Value>> = {
  'systemLog.verbosity': 0,
  'systemLog.quiet': false,
  'systemLog.traceAllExceptions': false,
  'setParameter.cursorTimeoutMillis': 600_000,
  'setParameter.maxLogSizeKB': 10,
  'setParameter.diagnosticDataCollectionEnabled': true,
  'setParameter.notablescan': false,
  'setParameter.ttlMonitorEnabled': true,
  'setParameter.transactionLifetimeLimitSeconds': 60,
  'setParameter.maxTransactionLockRequestTimeoutMillis': 5,
  'setParameter.maxIndexBuildMemoryUsageMegabytes': 200,
  'setParameter.minSnapshotHistoryWindowInSeconds': 300,
  'setParameter.allowDiskUseByDefault': true,
};
const RENAMED: Readonly<Record<string, string>> = { verbosity: 'logLevel', traceAllExceptions: 'traceExceptions' };

export const DYNAMIC = Object.keys(LIVE);

function settingOf(parameter: string): string {
  const [, last = ''] = parameter.split('.');
  return RENAMED[last] ?? last;
}

export async function readSettings(connection: Connection, signal: AbortSignal): Promise<Readings> {
  const names = DYNAMIC.map(settingOf);
  const command = { getParameter: 1, ...Object.fromEntries(names.map((name) => [name, 1])) };
  const answer = await connection.run<Readings>(command, signal);
  return Object.fromEntries(names.map((name) => [name, answer[name]]));
}

const askedOf = ({ parameters }: Group): string[] => DYNAMIC.filter((name) => typeof parameters[name] === 'string');

/** Only these are kept in line. What was set by hand is left alone. */
function trackedOf(group: Group): string[] {
  const tracked = new Set([...askedOf(group), ...(group.memory.parameters?.split(' ') ?? [])]);
  return DYNAMIC.filter((name) => tracked.has(name));
}

function wantedOf({ parameters }: Group, name: string): Value | undefined {
  const asked = parameters[name];
  if (typeof asked !== 'string') return LIVE[name];
  return typeof LIVE[name] === 'boolean' ? asked.toLowerCase() === 'true' : Number(asked);
}

/** A parameter is remembered until every member is seen to be back at its default. */
export function rememberSettings(group: Group, reports: Heard): Memory {
  const isPending = (name: string) =>
    group.members.some((member) => reports.get(member.name)?.settings[settingOf(name)] !== LIVE[name]);
  const names = trackedOf(group).filter((name) => askedOf(group).includes(name) || isPending(name));
  return names.length > 0 ? { parameters: names.join(' ') } : {};
}

/** One value on one member at a time, so that a value which is refused goes no further. */
export function planSettings(group: Group, reports: Heard): Plan {
  for (const name of trackedOf(group)) {
    const [setting, value] = [settingOf(name), wantedOf(group, name)];
    const isAsked = askedOf(group).includes(name);
    const member = group.members.find((one) => {
      const readings = reports.get(one.name)?.settings;
      return readings && readings[setting] !== value && (isAsked || readings[setting] !== undefined);
    });
    if (!member) continue;
    const message = `Setting ${name} on ${member.name}`;
    const command = { setParameter: 1, [setting]: value };
    return {
      kind: 'command',
      reason: 'Reconfigure',
      message,
      group,
      member,
      command,
      parameter: isAsked ? name : undefined,
    };
  }
  return done;
}
