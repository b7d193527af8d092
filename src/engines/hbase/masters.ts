// What the masters' reports add up to, and which of them has to step down. Pure.
import { done, type Group, type Member, type MemberView, type Move, type Reports, type View, wait } from '../engine.ts';
import { MASTER } from './daemons.ts';
import type { SettingsReport } from './settings.ts';

export interface MasterReport extends SettingsReport {
  /** Absent while it starts, takes over or stops. */
  readonly role?: 'active' | 'standby';
  /** The host that it takes to be the active master. */
  readonly follows?: string;
  /** The hosts of the region servers that are alive. Only the active master knows them. */
  readonly live?: readonly string[];
}

/** A master that has lost its place can take a moment to notice. The standbys know who has it now. */
export function activeOf({ members }: Group, reports: Reports<MasterReport>): Member | undefined {
  const followers = ({ host }: Member) => [...reports.values()].filter(({ follows }) => follows === host).length;
  return members
    .filter(({ name }) => reports.get(name)?.role === 'active')
    .toSorted((a, b) => followers(b) - followers(a))[0];
}

/** The active master, as a region server's driver has heard of it. */
export function masterOf({ peers }: Group): { readonly member: Member; readonly report?: MasterReport } | undefined {
  const heard = peers.find(({ engine }) => engine === MASTER.engine)?.heard;
  const member = heard && activeOf(heard.group, heard.reports);
  return member && { member, report: heard.reports.get(member.name) };
}

export function viewOfMasters(group: Group, reports: Reports<MasterReport>): View {
  const active = activeOf(group, reports);
  const memberView = (member: Member): MemberView => {
    const report = reports.get(member.name);
    const role = report?.role === 'active' && member !== active ? undefined : report?.role;
    return { role, serving: report && role !== undefined, counted: active && member === active };
  };
  return {
    available: active !== undefined,
    leader: active?.name,
    members: new Map(group.members.map((member) => [member.name, memberView(member)])),
  };
}

export type HandOver =
  | Exclude<Move, { kind: 'step' }>
  /** Stop these, in this order. */
  | { readonly kind: 'stop'; readonly masters: readonly Member[]; readonly message: string };

/**
 * HBase has no way to name a successor: the standbys race for the place that the active master leaves. So those that
 * must not win are stopped just before it, and a JVM takes far longer to come back than the race does.
 */
export function planHandOver(group: Group, reports: Reports<MasterReport>, candidate?: Member): HandOver {
  const active = activeOf(group, reports);
  if (!active) return wait('Waiting for an active master');
  const others = group.members.filter(({ name, fate }) => name !== active.name && fate !== 'leave');
  // A master whose pod is deleted gives its place up as it stops, which is all that it could be asked to do. One that
  // is only due for a new pod hands over first: some settings fail only an active master, and it still has the old ones.
  const stopsAnyway = active.pod?.metadata.deletionTimestamp;
  if (others.length === 0 || (stopsAnyway && !candidate)) return done;

  const standbys = group.members.filter(({ name }) => reports.get(name)?.role === 'standby');
  const heirs = standbys.filter(
    ({ name, fate, pod }) => fate !== 'leave' && !pod?.metadata.deletionTimestamp && name === (candidate?.name ?? name),
  );
  if (heirs.length === 0) return wait(`Waiting for ${candidate?.name ?? 'another master'} to stand by`);
  return {
    kind: 'stop',
    masters: [...standbys.filter((standby) => !heirs.includes(standby)), active],
    message: `Handing over from ${active.name}${candidate ? ` to ${candidate.name}` : ''}`,
  };
}
