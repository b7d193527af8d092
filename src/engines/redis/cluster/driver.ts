// Asks the members of one shard how they are, and carries out the plans for them.
import { isIP } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { done, type Driver, type Group, type Link, type Member, type Move, type Reports, wait } from '../../engine.ts';
import { accountsMove } from '../accounts.ts';
import { type Connection, parseInfo } from '../connection.ts';
import { type Flavour, PORT } from '../flavours.ts';
import { askServer, type ServerReport } from '../server.ts';
import type { Settings, Tuning } from '../settings.ts';
import { step } from '../step.ts';
import { NodeConnections, readTable } from './connections.ts';
import { handOver, promote } from './election.ts';
import { copiesFrom, type Plan, planHandOver, planMembership, planStop } from './membership.ts';
import { methodOf, readJobs } from './move-atomically.ts';
import { type NodeReport, reportOf } from './report.ts';
import { type Node, stateOf, viewOf } from './shard.ts';
import type { Table } from './table.ts';
import { inTurn } from './turns.ts';

export const BUS = { port: 16_379, advertised: 'advertised-bus' } as const;

const POLL_MS = 10;

type ShardReport = NodeReport & ServerReport;

/** Nodes reach each other by address only. A load balancer's host name is for clients alone. */
function announcementOf({ pod, exposed }: Partial<Member>): Settings {
  const outside = exposed === 'pending' ? undefined : exposed;
  const { [BUS.advertised]: bus = BUS.port, ...others } = outside?.ports ?? {};
  const hostname = outside && !isIP(outside.host) ? outside.host : '';
  return {
    'cluster-announce-ip': (hostname ? undefined : outside?.host) ?? pod?.status?.podIP ?? '',
    'cluster-announce-port': String(Object.values(others)[0] ?? PORT.server),
    'cluster-announce-bus-port': String(bus),
    'cluster-announce-hostname': hostname,
    'cluster-preferred-endpoint-type': hostname ? 'hostname' : 'ip',
  };
}

export const ANNOUNCED = Object.keys(announcementOf({}));

const sourceOf = (info: ReadonlyMap<string, string>): string => `${info.get('master_host')}:${info.get('master_port')}`;

async function probe(flavour: Flavour, connection: Connection, group: Group, signal: AbortSignal) {
  const [{ info, report }, table, cluster] = await Promise.all([
    askServer(connection, group, ANNOUNCED, signal),
    readTable(connection, signal),
    connection.call(['CLUSTER', 'INFO'], signal).then(parseInfo),
  ]);
  // Half-read data could be taken for none.
  if (report.loading) throw new Error('it is loading its data');
  const method = methodOf(flavour, info);
  const jobs = table.myself.follows ? [] : await readJobs(connection, method, signal);
  const outage = info.get('master_link_down_since_seconds') === '-1' ? 'never' : 'lost';
  const link = table.myself.follows ? (info.get('master_link_status') === 'up' ? 'up' : outage) : undefined;
  const node = reportOf(table, {
    held: Number(info.get('tcp_port')) !== PORT.server,
    hasKeys: [...info.keys()].some((name) => /^db\d+$/.test(name)),
    healthy: cluster.get('cluster_state') === 'ok',
    link,
    source: link && sourceOf(info),
    offset: link === 'lost' ? Number(info.get('slave_repl_offset')) : undefined,
    method,
    migrating: jobs.find(({ running }) => running)?.way,
  });
  return { ...report, ...node };
}

export function connect(flavour: Flavour, tuning: Tuning, link: Link): Driver<ShardReport> {
  let members: readonly Member[] = [];
  // When a primary ends, its replicas have the news that matters.
  const connections = new NodeConnections(link.dial.bind(link), () =>
    members.forEach(({ name }) => link.changed(name)),
  );

  function carryOut(plan: Plan): Move {
    if (plan.kind === 'done' || plan.kind === 'wait') return plan;
    const { group, pod, member } = plan.node;
    const onNode = (reason: string, message: string, run: (on: Connection, signal: AbortSignal) => Promise<unknown>) =>
      step(reason, message, async (signal) => run(await connections.to(group, pod, signal), signal));
    const inItsTurn = (move: Move): Move =>
      move.kind === 'step' ? { ...move, run: () => inTurn(pod, move.run) } : move;
    switch (plan.kind) {
      case 'admit':
        return onNode('Admit', `Opening ${member.name} to clients`, (connection, signal) =>
          connection.call(['CONFIG', 'SET', 'port', PORT.server], signal),
        );
      case 'join':
        return onNode('Join', `Making ${member.name} a replica of ${plan.primary.member.name}`, (connection, signal) =>
          join(connection, plan.primary, signal),
        );
      case 'handOver':
        return inItsTurn(
          onNode('Switchover', `Handing over to ${member.name}`, async (connection, signal) => {
            await handOver(connection, await connections.to(group, plan.primary.pod, signal), signal);
          }),
        );
      case 'promote':
        return inItsTurn(onNode('Failover', `Promoting ${member.name}, which has the newest data`, promote));
      case 'reset':
        return onNode('Reset', `Taking ${member.name} back from another shard`, (connection, signal) =>
          connection.call(['CLUSTER', 'RESET', 'SOFT'], signal),
        );
    }
  }

  function converge(group: Group, reports: Reports<ShardReport>): Move {
    const unexposed = group.members.find(({ exposed, fate }) => exposed === 'pending' && fate !== 'leave');
    // A node has its address and its accounts before anyone meets it or logs in.
    const moves = [
      tuning.move(connections, group, reports, announcementOf),
      accountsMove(connections, group, reports),
      carryOut(planMembership(stateOf(group, reports))),
    ];
    return (
      moves.find(({ kind }) => kind !== 'done') ??
      (unexposed ? wait(`Waiting for the Service of ${unexposed.name} to get an outside address`) : done)
    );
  }

  return {
    async probe(pod, group, signal) {
      members = group.members;
      return probe(flavour, await connections.to(group, pod, signal), group, signal);
    },
    view(group, reports) {
      const view = viewOf(stateOf(group, reports));
      return { ...view, memory: { ...view.memory, ...tuning.memory(group, reports, announcementOf) } };
    },
    converge,
    mayStop: (group, reports, member) => carryOut(planStop(stateOf(group, reports), member)),
    handOver: (group, reports, candidate) => carryOut(planHandOver(stateOf(group, reports), candidate)),
    close: () => connections.close(),
  };
}

async function join(connection: Connection, primary: Node, signal: AbortSignal): Promise<void> {
  const { id, address, slots } = primary.report;
  const hasFound = ({ entries }: Table) => isDeepStrictEqual(entries.get(id)?.address, address);
  let table = await readTable(connection, signal);
  if (!hasFound(table)) await connection.call(['CLUSTER', 'MEET', address.ip, address.port, address.bus], signal);
  while (!hasFound(table)) {
    await delay(POLL_MS);
    table = await readTable(connection, signal);
  }
  // A deposed primary can be left with keys, of slots that it no longer has. Only an empty one can become a replica.
  const isDeposed = !table.myself.follows && table.myself.slots.length === 0 && slots.length > 0;
  if (isDeposed && (await connection.call<number>(['DBSIZE'], signal)) > 0) await connection.call(['FLUSHALL'], signal);

  const copies = async () => {
    const source = sourceOf(parseInfo(await connection.call(['INFO', 'replication'], signal)));
    return copiesFrom({ follows: id, source }, primary);
  };
  if (table.myself.follows === id && (await copies())) return;
  await connection.call(['CLUSTER', 'REPLICATE', id], signal);
  // A server may take that for no change, if it follows that id already. It then has to join afresh.
  if (table.myself.follows === id && !(await copies())) await connection.call(['CLUSTER', 'RESET', 'SOFT'], signal);
}
