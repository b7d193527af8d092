// What is asked of every data server, whether it is sharded or not.
import type { Group, Report } from '../engine.ts';
import { readUsers, type Users } from './accounts.ts';
import { type Connection, type Info, parseInfo } from './connection.ts';
import { type Readings, readSettings, trackedOf } from './settings.ts';

export interface ServerReport extends Report {
  /** Whether it is still reading its data, from disk or from a primary. */
  readonly loading: boolean;
  readonly settings: Readings;
  readonly users: Users;
}

/**
 * One round trip. `own` names the driver's settings. INFO is handed back apart from the report, which should hold
 * nothing that changes with each write: a report that differs from the last costs a reconcile.
 */
export async function askServer(
  connection: Connection,
  group: Group,
  own: readonly string[],
  signal: AbortSignal,
): Promise<{ info: Info; report: Omit<ServerReport, 'steady'> }> {
  const [info, settings, users] = await Promise.all([
    connection.call(['INFO'], signal).then(parseInfo),
    readSettings(connection, [...new Set([...trackedOf(group), ...own])], signal),
    readUsers(connection, signal),
  ]);
  return { info, report: { loading: info.get('loading') !== '0', settings, users } };
}

/** Whether a replica has every write that its primary had when that was asked. */
export const hasCaughtUp = (replica: Info, primary: Info): boolean =>
  replica.get('master_link_status') === 'up' &&
  replica.get('master_replid') === primary.get('master_replid') &&
  Number(replica.get('slave_repl_offset')) >= Number(primary.get('master_repl_offset'));
