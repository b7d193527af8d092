// Which actions are due for a group's members and accounts. Pure.
import { isDefined } from '../../api/actions.ts';
import { ANNOTATION } from '../../api/labels.ts';
import type { Group, Member } from '../engine.ts';
import type { Scene } from './call.ts';
import { isEmpty, type Ledger, put, withStanding } from './ledger.ts';
import type { Task } from './task.ts';

export const actionsOf = ({ definition }: Group) => definition?.lifecycleActions ?? {};

export const hasActions = ({ definition }: Group): boolean =>
  definition?.lifecycleActions !== undefined || (definition?.configs?.some((set) => set.reconfigure) ?? false);

/** The user has said that this member may go without any action's consent. */
export const isWaived = ({ pod }: Member): boolean => pod?.metadata.annotations?.[ANNOTATION.skipLeave] === 'true';

export function needsData(group: Group, ledger: Ledger, member: Member): boolean {
  return isDefined(actionsOf(group).dataLoad) && isEmpty(member, ledger.members[member.name]);
}

/** The members that are on their way in. */
export function newcomersOf({ members }: Group, ledger: Ledger): Member[] {
  return members.filter(
    ({ name, fate }) =>
      fate !== 'leave' && fate !== 'rebuild' && !['joined', 'doomed'].includes(ledger.members[name] ?? ''),
  );
}

/** A newcomer joins as soon as its pod has an address, ready or not: its server may need that to become ready. */
export function joinTasks({ group }: Scene, ledger: Ledger): Task[] {
  const action = actionsOf(group).memberJoin;
  if (!isDefined(action)) return [];
  return newcomersOf(group, ledger)
    .filter(({ pod }) => pod?.status?.podIP && !pod.metadata.deletionTimestamp)
    .filter((member) => !needsData(group, ledger, member))
    .map(({ name, host }) => ({
      reason: 'MemberJoin',
      message: `Adding ${name} to the group`,
      call: {
        name: 'memberJoin',
        action,
        subject: name,
        variables: { KB_JOIN_MEMBER_POD_NAME: name, KB_JOIN_MEMBER_POD_FQDN: host },
      },
      begun: withStanding(name, 'joining'),
      succeeded: withStanding(name, 'joined'),
    }));
}

/** Whether the leave action has yet to succeed. A join that failed may still have taken effect, so it counts too. */
export function owesLeave(group: Group, ledger: Ledger, member: Member): boolean {
  const standing = ledger.members[member.name];
  return isDefined(actionsOf(group).memberLeave) && standing !== undefined && standing !== 'left' && !isWaived(member);
}

/** Followers go first, and the youngest of them first. */
export function leaveTasks({ group, view }: Scene, ledger: Ledger): Task[] {
  const action = actionsOf(group).memberLeave;
  if (!isDefined(action)) return [];
  return group.members
    .filter((member) => member.fate === 'leave' && owesLeave(group, ledger, member))
    .toSorted((a, b) => Number(a.name === view.leader) - Number(b.name === view.leader) || b.ordinal - a.ordinal)
    .map(({ name, host }) => ({
      reason: 'MemberLeave',
      message: `Taking ${name} out of the group`,
      call: {
        name: 'memberLeave',
        action,
        subject: name,
        variables: { KB_LEAVE_MEMBER_POD_NAME: name, KB_LEAVE_MEMBER_POD_FQDN: host },
      },
      begun: withStanding(name, 'leaving'),
      succeeded: withStanding(name, 'left'),
    }));
}

export const switchoverMessage = (leader: string): string => `Moving leadership from ${leader}`;

export function switchoverTask({ group, view }: Scene, leader: Member, candidate?: Member): Task | undefined {
  const action = actionsOf(group).switchover;
  if (!isDefined(action)) return undefined;
  const variables = {
    KB_SWITCHOVER_CURRENT_NAME: leader.name,
    KB_SWITCHOVER_CURRENT_FQDN: leader.host,
    KB_SWITCHOVER_ROLE: view.members.get(leader.name)?.role ?? '',
    KB_SWITCHOVER_CANDIDATE_NAME: candidate?.name ?? '',
    KB_SWITCHOVER_CANDIDATE_FQDN: candidate?.host ?? '',
  };
  return {
    reason: 'Switchover',
    message: `${switchoverMessage(leader.name)}${candidate ? ` to ${candidate.name}` : ''}`,
    call: { name: 'switchover', action, subject: leader.name, variables },
  };
}

const VERBS = { create: 'Creating', update: 'Updating', delete: 'Deleting' } as const;

export function accountTasks({ group }: Scene, ledger: Ledger): Task[] {
  const action = actionsOf(group).accountProvision;
  // No accounts at all means that their Secrets are being made.
  if (!isDefined(action) || group.founding || Object.keys(group.accounts).length === 0) return [];
  return (group.definition?.systemAccounts ?? []).flatMap(({ name, statement: statements }) => {
    const [account, known] = [group.accounts[name], ledger.accounts[name]];
    const verb = account ? (known === undefined ? 'create' : 'update') : 'delete';
    const statement = statements?.[verb];
    if (!statement || account?.revision === known) return [];
    const variables = {
      KB_ACCOUNT_NAME: account?.username ?? name,
      KB_ACCOUNT_PASSWORD: account?.password ?? '',
      KB_ACCOUNT_STATEMENT: statement,
    };
    return {
      reason: 'AccountProvision',
      message: `${VERBS[verb]} the account ${name}`,
      call: { name: 'accountProvision', action, variables },
      succeeded: (now: Ledger) => ({ ...now, accounts: put(now.accounts, name, account?.revision) }),
    };
  });
}

/**
 * Running normally means provisioned. But the action may need what comes only after this component runs, so once it has
 * failed, or if it waits for the whole Cluster, it holds nothing up.
 */
export function provisionTasks({ group }: Scene, { postProvision }: Ledger): Task[] {
  const action = actionsOf(group).postProvision;
  if (!isDefined(action) || postProvision === 'done' || group.members.length === 0) return [];
  return [
    {
      reason: 'PostProvision',
      message: 'Running postProvision',
      call: { name: 'postProvision', action },
      aside: postProvision === 'failed' || action.preCondition === 'ClusterReady',
      succeeded: (ledger) => ({ ...ledger, postProvision: 'done' }),
      failed: (ledger) => ({ ...ledger, postProvision: 'failed' }),
    },
  ];
}

export function terminateTasks({ group }: Scene): Task[] {
  const action = actionsOf(group).preTerminate;
  if (!isDefined(action) || !group.isEnding) return [];
  return [{ reason: 'PreTerminate', message: 'Running preTerminate', call: { name: 'preTerminate', action } }];
}
