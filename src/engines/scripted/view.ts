// The state of a group, from its pods, its members' roles and its stored ledger. Pure, but for the clock.
import { isDefined, leadingRoles } from '../../api/actions.ts';
import { isReady } from '../../api/pod-state.ts';
import type { Group, Member, MemberView, Reports, View } from '../engine.ts';
import { readLedger, type Standing } from './ledger.ts';
import { heirsOf, labelOf, leaderOf, type RoleReport, rolesOf } from './roles.ts';
import { actionsOf, isWaived, needsData, owesLeave } from './tasks.ts';

/** How many milliseconds a ready pod lacks of the definition's `minReadySeconds`. */
export function unripeFor({ definition }: Group, { pod }: Member): number {
  if (!definition?.minReadySeconds || !isReady(pod)) return 0;
  const since = pod?.status?.conditions?.find(({ type }) => type === 'Ready')?.lastTransitionTime;
  return Math.max(Date.parse(since ?? '') + definition.minReadySeconds * 1000 - Date.now(), 0) || 0;
}

/** Whether a member that is to leave may have data that is nowhere else, as none of those that stay is known to serve. */
export function mayHoldLastCopy(
  { definition, members }: Group,
  member: Member,
  standing: Standing | undefined,
  serves: (member: Member) => boolean | undefined,
): boolean {
  const staying = members.filter(({ fate }) => fate !== 'leave');
  const isReplicated = Boolean(definition?.roles?.length) && staying.length > 0;
  return isReplicated && standing === 'joined' && !isWaived(member) && !staying.some(serves);
}

export function viewOf(group: Group, reports: Reports<RoleReport>): View {
  const { definition } = group;
  const { roleProbe, memberLeave, switchover } = actionsOf(group);
  const roles = rolesOf(group, reports);
  const leader = leaderOf(group, roles);
  const leading = leadingRoles(definition ?? {});
  const isProbed = isDefined(roleProbe) && Boolean(definition?.roles?.length);
  // Only what is stored can release a member's data.
  const ledger = readLedger(group.memory);

  const works = ({ name, pod }: Member) =>
    isReady(pod) && (!isProbed || (reports.has(name) ? roles.has(name) : undefined));

  function isCounted(member: Member): boolean {
    if (member.fate !== 'leave') return true;
    if (isWaived(member) || ledger?.members[member.name] === 'left') return false;
    if (mayHoldLastCopy(group, member, ledger?.members[member.name], works)) return true;
    const leads = leader ? member.name === leader : leading.includes(labelOf(member) ?? '');
    const owesHandOver = leads && isDefined(switchover) && heirsOf(group, member).length > 0;
    return owesHandOver || (ledger ? owesLeave(group, ledger, member) : isDefined(memberLeave));
  }

  const memberViewOf = (member: Member): MemberView => ({
    role: roles.get(member.name),
    serving: works(member) && unripeFor(group, member) === 0,
    counted: isCounted(member),
    needsData: ledger && !group.founding && needsData(group, ledger, member),
  });
  const needed =
    definition?.available?.withRole?.toLowerCase().split(',') ??
    (isProbed ? leading.map((role) => role.toLowerCase()) : []);
  const available = group.members.some(
    (member) => works(member) && (needed.length === 0 || needed.includes(roles.get(member.name)?.toLowerCase() ?? '')),
  );
  return { available, leader, members: new Map(group.members.map((member) => [member.name, memberViewOf(member)])) };
}
