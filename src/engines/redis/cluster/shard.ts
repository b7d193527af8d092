// Makes out, from what the members of one shard say, which of them is its primary. Pure.
import type { Pod } from '../../../api/core.ts';
import type { Group, Member, MemberView, Reports, View } from '../../engine.ts';
import type { NodeReport } from './report.ts';

/** A member that has answered. */
export interface Node<R extends NodeReport = NodeReport> {
  readonly member: Member;
  readonly pod: Pod;
  readonly report: R;
  readonly group: Group;
}

export interface ShardState<R extends NodeReport = NodeReport> {
  readonly group: Group;
  readonly nodes: readonly Node<R>[];
  readonly silent: readonly Member[];
  /** The node that holds the shard's slots, or is to. It may still be held. */
  readonly primary?: Node<R>;
}

export function stateOf<R extends NodeReport>(group: Group, reports: Reports<R>): ShardState<R> {
  const nodes = group.members.flatMap((member) => {
    const report = reports.get(member.name);
    return report && member.pod ? [{ member, pod: member.pod, report, group }] : [];
  });
  const silent = group.members.filter((member) => !nodes.some((node) => node.member === member));
  return { group, nodes, silent, primary: primaryOf(group, nodes, silent) };
}

function primaryOf<R extends NodeReport>(group: Group, nodes: readonly Node<R>[], silent: readonly Member[]) {
  const primaries = nodes.filter(({ report }) => !report.follows);
  // One that is back from a failure claims its old slots until it hears of its successor, and is held meanwhile.
  const [owner] = primaries
    .filter(({ report }) => report.slots.length > 0)
    .toSorted(({ report: a }, { report: b }) => Number(a.held) - Number(b.held) || b.epoch - a.epoch);
  if (owner) return owner;

  // A member that has lost its volume looks just like the primary of a new shard. The others tell them apart.
  const isMember = (id?: string) => nodes.some(({ report }) => report.id === id);
  if (nodes.some(({ report }) => report.followsOwner && !isMember(report.follows))) return undefined;
  const remembered = primaries.find(({ report }) => report.id === group.memory.primaryId);
  if (remembered || silent.length > 0) return remembered;
  return (
    primaries.find(({ report }) => nodes.some((other) => other.report.follows === report.id)) ??
    primaries.find(({ report }) => !report.held) ??
    primaries.find(({ member }) => member.fate !== 'leave')
  );
}

/** The primary, once clients can reach it. */
export const leaderOf = <R extends NodeReport>({ primary }: ShardState<R>): Node<R> | undefined =>
  primary?.report.held ? undefined : primary;

export const isInStep = ({ report }: Node, leader: Node | undefined): boolean =>
  leader !== undefined && report.follows === leader.report.id && report.link === 'up' && !report.held;

export function viewOf(state: ShardState): View {
  const { group, nodes } = state;
  const leader = leaderOf(state);
  const { primary, primaryId } = leader ? { primary: leader.member.name, primaryId: leader.report.id } : group.memory;
  const viewOfMember = (member: Member): MemberView => {
    const node = nodes.find((candidate) => candidate.member === member);
    // Replicas have no vote, so one can go as soon as the data is known to be with a primary that stays.
    const isSpare = leader !== undefined && leader.member.fate !== 'leave' && !node?.report.slots.length;
    return {
      serving: node && (node === leader || isInStep(node, leader)),
      role: node && (node === leader ? 'primary' : node.report.follows && 'secondary'),
      counted: !(member.fate === 'leave' && isSpare),
    };
  };
  return {
    available: leader !== undefined && leader.report.healthy && leader.report.covered,
    leader: leader?.member.name,
    members: new Map(group.members.map((member) => [member.name, viewOfMember(member)])),
    memory: primary && primaryId ? { primary, primaryId } : {},
  };
}
