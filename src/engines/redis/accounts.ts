// Keeps each server's users as the account Secrets say. Users are not replicated, so every member is told.
import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { listOfNames } from '../../api/problems.ts';
import { done, type Group, type Move, type Report, type Reports } from '../engine.ts';
import type { Command, Connection } from './connection.ts';
import { type Connections, INTERNAL_ACCOUNT } from './connections.ts';
import { step } from './step.ts';

/** For the exporter, which will send its password to any address that a request names, so it may only read statistics. */
export const METRICS_ACCOUNT = 'keelson-metrics';

/** The sorted hashes of each user's passwords. */
export type Users = Readonly<Record<string, readonly string[]>>;

/** A hash that no password has. It marks the users that Keelson added, so that it deletes nobody else's. */
const MARK = '0'.repeat(64);

/** What an added account may do: use all data, but not administer the server. */
const DATA_RIGHTS = ['~*', '&*', '+@all', '-@admin'];

export async function readUsers(connection: Connection, signal: AbortSignal): Promise<Users> {
  const lines = await connection.call<string[]>(['ACL', 'LIST'], signal);
  return Object.fromEntries(
    lines.map((line) => {
      const [, name = '', ...rules] = line.split(' ');
      return [name, rules.flatMap((rule) => (rule.startsWith('#') ? rule.slice(1) : [])).toSorted()];
    }),
  );
}

/** Only hashes are sent. Rights are given once, so that those narrowed by hand outlast a new password. */
export function accountCommands(accounts: Group['accounts'], users: Users, rights: readonly string[]): Command[] {
  // Without Keelson's own account the Secrets have not been read, and an empty list does not mean "nobody".
  if (!accounts[INTERNAL_ACCOUNT]) return [];
  const changes = Object.entries(accounts).flatMap(([name, { password }]): Command[] => {
    // Pods hold these two in their environment, so only a restart can change them.
    if (name === INTERNAL_ACCOUNT || name === METRICS_ACCOUNT) return [];
    const hashes = [...(name === 'default' ? [] : [MARK]), hash('sha256', password)];
    if (isDeepStrictEqual(users[name], hashes)) return [];
    const granted = Object.hasOwn(users, name) ? [] : ['on', ...rights];
    return [['ACL', 'SETUSER', name, 'resetpass', ...hashes.map((digest) => `#${digest}`), ...granted]];
  });
  const removals = Object.entries(users)
    .filter(([name, hashes]) => hashes.includes(MARK) && !Object.hasOwn(accounts, name))
    .map(([name]): Command => ['ACL', 'DELUSER', name]);
  return [...changes, ...removals];
}

export function accountsMove(
  connections: Connections,
  group: Group,
  reports: Reports<Report & { readonly users: Users }>,
  rights: readonly string[] = DATA_RIGHTS,
): Move {
  const due = group.members.flatMap(({ name, pod }) => {
    const users = reports.get(name)?.users;
    const commands = users ? accountCommands(group.accounts, users, rights) : [];
    return commands.length > 0 ? [{ name, pod, commands }] : [];
  });
  if (due.length === 0) return done;
  return step('Accounts', `Updating the accounts of ${listOfNames(due)}`, (signal) =>
    Promise.all(
      due.map(async ({ pod, commands }) =>
        (await connections.to(group, pod, signal)).callAll([...commands, ['ACL', 'SAVE']], signal),
      ),
    ),
  );
}
