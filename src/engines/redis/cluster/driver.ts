// Asks the members of one shard how they are, and carries out the plans for them.
import { isIP } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { done, type Driver, type Group, type Link, type Member, type Move, type Reports, wait } from '../../engine.ts';
import { hasCertificate } from '../../tls.ts';
import { accountsMove } from '../accounts.ts';
import { type Connection, parseInfo } from '../connection.ts';
import { type Flavour, PORT } from '../flavours.ts';
import type { Settings, Tuning } from '../settings.ts';
import { step } from '../step.ts';
import { reloadThrough } from '../tls.ts';
import { NodeConnections, readTable } from './connections.ts';
import { handOver, promote } from './election.ts';
import { type Action, copiesFrom, type Plan, planHandOver, planMembership, planStop } from './membership.ts';
import { Prober, type ShardReport, sourceOf } from './probe.ts';
import { type Node, type ShardState, stateOf, viewOf } from './shard.ts';
import type { Table } from './table.ts';
import { inTurn } from './turns.ts';

export const BUS = { port: 16_379, advertised: 'advertised-bus' } as const;

const POLL_MS = 10;

type Planner = (state: ShardState) => Plan;

/** Nodes reach each other by address only. A load balancer's host name is for clients alone. */
function announcementOf({ pod, exposed }: Partial<Member>): Settings {
  const outside = exposed === 'pending' ? undefined : exposed;
  const { [BUS.advertised]: bus = BUS.port, ...others } = outside?.ports ?? {};
  const hostname = outside && !isIP(outside.host) ? outside.host : '';
  const port = String(Object.values(others)[0] ?? PORT.server);
  return {
    'cluster-announce-ip': (hostname ? undefined : outside?.host) ?? pod?.status?.podIP ?? '',
    'cluster-announce-port': port,
    'cluster-announce-tls-port': pod && hasCertificate(pod) ? port : '0',
    'cluster-announce-bus-port': String(bus),
    'cluster-announce-hostname': hostname,
    'cluster-preferred-endpoint-type': hostname ? 'hostname' : 'ip',
  };
}

export const ANNOUNCED = Object.keys(announcementOf({}));

export function connect(flavour: Flavour, tuning: Tuning, link: Link): Driver<ShardReport> {
  let members: readonly Member[] = [];
  // When a primary ends, its replicas have the news that matters.
  const connections = new NodeConnections(link.dial.bind(link), () =>
    members.forEach(({ name }) => link.changed(name)),
  );

  const prober = new Prober(flavour, ANNOUNCED);

  /** Reports can be seconds old, and older still after a wait for the turn, so a step first plans again on new ones. */
  async function confirm(action: Action, { group, nodes }: ShardState, planner: Planner, signal: AbortSignal) {
    const ask = async ({ member, pod }: Node) =>
      [member.name, await prober.ask(await connections.to(group, pod, signal), group, signal, true)] as const;
    const again = planner(stateOf(group, new Map(await Promise.all(nodes.map(ask)))));
    if (!isDeepStrictEqual(gistOf(again), gistOf(action))) throw new Error('the shard has changed in the meantime');
  }

  function carryOut(state: ShardState, planner: Planner): Move {
    const plan = planner(state);
    if (plan.kind === 'done' || plan.kind === 'wait') return plan;
    const { group, pod, member } = plan.node;
    const onNode = (reason: string, message: string, run: (on: Connection, signal: AbortSignal) => Promise<unknown>) =>
      step(reason, message, async (signal) => {
        await confirm(plan, state, planner, signal);
        await run(await connections.to(group, pod, signal), signal);
      });
    const inItsTurn = (move: Move): Move =>
      move.kind === 'step' ? { ...move, run: () => inTurn(pod, move.run) } : move;
    switch (plan.kind) {
      case 'admit':
        return onNode('Admit', `Opening ${member.name} to clients`, (connection, signal) =>
          connection.call(['CONFIG', 'SET', hasCertificate(pod) ? 'tls-port' : 'port', PORT.server], signal),
        );
      case 'join':
        return onNode('Join', `Making ${member.name} a replica of ${plan.primary.member.name}`, (connection, signal) =>
          join(connection, plan.primary, signal),
        );
      case 'handOver':
        return inItsTurn(
          onNode('Switchover', `Handing over to ${member.name}`, async (connection, signal) => {
            await handOver(
              connection,
              await connections.to(group, plan.primary.pod, signal),
              plan.primary.report.method,
              signal,
            );
          }),
        );
      case 'promote':
        return inItsTurn(
          onNode('Failover', `Promoting ${member.name}, which has the newest data`, (connection, signal) =>
            promote(connection, () => confirm(plan, state, planner, signal), signal),
          ),
        );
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
      carryOut(stateOf(group, reports), planMembership),
    ];
    return (
      moves.find(({ kind }) => kind !== 'done') ??
      (unexposed ? wait(`Waiting for the Service of ${unexposed.name} to get an outside address`) : done)
    );
  }

  return {
    async probe(pod, group, signal, thorough) {
      members = group.members;
      return prober.ask(await connections.to(group, pod, signal), group, signal, thorough);
    },
    view(group, reports) {
      const view = viewOf(stateOf(group, reports));
      return { ...view, memory: { ...view.memory, ...tuning.memory(group, reports, announcementOf) } };
    },
    converge,
    mayStop: (group, reports, member) => carryOut(stateOf(group, reports), (state) => planStop(state, member)),
    handOver: (group, reports, candidate) =>
      carryOut(stateOf(group, reports), (state) => planHandOver(state, candidate)),
    reloadCertificates: reloadThrough(connections, link),
    close: () => connections.close(),
  };
}

const gistOf = (plan: Plan) => [
  plan.kind,
  'node' in plan && plan.node.report.id,
  'primary' in plan && plan.primary.report.id,
];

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
