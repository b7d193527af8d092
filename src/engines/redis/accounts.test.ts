import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { accountCommands } from './accounts.ts';

const MARK = '0'.repeat(64);
const digest = hash('sha256', 'new');
const commands = (names, users) =>
  accountCommands(Object.fromEntries(names.map((name) => [name, { password: 'new' }])), users, ['+ping']).map((words) =>
    words.join(' '),
  );

test('an account gets its rights when it is added, and keeps its own when its password changes', () => {
  expect(commands(['keelson', 'app'], {})).toEqual([`ACL SETUSER app resetpass #${MARK} #${digest} on +ping`]);
  expect(commands(['keelson', 'default'], { default: ['old'] })).toEqual([`ACL SETUSER default resetpass #${digest}`]);
  expect(commands(['keelson', 'app'], { app: [MARK, digest] })).toEqual([]);
});

test('only users that Keelson added are deleted, and none before the Secrets have been read', () => {
  const users = { app: [MARK, digest], byHand: [digest] };
  expect(commands(['keelson'], users)).toEqual(['ACL DELUSER app']);
  expect(commands([], users)).toEqual([]);
});
