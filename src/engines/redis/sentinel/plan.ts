// Decides what each Sentinel has to be told about one replicated group. Pure: the driver carries it out.
//
// Sentinels tell each other of a new primary, and of themselves, by publishing a hello. Keelson sends the same message,
// in their names. That takes no round of gossip, and unlike removing and adding a primary it keeps the epoch rising.
import type { Group, Member, Reports } from '../../engine.ts';
import { type Address, addressOf, NOWHERE, wordsOf } from '../address.ts';
import type { Command } from '../connection.ts';
import { INTERNAL_ACCOUNT } from '../connections.ts';
import { PORT } from '../flavours.ts';
import { isEnding, type Picture, stays } from '../replication/picture.ts';
import { type SentinelReport, TIMINGS } from './report.ts';

export interface Briefing {
  readonly member: Member;
  readonly commands: readonly Command[];
  /** Present if it is made to forget its replicas: those that it must then find again. */
  readonly rediscovers?: readonly Address[];
}

/** Stands in as the sender for a Sentinel that has no peer. It is forgotten like any that has left. */
const NOBODY = { id: '0'.repeat(40), announced: NOWHERE };

export function planBriefings(sentinels: Group, reports: Reports<SentinelReport>, data: Picture): Briefing[] {
  const briefings = sentinels.members.filter(stays).flatMap((member) => brief(sentinels, reports, data, member) ?? []);
  // A Sentinel that knows no replica cannot fail over, so only one at a time is made to forget any that it could use.
  const isBlind = ({ member, rediscovers }: Briefing) =>
    rediscovers?.length !== 0 &&
    rediscovers?.every((address) => !data.watches.get(member.name)?.replicas.includes(address));
  const harmless = briefings.filter((briefing) => !briefing.rediscovers?.length || isBlind(briefing));
  return harmless.length > 0 ? harmless : briefings.slice(0, 1);
}

function brief(
  sentinels: Group,
  reports: Reports<SentinelReport>,
  data: Picture,
  member: Member,
): Briefing | undefined {
  const { group, leader, epoch } = data;
  const account = group.accounts[INTERNAL_ACCOUNT];
  if (!leader || !account || !reports.has(member.name) || isEnding(member)) return undefined;
  const { name } = group;
  const watch = data.watches.get(member.name);
  const primary = wordsOf(addressOf(leader, PORT.server));
  const others = sentinels.members.filter((other) => stays(other) && other.name !== member.name);
  const peers = others.flatMap((other) => reports.get(other.name) ?? []);
  const hello = ({ id, announced }: typeof NOBODY): Command => [
    'PUBLISH',
    '__sentinel__:hello',
    [...wordsOf(announced), id, epoch, name, ...primary, epoch].join(),
  ];
  // A majority of all that should exist, so that a Sentinel which has forgotten some still cannot act in a minority.
  const quorum = String(Math.floor((others.length + 1) / 2) + 1);
  const wanted = Object.entries(TIMINGS).map(([key, value]) => [
    key,
    String(Number(sentinels.parameters[key] ?? value)),
  ]);
  const settings = [['quorum', quorum], ...wanted].filter(([key = '', value]) => watch?.settings[key] !== value).flat();
  const set = (words: string[]): Command[] => (words.length > 0 ? [['SENTINEL', 'SET', name, ...words]] : []);

  if (!watch || watch.epoch < epoch) {
    // It will hear of another Sentinel's failover by itself, once that has ended.
    if (watch && data.failingOver && [...data.watches.values()].some((other) => other?.epoch === epoch))
      return undefined;
    const monitor: Command[] = watch ? [] : [['SENTINEL', 'MONITOR', name, ...primary, quorum]];
    const login = ['auth-user', account.username, 'auth-pass', account.password];
    const senders = peers.length > 0 ? peers : [NOBODY];
    return { member, commands: [...monitor, ...set([...login, ...settings]), ...senders.map(hello)] };
  }
  if (data.failingOver || watch.primaryIsDown || watch.primary !== primary.join(' ')) return undefined;

  // A Sentinel never forgets anyone by itself, and looks for new replicas only every ten seconds. A reset does both.
  const listed = data.reports.get(leader.name)?.replicas ?? [];
  const replicas = group.members.filter((one) => one !== leader).map((one) => addressOf(one, PORT.server));
  const expected = data.followers
    .map((one) => addressOf(one, PORT.server))
    .filter((address) => listed.includes(address));
  const strangers = Object.keys(watch.peers).filter((known) => !peers.some(({ id }) => id === known));
  const isOutdated =
    strangers.length > others.length - peers.length ||
    strangers.includes(NOBODY.id) ||
    watch.replicas.some((address) => !replicas.includes(address) && !listed.includes(address)) ||
    expected.some((address) => !watch.replicas.includes(address));
  if (isOutdated)
    return {
      member,
      commands: [...set(settings), ['SENTINEL', 'RESET', name], ...peers.map(hello)],
      rediscovers: expected,
    };

  const unmet = peers.filter(({ id, announced }) => watch.peers[id] !== announced);
  const commands = [...set(settings), ...unmet.map(hello)];
  return commands.length > 0 ? { member, commands } : undefined;
}

/** What a Sentinel has to be told whatever the primaries do: its own address, and to stop watching. */
export function planUpkeep(sentinels: Group, reports: Reports<SentinelReport>): Briefing[] {
  return sentinels.members.flatMap((member) => {
    const report = reports.get(member.name);
    if (!report) return [];
    const address = addressOf(member, PORT.sentinel);
    const [host, port] = wordsOf(address);
    const announce = Object.entries(report.announced === address ? {} : { 'announce-ip': host, 'announce-port': port });
    // One that leaves falls silent first, or its hellos would put it back on the others' lists.
    const dropped = stays(member) ? [] : Object.keys(report.watches);
    const commands = [
      ...announce.map((setting): Command => ['SENTINEL', 'CONFIG', 'SET', ...setting]),
      ...dropped.map((name): Command => ['SENTINEL', 'REMOVE', name]),
    ];
    return commands.length > 0 ? [{ member, commands }] : [];
  });
}
