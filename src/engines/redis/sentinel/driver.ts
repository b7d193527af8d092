// Keeps a group of Sentinels watching the Cluster's replicated groups, and hears at once when they decide something.
import { listOf } from '../../../api/problems.ts';
import { done, type Driver, type Group, type Link, type Move, type Peer, type Reports, wait } from '../../engine.ts';
import { accountsMove } from '../accounts.ts';
import type { Connection } from '../connection.ts';
import { Connections } from '../connections.ts';
import { PORT } from '../flavours.ts';
import { holdsWithin } from '../poll.ts';
import { pictureOf, stays } from '../replication/picture.ts';
import type { DataReport } from '../replication/report.ts';
import { step } from '../step.ts';
import { type Briefing, planBriefings, planUpkeep } from './plan.ts';
import { askForReplicas, askSentinel, type SentinelReport } from './report.ts';

const REDISCOVERY_MS = 2000;

/** What an added account may do: find the primary and hear of changes. */
const CLIENT_RIGHTS = [
  '&*',
  ...['hello', 'ping', 'client', 'info', 'role', 'subscribe', 'psubscribe'].map((command) => `+${command}`),
  ...['get-master-addr-by-name', 'master', 'masters', 'replicas', 'slaves', 'sentinels'].map(
    (word) => `+sentinel|${word}`,
  ),
];

/** `dataEngine` names the Engine of the components to watch. */
export function connect(link: Link, dataEngine: string): Driver<SentinelReport> {
  const connections = new Connections(link.dial, PORT.sentinel, link.changed);
  const subscriptions = new Connections(link.dial, PORT.sentinel, link.changed);
  const listening = new WeakSet<Connection>();

  function tell(group: Group, briefings: readonly Briefing[], topic: string): Move {
    if (briefings.length === 0) return done;
    const names = briefings.map(({ member }) => member.name);
    return step('Sentinel', `Telling ${listOf(names, 'and')} about ${topic}`, (signal) =>
      Promise.all(
        briefings.map(async ({ member, commands, rediscovers = [] }) => {
          const connection = await connections.to(group, member.pod, signal);
          await connection.callAll(commands, signal);
          const knowsAll = async () => {
            const known = await askForReplicas(connection, topic, signal);
            return rediscovers.every((address) => known.includes(address));
          };
          if (rediscovers.length > 0 && !(await holdsWithin(REDISCOVERY_MS, knowsAll)))
            throw new Error(`${member.name} cannot reach the primary`);
        }),
      ),
    );
  }

  function watchOver(group: Group, reports: Reports<SentinelReport>, { name, heard }: Peer<DataReport>): Move {
    if (!heard) return wait(`Waiting to hear from ${name}`);
    // A component that is stopped has nothing to watch.
    if (!heard.group.founding && heard.group.members.every(({ pod }) => !pod)) return done;
    const data = pictureOf(heard.group, heard.reports, { heard: { group, reports } });
    const move = tell(group, planBriefings(group, reports, data), name);
    if (move.kind !== 'done') return move;
    const isSettled = data.leader && [...data.watches.values()].every((watch) => watch?.primaryIsDown === false);
    return isSettled && !data.failingOver
      ? done
      : wait(`Waiting for ${name} to have a primary that every Sentinel reaches`);
  }

  return {
    async probe(pod, group, signal) {
      // Subscribed before asking, so that no change falls in between.
      const subscription = await subscriptions.to(group, pod, signal);
      if (!listening.has(subscription)) await subscription.listen(() => link.changed(pod.metadata.name), signal);
      listening.add(subscription);
      return askSentinel(await connections.to(group, pod, signal), signal);
    },
    view({ members }, reports) {
      const staying = members.filter(stays);
      const available = staying.filter(({ name }) => reports.has(name)).length * 2 > staying.length;
      const views = members.map((member) => {
        const report = reports.get(member.name);
        const counted = stays(member) || Object.keys(report?.watches ?? {}).length > 0;
        return [member.name, { serving: report && true, counted }] as const;
      });
      return { available, members: new Map(views) };
    },
    converge(group, reports) {
      const watched = group.peers.filter(({ engine }) => engine === dataEngine) as Peer<DataReport>[];
      const unexposed = group.members.find(({ exposed }) => exposed === 'pending');
      const moves = [
        tell(group, planUpkeep(group, reports), 'its place in the group'),
        ...watched.map((peer) => watchOver(group, reports, peer)),
        accountsMove(connections, group, reports, CLIENT_RIGHTS),
        unexposed ? wait(`Waiting for ${unexposed.name} to be given an outside address`) : done,
      ];
      return moves.find(({ kind }) => kind === 'step') ?? moves.find(({ kind }) => kind === 'wait') ?? done;
    },
    // The controller stops a working member only while all the others work and agree, and a Sentinel holds no data.
    mayStop: () => done,
    handOver: () => done,
    close() {
      connections.close();
      subscriptions.close();
    },
  };
}
