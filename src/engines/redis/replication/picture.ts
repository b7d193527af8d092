// Who leads a replicated group, from what its servers and its Sentinels say. Pure.
//
// Sentinel and Keelson both name primaries: Sentinel when one has failed, Keelson when one is handed over or has come
// back as a replica. They share Sentinel's own epochs, so the later word always wins and neither undoes the other's.
import type { Group, Member, Memory, MemberView, Peer, Reports } from '../../engine.ts';
import { type Address, isAt } from '../address.ts';
import { PORT } from '../flavours.ts';
import type { SentinelReport, Watch } from '../sentinel/report.ts';
import { type DataReport, isEligible } from './report.ts';

export type Sentinels = Pick<Peer<SentinelReport>, 'heard'>;

export interface Picture {
  readonly group: Group;
  readonly reports: Reports<DataReport>;
  /** The highest epoch that anyone knows. */
  readonly epoch: number;
  /** Who was named in that epoch. Absent before the first, or when the address named is no longer anyone's. */
  readonly named?: Member;
  /** The named member, if it says that it is a primary. */
  readonly leader?: Member;
  /** The members that are receiving the leader's writes. */
  readonly followers: readonly Member[];
  /** What each Sentinel that answers knows of this group, by its pod's name. */
  readonly watches: ReadonlyMap<string, Watch | undefined>;
  readonly hasSentinels: boolean;
  /** Whether so many Sentinels answer that no failover can have happened unheard of. */
  readonly sentinelsHeard: boolean;
  readonly failingOver: boolean;
}

const EARLIER_HISTORIES = 8;

export const stays = ({ fate }: Member): boolean => fate !== 'leave';
export const isEnding = ({ pod }: Member): boolean => pod?.metadata.deletionTimestamp !== undefined;

export function pictureOf(group: Group, reports: Reports<DataReport>, sentinels: Sentinels | undefined): Picture {
  const { members, memory } = group;
  const voters = sentinels?.heard?.group.members.filter(stays) ?? [];
  const watches = new Map(
    voters.flatMap(({ name }) => {
      const report = sentinels?.heard?.reports.get(name);
      return report ? [[name, report.watches[group.name]] as const] : [];
    }),
  );
  const known = [...watches.values()].flatMap((watch) => watch ?? []);
  const claims = [
    { epoch: Number(memory.epoch ?? 0), member: members.find(({ name }) => name === memory.primary) },
    ...members.map((member) => ({ epoch: reports.get(member.name)?.appointed ?? 0, member })),
    // A majority has already agreed to a chosen replica's promotion. Sentinel announces it up to a second later.
    ...known.map(({ epoch, primary, chosen }) => ({
      epoch: chosen ? epoch + 1 : epoch,
      member: members.find((member) => isAt(member, PORT.server, chosen ?? primary)),
    })),
  ];
  const { epoch, member: named } = claims.reduce((best, claim) => (claim.epoch > best.epoch ? claim : best));
  const report = named && reports.get(named.name);
  const leader = report && !report.upstream ? named : undefined;
  const follows = ({ name }: Member) =>
    leader && reports.get(name)?.linked && isAt(leader, PORT.server, reports.get(name)?.upstream);
  const followers = members.filter(follows);
  return {
    group,
    reports,
    epoch,
    named,
    leader,
    followers,
    watches: new Map([...watches].map(([name, watch]) => [name, watch && inTouch(watch, followers, reports)])),
    hasSentinels: sentinels !== undefined,
    sentinelsHeard: !sentinels || watches.size * 2 > voters.length,
    failingOver: known.some(({ failingOver }) => failingOver),
  };
}

/**
 * Leaves out a replica of which the Sentinel has heard only an earlier process. Where a pod's successor keeps its
 * address, as behind a Service, the Sentinel's dial can hang for 15 s, and it cannot promote that replica meanwhile.
 */
function inTouch(watch: Watch, followers: readonly Member[], reports: Reports<DataReport>): Watch {
  const isOutdated = (address: Address) => {
    const [heard, member] = [watch.runIds[address], followers.find((one) => isAt(one, PORT.server, address))];
    return heard && member && heard !== reports.get(member.name)?.runId;
  };
  return { ...watch, replicas: watch.replicas.filter((address) => !isOutdated(address)) };
}

/** Whether a primary needs a replica in order to take writes. It starts only once there is one to spare. */
export function isFenced({ group, followers }: Picture): boolean {
  return group.members.filter(stays).length > 2 && (group.memory.fenced === 'yes' || followers.length > 1);
}

/** The histories that primaries have been seen writing, the latest first. */
export const lineageOf = ({ memory }: Group): string[] =>
  [memory.history, ...(memory.earlier?.split(' ') ?? [])].filter((history) => history !== undefined);

/** Whether it can have any of the data. A member is linked only after it has answered, and that is remembered first. */
export const hasJoined = ({ memory, founding }: Group, { id }: Member): boolean =>
  memory.joined?.split(' ').includes(String(id)) ?? !founding;

/** Only a primary that has been seen is remembered. */
export function memoryOf(picture: Picture): Memory {
  const { group, reports, leader } = picture;
  const { primary, epoch, history } = leader
    ? { primary: leader.name, epoch: String(picture.epoch), history: reports.get(leader.name)?.position?.history }
    : group.memory;
  const earlier = lineageOf(group).filter((one) => one !== history);
  const joined = group.members.filter((member) => reports.has(member.name) || hasJoined(group, member));
  return {
    ...(primary && epoch && history && { primary, epoch, history }),
    ...(earlier.length > 0 && { earlier: earlier.slice(0, EARLIER_HISTORIES).join(' ') }),
    joined: joined.map(({ id }) => id).join(' '),
    ...(isFenced(picture) && { fenced: 'yes' }),
  };
}

export function memberViewOf(picture: Picture, member: Member): MemberView {
  const { reports, leader, followers } = picture;
  const report = reports.get(member.name);
  const counted = stays(member) || !canSpare(picture, member);
  if (!report) return { counted };
  if (member === leader) return { counted, serving: true, role: 'primary' };
  const serving = followers.includes(member);
  // A primary that has been replaced gets no role, which takes it out of the Service at once.
  return { counted, serving, role: serving || (report.upstream && isEligible(report)) ? 'secondary' : undefined };
}

/** A member may go once another leads, Sentinel cannot promote it, and the leader does not need it to take writes. */
function canSpare(picture: Picture, member: Member): boolean {
  const { group, reports, leader, followers, failingOver } = picture;
  if (!leader || !stays(leader) || failingOver) return false;
  const report = reports.get(member.name);
  const needed = Number(reports.get(leader.name)?.settings['min-replicas-to-write']);
  // A number that the user has set would never come down.
  const isNeeded = followers.filter(stays).length < needed && !('min-replicas-to-write' in group.parameters);
  return !report || (!isEligible(report) && !isNeeded);
}
