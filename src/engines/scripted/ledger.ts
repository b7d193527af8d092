// What the actions have done for a group. A driver asks its servers; scripts cannot be asked, so this is written down.
//
// An action is noted as begun before it starts, and as done after it has succeeded. One that is cut off runs again.
import * as z from 'zod';
import { isDefined } from '../../api/actions.ts';
import { isRunning } from '../../api/pod-state.ts';
import type { Group, Member, Memory } from '../engine.ts';
import { appliedFiles } from './reconfigure.ts';

const digests = z.record(z.string(), z.string());

const schema = z.object({
  format: z.literal(1),
  /**
   * A member that is not listed is new: the others have not been told of it. One that is rebuilt is `doomed` before its
   * volumes go and `emptied` after, and then arrives as a new one does.
   */
  members: z.record(z.string(), z.enum(['loaded', 'joining', 'joined', 'doomed', 'emptied', 'leaving', 'left'])),
  postProvision: z.enum(['failed', 'done']).optional(),
  /** The revision of each account's password that the server has. */
  accounts: digests,
  /** By set of files: what the running servers have been told of. */
  configs: z.record(z.string(), z.object({ files: digests, parameters: digests })),
  /** When each detached action began, by its task. That time also tells its job from those of earlier runs. */
  runs: z.record(z.string(), z.number()),
});
export type Ledger = z.infer<typeof schema>;
export type Standing = Ledger['members'][string];

export function readLedger({ actions }: Memory): Ledger | undefined {
  return actions === undefined ? undefined : schema.parse(JSON.parse(actions));
}

export const memoryOf = (ledger: Ledger): Memory => ({ actions: JSON.stringify(schema.parse(ledger)) });

/** A copy with one entry set, or with undefined, removed. */
export function put<T>(
  entries: Readonly<Record<string, T>>,
  key: string,
  value: NoInfer<T> | undefined,
): Record<string, T> {
  const { [key]: _, ...others } = entries;
  return value === undefined ? others : { ...entries, [key]: value };
}

export const withStanding =
  (member: string, standing: Standing) =>
  (ledger: Ledger): Ledger => ({ ...ledger, members: put(ledger.members, member, standing) });

/** Founders need no join. A group that is found running, as when its record was lost, is taken to lack nothing. */
function opening({ members, founding, accounts }: Group): Ledger {
  const revisions = Object.entries(accounts).map(([name, { revision = '' }]) => [name, revision] as const);
  return {
    format: 1,
    members: Object.fromEntries(members.map(({ name }) => [name, 'joined'] as const)),
    postProvision: founding ? undefined : 'done',
    accounts: founding ? {} : Object.fromEntries(revisions),
    configs: {},
    runs: {},
  };
}

const hasLivePod = ({ pod }: Member): boolean => pod !== undefined && !pod.metadata.deletionTimestamp;

/** Whether its volumes have never held the group's data. */
export const isEmpty = (member: Member, standing: Standing | undefined): boolean =>
  standing === undefined || standing === 'emptied' || (standing === 'doomed' && !hasLivePod(member));

function standingOf({ definition }: Group, member: Member, standing: Standing | undefined): Standing | undefined {
  const { memberJoin, dataLoad } = definition?.lifecycleActions ?? {};
  const { fate, pod } = member;
  const isLive = hasLivePod(member);
  if (standing === 'doomed') return isLive ? 'doomed' : 'emptied';
  // The scale-in was undone, so whatever the leave action did has to be undone too.
  if (fate !== 'leave' && standing === 'left' && !isLive) return undefined;
  const undone = fate !== 'leave' && (standing === 'left' || standing === 'leaving');
  if (isDefined(memberJoin)) return undone ? 'joining' : standing;
  // With no action for it, a server joins by itself as it starts.
  const hasStarted =
    isLive && isRunning(pod) && (standing === 'loaded' || (isEmpty(member, standing) && !isDefined(dataLoad)));
  return undone || hasStarted ? 'joined' : standing;
}

/** Takes in what needs no action. */
export function update(known: Ledger | undefined, group: Group): Ledger {
  const ledger = known ?? opening(group);
  const standings = group.members.flatMap((member) => {
    const standing = group.founding ? 'joined' : standingOf(group, member, ledger.members[member.name]);
    return standing ? [[member.name, standing] as const] : [];
  });
  // The server makes these itself when it first starts.
  const initial = (group.definition?.systemAccounts ?? []).flatMap(({ name, initAccount }) => {
    const revision = initAccount && group.accounts[name]?.revision;
    return revision ? [[name, revision] as const] : [];
  });
  return {
    ...ledger,
    members: Object.fromEntries(standings),
    accounts: { ...Object.fromEntries(initial), ...ledger.accounts },
    configs: appliedFiles(group, ledger.configs),
  };
}
