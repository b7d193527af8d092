// Keeps the users that Keelson makes, with the passwords that their Secrets have. Pure.
import { createHmac } from 'node:crypto';
import { done } from '../engine.ts';
import { KEY, OPERATOR, ROOT } from './access.ts';
import { MAJORITY } from './connection.ts';
import type { Part } from './parts.ts';
import { firstOf, type Plan } from './plan.ts';
import type { ReplicaSet } from './replica-set.ts';

export function planUsers(set: ReplicaSet, part: Part): Plan {
  const { [ROOT]: root, [KEY]: key } = set.group.accounts;
  if (!root || !key) return done;
  const planUser = (name: string, password: string, roles: string[]): Plan => {
    // The user carries a mark of the password that it was given. Without the key, the mark is no help in guessing it.
    const stamp = createHmac('sha256', key.password).update(password).digest('base64');
    if (set.users[name] === stamp) return done;
    const exists = name in set.users;
    const command = {
      [exists ? 'updateUser' : 'createUser']: name,
      pwd: password,
      roles: exists ? undefined : roles,
      customData: { keelson: stamp },
      ...MAJORITY,
    };
    const message = exists ? `Setting the password of ${name}` : `Creating the user ${name}`;
    return { kind: 'command', reason: 'Account', message, group: set.group, member: set.primary, command };
  };
  return firstOf(
    part === 'config-server'
      ? planUser(OPERATOR.name, OPERATOR.passwordFor(key.password), ['clusterAdmin', 'readWrite', 'backup', 'restore'])
      : done,
    planUser(ROOT, root.password, ['root']),
  );
}
