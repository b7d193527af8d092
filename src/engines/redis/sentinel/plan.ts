// Decides what each Sentinel has to be told about one replicated group. Pure: the driver carries it out.
//
// Sentinels tell each other of a new primary, and of themselves, by publishing a hello. Keelson sends the same message,
// in their names. That takes no round of gossip, and it is the only way to give a Sentinel an epoch.
import type { Group, Member, Reports } from '../../engine.ts';
import { type Address, addressOf, isAt, NOWHERE, wordsOf } from '../address.ts';
import type { Command } from '../connection.ts';
import { INTERNAL_ACCOUNT } from '../connections.ts';
import { PORT } from '../flavours.ts';
import { isEnding, type Picture, stays } from '../replication/picture.ts';
import { type SentinelReport, TIMINGS, type Watch } from './report.ts';

export interface Briefing {
  readonly member: Member;
  readonly commands: readonly Command[];
  /** Present if it starts afresh: the replicas that it must then find. */
  readonly rediscovers?: readonly Address[];
}

type Sender = Pick<SentinelReport, 'id' | 'announced'>;

/** Stands in as the sender for a Sentinel that has no peer, and is then forgotten. */
const NOBODY: Sender = { id: '0'.repeat(40), announced: NOWHERE };

export function planBriefings(sentinels: Group, reports: Reports<SentinelReport>, data: Picture): Briefing[] {
  // Any of these commands would cut a failover short.
  if (data.failingOver) return [];
  const briefings = sentinels.members.filter(stays).flatMap((member) => brief(sentinels, reports, data, member) ?? []);
  // A Sentinel that knows no replica cannot fail over, so only one at a time is made to forget any that it could use.
  const harmless = briefings.filter(
    ({ member, rediscovers = [] }) =>
      !rediscovers.some((address) => data.watches.get(member.name)?.replicas.includes(address)),
  );
  return harmless.length > 0 ? harmless : briefings.slice(0, 1);
}

function brief(
  sentinels: Group,
  reports: Reports<SentinelReport>,
  data: Picture,
  member: Member,
): Briefing | undefined {
  const {
    group: { name, accounts },
    leader,
    epoch,
  } = data;
  const account = accounts[INTERNAL_ACCOUNT];
  if (!leader || !account || !reports.has(member.name) || isEnding(member)) return undefined;
  const watch = data.watches.get(member.name);
  const primary = addressOf(leader, PORT.server);
  const others = sentinels.members.filter((other) => stays(other) && other.name !== member.name);
  const peers = others.flatMap((other) => reports.get(other.name) ?? []);

  const hello = ({ id, announced }: Sender): Command => [
    'PUBLISH',
    '__sentinel__:hello',
    [...wordsOf(announced), id, epoch, name, ...wordsOf(primary), epoch].join(),
  ];
  const wanted = settingsOf(sentinels);
  const configure: Command[] = [
    ['SENTINEL', 'SET', name, 'auth-user', account.username, 'auth-pass', account.password, ...wanted.flat()],
    ...(peers.length > 0 ? peers.map(hello) : [hello(NOBODY), ['SENTINEL', 'RESET', name] as const]),
  ];
  const monitor: Command = ['SENTINEL', 'MONITOR', name, ...wordsOf(primary), quorumOf(sentinels)];
  if (!watch) return { member, commands: [monitor, ...configure], rediscovers: linkedReplicas(data) };
  if (watch.epoch < epoch) return { member, commands: configure };
  if (watch.primaryIsDown || watch.primary !== primary) return undefined;

  // A Sentinel never forgets anyone by itself, and looks for replicas only every ten seconds, even after a reset.
  // One that starts afresh looks at once. The commands arrive together, so no client finds the primary unknown.
  const strangers = Object.keys(watch.peers).filter((known) => !peers.some(({ id }) => id === known));
  if (strangers.length > others.length - peers.length || !knowsReplicas(watch, data))
    return {
      member,
      commands: [['SENTINEL', 'REMOVE', name], monitor, ...configure],
      rediscovers: linkedReplicas(data),
    };

  const commands = [
    ...wanted
      .filter(([key, value]) => watch.settings[key] !== value)
      .map((setting): Command => ['SENTINEL', 'SET', name, ...setting]),
    ...peers.filter(({ id, announced }) => watch.peers[id] !== announced).map(hello),
  ];
  return commands.length > 0 ? { member, commands } : undefined;
}

/** A majority of all that should exist, so that a Sentinel which has forgotten some still cannot act in a minority. */
const quorumOf = ({ members }: Group): string => String(Math.floor(members.filter(stays).length / 2) + 1);

function settingsOf(sentinels: Group): (readonly [string, string])[] {
  const timings = Object.entries(TIMINGS).map(
    ([key, value]) => [key, String(Number(sentinels.parameters[key] ?? value))] as const,
  );
  return [['quorum', quorumOf(sentinels)], ...timings];
}

/** A Sentinel learns of replicas from the primary alone. */
const listedReplicas = ({ reports, leader }: Picture) => (leader && reports.get(leader.name)?.replicas) ?? [];

function linkedReplicas(data: Picture): Address[] {
  const addresses = data.followers.map((member) => addressOf(member, PORT.server));
  return addresses.filter((address) => listedReplicas(data).includes(address));
}

/** Whether it knows every linked replica, and no ghost. A member's old address can wait until its new one is due. */
function knowsReplicas({ replicas }: Watch, data: Picture): boolean {
  const away = data.group.members.length - 1 - data.followers.length;
  const ghosts = replicas.filter((address) => !listedReplicas(data).includes(address));
  // It would soon tell a "replica" at the primary's own address to follow itself.
  const isPrimary = (address: Address) => data.leader && isAt(data.leader, PORT.server, address);
  return (
    linkedReplicas(data).every((address) => replicas.includes(address)) &&
    ghosts.length <= away &&
    !ghosts.some(isPrimary)
  );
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
