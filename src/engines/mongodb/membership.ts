// Decides who is in a replica set, who votes and who leads. Pure.
//
// One vote changes in a step, and only once the last change is committed. Any majority of the new voters then overlaps
// any majority of the old, so no write that a majority acknowledged can be lost. Nothing is ever forced.
import { listOfNames } from '../../api/problems.ts';
import { done, type Group, type Member, wait } from '../engine.ts';
import { addressOf } from './access.ts';
import type { Part } from './parts.ts';
import type { Plan } from './plan.ts';
import { type Heard, isWorking, keepsUp, type ReplicaSet, seatOf, votes } from './replica-set.ts';
import type { Seat } from './report.ts';

const MAX_VOTERS = 7;
/** A new configuration spreads with the heartbeats, so at their usual 2 s each change of a vote would take as long. */
const TIMING = { electionTimeoutMillis: 5000, heartbeatIntervalMillis: 500 };
const NOT_VOTING = { votes: 0, priority: 0 };
/** The tag that keeps a member's priority while it has no vote, and so can have none. */
const PRIORITY_TAG = 'keelson-priority';

const votersOf = ({ config }: ReplicaSet): Seat[] => config.members.filter((seat) => seat.votes > 0);

/** The first member founds the set alone, and the others are added only once that is on record. */
export function planWithoutPrimary(group: Group, reports: Heard, part: Part): Plan {
  const [founder] = group.members;
  const areEmpty = [...reports.values()].every(({ state }) => state === 'empty');
  if (!group.founding && areEmpty && reports.size === group.members.length)
    return wait(
      'Every member has lost its data. An empty set is not founded in its place; restore a backup, or delete the Cluster',
    );
  if (!group.founding) return wait('Waiting for a primary. That takes a majority of the voting members');
  if (!founder || !reports.has(founder.name) || !areEmpty) return wait('Waiting for the first primary');
  const config = {
    _id: group.name,
    configsvr: part === 'config-server' || undefined,
    members: [{ _id: founder.id, host: addressOf(founder) }],
    settings: TIMING,
  };
  const message = `Founding the replica set on ${founder.name}`;
  return {
    kind: 'command',
    reason: 'Bootstrap',
    message,
    group,
    member: founder,
    command: { replSetInitiate: config },
  };
}

export function planMembership(set: ReplicaSet): Plan {
  const { group, reports, primary, config } = set;
  if (!set.committed) return wait('Waiting for a majority to take up the last change of members');
  const seated = group.members.filter((member) => seatOf(set, member));
  const staying = group.members.filter(({ fate }) => fate !== 'leave');
  const leaving = seated.filter(({ fate }) => fate === 'leave');

  const newcomers = staying.filter((member) => !seatOf(set, member) && reports.has(member.name));
  if (newcomers.length > 0) {
    const seats = newcomers.map((member) => ({ _id: member.id, host: addressOf(member), ...NOT_VOTING }));
    return reconfigure(set, 'MemberJoin', `Adding ${listOfNames(newcomers)}`, [...config.members, ...seats]);
  }

  // A voter without its data could elect a member that lacks writes which it had once acknowledged itself.
  const isBlank = ({ name, fate }: Member) => fate === 'rebuild' || reports.get(name)?.state === 'syncing';
  const blank = staying.find((one) => one !== primary && votes(set, one) && isBlank(one) && canDoWithout(set, one));
  if (blank) return revote(set, blank, withoutVote, `Taking the vote from ${blank.name} until it has the data`);

  const useless = leaving.find((one) => !(votes(set, one) && isWorking(reports, one)) && canDoWithout(set, one));
  if (useless && useless !== primary) return remove(set, useless);

  // Those that replace a leaver get their votes before it goes, so the number of copies never dips.
  const hopefuls = staying.filter((one) => !votes(set, one) && one.fate !== 'rebuild');
  const ready = hopefuls.find((member) => seatOf(set, member) && isWorking(reports, member));
  if (votersOf(set).length < MAX_VOTERS) {
    if (ready) return revote(set, ready, withVote, `Giving ${ready.name} a vote`);
    if (hopefuls.length > 0) return wait(`Waiting for ${listOfNames(hopefuls)} to copy the data`);
  } else if (ready) {
    const isDown = (one: Member) => !isWorking(reports, one) && !set.following.includes(addressOf(one));
    const down = staying.find((one) => one !== primary && votes(set, one) && isDown(one) && canDoWithout(set, one));
    if (down) return revote(set, down, withoutVote, `Taking the vote from ${down.name}, which is down`);
  }

  const handOver = primary.fate === 'leave' ? planHandOver(set) : done;
  if (handOver.kind === 'hand-over') return handOver;
  const leaver = leaving.find((member) => member !== primary && canDoWithout(set, member));
  if (leaver) return remove(set, leaver);
  if (handOver.kind === 'wait') return handOver;
  const missing = staying.filter((member) => !isWorking(reports, member));
  if (leaving.length > 0)
    return wait(`Keeping ${listOfNames(leaving)}: the rest would have no majority without ${listOfNames(missing)}`);
  return missing.length > 0 ? wait(`Waiting for ${listOfNames(missing)} to catch up`) : done;
}

/** A member that was added by hand has only the primary to speak for it. */
function isUp(set: ReplicaSet, { host }: Seat): boolean {
  const member = set.group.members.find((candidate) => addressOf(candidate) === host);
  return member ? isWorking(set.reports, member) : set.following.includes(host);
}

/** Whether the other voters would have a working majority of their own. */
function canDoWithout(set: ReplicaSet, member: Member): boolean {
  const rest = votersOf(set).filter(({ host }) => host !== addressOf(member));
  return rest.filter((seat) => isUp(set, seat)).length > rest.length / 2;
}

function reconfigure({ group, primary, config }: ReplicaSet, reason: string, message: string, members: Seat[]): Plan {
  // The server refuses a version that is not the next, so a plan made from an old report changes nothing.
  const command = { replSetReconfig: { ...config, term: undefined, version: config.version + 1, members } };
  return { kind: 'command', reason, message, group, member: primary, command };
}

const withoutVote = (seat: Seat): Seat => ({
  ...seat,
  ...NOT_VOTING,
  tags: { ...seat.tags, [PRIORITY_TAG]: String(seat.priority) },
});

function withVote(seat: Seat): Seat {
  const { [PRIORITY_TAG]: priority = 1, ...tags } = seat.tags ?? {};
  const mayLead = !seat.hidden && !seat.secondaryDelaySecs && seat.buildIndexes !== false;
  return { ...seat, votes: 1, priority: mayLead ? Number(priority) : 0, tags };
}

function revote(set: ReplicaSet, member: Member, change: (seat: Seat) => Seat, message: string): Plan {
  const seats = set.config.members.map((seat) => (seat === seatOf(set, member) ? change(seat) : seat));
  return reconfigure(set, 'MemberVote', message, seats);
}

function remove(set: ReplicaSet, member: Member): Plan {
  const seats = set.config.members.filter((seat) => seat !== seatOf(set, member));
  return reconfigure(set, 'MemberLeave', `Taking ${member.name} out of the replica set`, seats);
}

export function planHandOver(set: ReplicaSet, candidate?: Member): Plan {
  const { group, reports, primary } = set;
  const others = group.members.filter((member) => member !== primary);
  const heirs = others.filter(({ fate }) => fate !== 'leave');
  if (heirs.length === 0 || candidate === primary) return done;
  // It has been told to shut down, and so is choosing a successor already, whom a freeze might bar.
  if (primary.pod?.metadata.deletionTimestamp) return wait(`Waiting for ${primary.name} to step down`);
  if (candidate && !seatOf(set, candidate)?.priority)
    return wait(`${candidate.name} has no vote or no priority, so it cannot be elected`);

  const electable = others.filter((member) => seatOf(set, member)?.priority && isWorking(reports, member));
  const to = (candidate ? [candidate] : heirs).find((member) => electable.includes(member) && keepsUp(set, member));
  if (!to)
    return wait(`Waiting for ${candidate?.name ?? 'a secondary'} to catch up and take over from ${primary.name}`);
  const message = `Moving the primary from ${primary.name} to ${to.name}`;
  const rivals = electable.filter((member) => member !== to);
  return { kind: 'hand-over', reason: 'Switchover', message, group, from: primary, to, rivals };
}

export function planStop(set: ReplicaSet, member: Member): Plan {
  const others = set.group.members.filter((other) => other !== member);
  if (member.fate === 'rebuild') {
    if (others.length === 0) return wait(`${member.name} has the only copy of the data`);
    return votes(set, member) || !set.committed ? wait(`Waiting for ${member.name} to give up its vote`) : done;
  }
  const behind = others.filter((other) => votes(set, other) && !keepsUp(set, other));
  return behind.length > 0 ? wait(`Waiting for ${listOfNames(behind)} to catch up`) : done;
}

/** Of two members, one with a lost volume leaves no primary, but the other has every write that both acknowledged. */
export function planStopWithoutPrimary(group: Group, reports: Heard, member: Member): Plan {
  const others = group.members.filter((other) => other !== member);
  const isRepair = member.fate === 'rebuild' && !isWorking(reports, member);
  return isRepair && others.length > 0 && others.every((other) => isWorking(reports, other))
    ? done
    : wait(`Waiting for a primary before stopping ${member.name}`);
}
