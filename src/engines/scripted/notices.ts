// Changes that no action of the definition can carry to the running servers. Each is told once, as an event. Pure.
import { isDefined } from '../../api/actions.ts';
import type { Group } from '../engine.ts';
import { type Ledger, put } from './ledger.ts';
import type { Entry } from './task.ts';
import { actionsOf } from './tasks.ts';

export interface Notice {
  readonly message: string;
  readonly told: Entry;
}

function aboutPasswords(group: Group, { accounts }: Ledger): Notice[] {
  const canUpdate = isDefined(actionsOf(group).accountProvision);
  return (group.definition?.systemAccounts ?? []).flatMap(({ name, statement }) => {
    const [revision, known] = [group.accounts[name]?.revision, accounts[name]];
    if (!revision || !known || revision === known || (canUpdate && statement?.update)) return [];
    return {
      message: `The password of ${name} has changed, but the definition has no statement to update it, so running servers keep the old one`,
      told: (ledger) => ({ ...ledger, accounts: put(ledger.accounts, name, revision) }),
    };
  });
}

function aboutParameters(group: Group, { configs }: Ledger): Notice[] {
  return Object.entries(configs).flatMap(([set, applied]) => {
    const values = group.liveParameters?.[set] ?? {};
    const [key] = Object.keys(applied.parameters).filter(
      (one) => !(one in values) && group.parameterDefaults?.(set, one) === undefined,
    );
    if (key === undefined || !group.files?.[set]) return [];
    const rest = { ...applied, parameters: put(applied.parameters, key, undefined) };
    return {
      message: `${key} is no longer set, but its file has no value to go back to, so running servers keep theirs until they restart`,
      told: (ledger) => ({ ...ledger, configs: put(ledger.configs, set, rest) }),
    };
  });
}

export const noticesOf = (group: Group, ledger: Ledger): Notice[] => [
  ...aboutPasswords(group, ledger),
  ...aboutParameters(group, ledger),
];
