// Carries out the plans for a whole cluster's slots.
import { setTimeout as delay } from 'node:timers/promises';
import { allOf } from '../../../kube/together.ts';
import type { Link, Move } from '../../engine.ts';
import type { Sharder } from '../../sharder.ts';
import type { Command } from '../connection.ts';
import type { Flavour } from '../flavours.ts';
import type { Transfer } from './balance.ts';
import { NodeConnections, readTable } from './connections.ts';
import {
  type Action,
  describeMoves,
  holdingsOf,
  type Introduction,
  type Keeper,
  keepersOf,
  planLayout,
} from './layout.ts';
import { cancelJobs, moveAtomically } from './move-atomically.ts';
import { type End, moveKeys, setSlots, slotsWithKeys } from './move-keys.ts';
import { awaitCopy, type Receiver } from './receiver.ts';
import type { NodeReport } from './report.ts';
import { amendmentsOf, type Roster } from './roster.ts';
import { senderOf } from './send-keys.ts';
import type { Node } from './shard.ts';
import { SLOTS, slotsIn } from './slots.ts';
import { inTurn } from './turns.ts';

/** How long a step goes on moving data. A hand-over waits that long for its turn. */
const STINT_MS = 1500;
/** For a server that has stopped answering, or one very large key. */
const DEADLINE_MS = 30_000;
const NODES_PER_STEP = 64;
const GOSSIP_PAUSE_MS = { first: 50, longest: 2000 };

type Reach = (node: Node) => Promise<End>;
type Work = (reach: Reach, signal: AbortSignal) => Promise<unknown>;

export function shard(flavour: Flavour, dial: Link['dial'], warn: (message: string) => void): Sharder<NodeReport> {
  const closed = new AbortController();
  /** How many steps in a row have been introductions. */
  let rounds = 0;

  /** Connections last for one step, so that an idle sharding costs none, and no probe queues behind a move. */
  async function connected(work: Work): Promise<void> {
    const connections = new NodeConnections(dial);
    const signal = AbortSignal.timeout(DEADLINE_MS);
    const close = () => connections.close();
    closed.signal.throwIfAborted();
    closed.signal.addEventListener('abort', close);
    await work(
      async (node) => ({ node, connection: await connections.to(node.group, node.pod, signal) }),
      signal,
    ).finally(() => {
      closed.signal.removeEventListener('abort', close);
      close();
    });
  }

  function step(message: string, work: Work, turnOf?: Node): Move {
    const run = () => (turnOf ? inTurn(turnOf.pod, () => connected(work)) : connected(work));
    return { kind: 'step', reason: 'Reshard', message, run };
  }

  async function introduce({ nodes, roster }: Introduction, reach: Reach, signal: AbortSignal): Promise<void> {
    const first = (rounds * NODES_PER_STEP) % Math.max(nodes.length, 1);
    const due = [...nodes.slice(first), ...nodes.slice(0, first)].slice(0, NODES_PER_STEP);
    await everyOne(due, async (node) => amend(await reach(node), roster, signal));
    await delay(Math.min(GOSSIP_PAUSE_MS.first + 5 * rounds++, GOSSIP_PAUSE_MS.longest));
  }

  async function transfer(
    { from: source, to: leader, slots, replicas = [] }: Transfer<Node> & Partial<Keeper>,
    isSettling: boolean,
    reach: Reach,
    signal: AbortSignal,
  ): Promise<void> {
    const [from, to] = await Promise.all([reach(source), receiverOf({ leader, replicas }, reach)]);
    const until = performance.now() + STINT_MS;
    const { method } = source.report;
    if (!isSettling && method !== 'keys' && method === leader.report.method) {
      return moveAtomically(from, to, slots, until, signal);
    }
    const sender = await senderOf(flavour, from, to, warn, signal);
    return moveKeys({ from, to, sender, isSettling }, slots, until, signal);
  }

  function carryOut(action: Action): Move {
    switch (action.kind) {
      case 'grant':
        return step('Handing out the slots', (reach, signal) =>
          everyOne(action.grants.slice(0, NODES_PER_STEP), async ({ to, slots }) =>
            (await reach(to)).connection.call(['CLUSTER', 'ADDSLOTSRANGE', ...slots.flat()], signal),
          ),
        );
      case 'introduce':
        return step(action.trouble ?? 'Waiting for all the nodes to know each other', (reach, signal) =>
          introduce(action, reach, signal),
        );
      case 'move':
        return step(
          describeMoves(action.transfers),
          (reach, signal) => everyOne(action.transfers, (one) => transfer(one, false, reach, signal)),
          action.transfers[0]?.from,
        );
      case 'settle':
        return step(
          describeMoves([action.transfer]),
          (reach, signal) =>
            allOf([
              transfer(action.transfer, true, reach, signal),
              ...(action.meanwhile ? [introduce(action.meanwhile, reach, signal)] : []),
            ]),
          action.transfer.from,
        );
      case 'close':
        return step(`Closing half-moved slots on ${action.node.member.name}`, (reach, signal) =>
          closeSlots(action, reach, signal),
        );
      case 'reclaim':
        return step(`Finding the slots of the keys left on ${action.node.member.name}`, async (reach, signal) =>
          reclaim(await reach(action.node), signal),
        );
      case 'cancel':
        return step('Cancelling a migration that is no longer wanted', async (reach, signal) => {
          await everyOne(action.nodes, async (node) => cancelJobs(await reach(node), signal));
          await delay(GOSSIP_PAUSE_MS.first);
        });
    }
  }

  return {
    converge(shards) {
      const plan = planLayout(shards);
      if (plan.kind !== 'introduce' && plan.kind !== 'settle') rounds = 0;
      return plan.kind === 'done' || plan.kind === 'wait' ? plan : carryOut(plan);
    },
    holdings: holdingsOf,
    async awaitCopies(shards) {
      const waiting = keepersOf(shards);
      while (waiting.length > 0) {
        const due = waiting.splice(0, NODES_PER_STEP);
        await connected((reach, signal) =>
          everyOne(due, async (keeper) => awaitCopy(await receiverOf(keeper, reach), signal)),
        );
      }
    },
    close: () => closed.abort(),
  };
}

/** One failure neither cuts the others short nor ends the step while they run. */
const everyOne = <T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<void> => allOf(items.map(work));

async function amend({ connection }: End, roster: Roster, signal: AbortSignal): Promise<void> {
  const { meet, forget } = amendmentsOf(await readTable(connection, signal), roster);
  const meetings = meet.map(({ ip, port, bus }): Command => ['CLUSTER', 'MEET', ip, port, bus]);
  // Gossip may have had a node forgotten since the table was read. The next report shows what remains.
  await Promise.allSettled(forget.map((id) => connection.call(['CLUSTER', 'FORGET', id], signal)));
  await connection.callAll(meetings, signal);
}

async function receiverOf({ leader, replicas }: Keeper, reach: Reach): Promise<Receiver> {
  const [primary, others] = await Promise.all([reach(leader), Promise.all(replicas.map(reach))]);
  return { ...primary, replicas: others };
}

async function closeSlots({ node, slots, suspects }: Action & { kind: 'close' }, reach: Reach, signal: AbortSignal) {
  let traced = false;
  for (const suspect of suspects.filter((other) => other !== node)) {
    const end = await reach(suspect);
    const begun = await slotsWithKeys(end, slots, signal);
    await end.connection.callAll(setSlots(begun, 'IMPORTING', node.report.id), signal);
    traced ||= begun.length > 0;
  }
  if (!traced) await (await reach(node)).connection.callAll(setSlots(slots, 'STABLE'), signal);
}

/** The slot is then settled toward this node, which merges its keys with the owner's, and drained again whole. */
async function reclaim(end: End, signal: AbortSignal): Promise<void> {
  const { entries } = await readTable(end.connection, signal);
  const littered = new Set(await slotsWithKeys(end, slotsIn([[0, SLOTS - 1]]), signal));
  const commands = [...entries.values()].flatMap(({ id, slots }) =>
    setSlots(
      slotsIn(slots).filter((slot) => littered.has(slot)),
      'IMPORTING',
      id,
    ),
  );
  await end.connection.callAll(commands, signal);
}
