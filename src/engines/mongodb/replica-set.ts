// One picture of a replica set, from what its members say. Pure.
import type { Group, Member, MemberView, Reports, View } from '../engine.ts';
import { addressOf, ROOT } from './access.ts';
import type { Leadership, Seat, ServerReport } from './report.ts';
import { rememberSettings } from './settings.ts';

export type Heard = Reports<ServerReport>;

export interface ReplicaSet extends Leadership {
  readonly group: Group;
  readonly reports: Heard;
  readonly primary: Member;
}

/** Undefined while no member is primary. One that has been replaced may not know it yet, so the latest term counts. */
export function replicaSetOf(group: Group, reports: Heard): ReplicaSet | undefined {
  return group.members
    .flatMap((primary) => {
      const leadership = reports.get(primary.name)?.leadership;
      return leadership ? [{ ...leadership, group, reports, primary }] : [];
    })
    .toSorted((a, b) => b.term - a.term)[0];
}

export const seatOf = ({ config }: ReplicaSet, member: Member): Seat | undefined =>
  config.members.find(({ host }) => host === addressOf(member));

export const votes = (set: ReplicaSet, member: Member): boolean => Boolean(seatOf(set, member)?.votes);

/** Whether it has the data, and is not about to stop. */
export function isWorking(reports: Heard, { name, pod }: Member): boolean {
  const state = reports.get(name)?.state;
  return (state === 'primary' || state === 'secondary') && !pod?.metadata.deletionTimestamp;
}

/** Whether the primary, too, sees it keep up. */
export function keepsUp(set: ReplicaSet, member: Member): boolean {
  return isWorking(set.reports, member) && (member === set.primary || set.following.includes(addressOf(member)));
}

export function viewOf(group: Group, reports: Heard): View {
  const set = replicaSetOf(group, reports);
  const viewOfMember = (member: Member): MemberView => {
    const state = reports.get(member.name)?.state;
    const isSeated = set && seatOf(set, member) !== undefined;
    const role = member === set?.primary ? 'primary' : state === 'secondary' && isSeated !== false ? state : undefined;
    return { role, serving: state && role !== undefined, counted: isSeated || (set?.committed ? false : undefined) };
  };
  const compatibility = set
    ? (set.compatibility.targetVersion ?? set.compatibility.version)
    : group.memory.compatibility;
  const clusterId = (set && reports.get(set.primary.name)?.clusterId) ?? group.memory.clusterId;
  return {
    available: set !== undefined && (!group.founding || ROOT in set.users),
    leader: set?.primary.name,
    members: new Map(group.members.map((member) => [member.name, viewOfMember(member)])),
    dataVersion: compatibility,
    memory: {
      ...rememberSettings(group, reports),
      ...(compatibility && { compatibility }),
      ...(clusterId && { clusterId }),
    },
  };
}
