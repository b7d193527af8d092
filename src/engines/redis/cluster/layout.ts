// The next safe step for the slots of all shards, and what a shard that is leaving still holds. Pure.
//
// Who owns a slot is taken from the owner's own word, never from gossip about it.
import { listOfNames } from '../../../api/problems.ts';
import { done, type Move, wait } from '../../engine.ts';
import type { Holding, Shard } from '../../sharder.ts';
import { grantsOf, type Holder, type Transfer, transfersOf } from './balance.ts';
import type { NodeReport } from './report.ts';
import { outOfStep, type Roster, rosterOf } from './roster.ts';
import { isInStep, leaderOf, type Node, type ShardState, stateOf } from './shard.ts';
import { countOf, type Range, rangesOf, sizeOf, SLOTS, slotsIn } from './slots.ts';

/** A shard's primary, and the replicas that are in step with it. */
export interface Keeper {
  readonly leader: Node;
  readonly replicas: readonly Node[];
}

export interface Introduction {
  readonly nodes: readonly Node[];
  readonly roster: Roster;
}

export type Action =
  | { readonly kind: 'grant'; readonly grants: readonly { readonly to: Node; readonly slots: readonly Range[] }[] }
  /** `trouble` is what will remain to be waited for, and is of more use to the reader. */
  | ({ readonly kind: 'introduce'; readonly trouble?: string } & Introduction)
  | { readonly kind: 'move'; readonly transfers: readonly (Transfer<Node> & Pick<Keeper, 'replicas'>)[] }
  /** Finishes moves that were begun key by key. `meanwhile` must not wait for that, which may depend on it. */
  | { readonly kind: 'settle'; readonly transfer: Transfer<Node>; readonly meanwhile?: Introduction }
  /** Closes open slots. `suspects` may hold some of their keys, and one that does is opened in its turn instead. */
  | { readonly kind: 'close'; readonly node: Node; readonly slots: number[]; readonly suspects: readonly Node[] }
  /** Opens the slots in which a node holds keys that it does not own, so that they are settled. */
  | { readonly kind: 'reclaim'; readonly node: Node }
  | { readonly kind: 'cancel'; readonly nodes: readonly Node[] };

export type Plan = Action | Exclude<Move, { kind: 'step' }>;

type Part = ShardState & Holder & { readonly leader?: Node };
type Led = Part & { readonly leader: Node };

interface Layout {
  readonly parts: readonly Part[];
  /** By slot. */
  readonly owners: readonly (Node | undefined)[];
  readonly unowned: readonly number[];
  /** Whether two nodes claim the same slot, as they do for a moment after a move or a failover. */
  readonly disputed: boolean;
}

function layoutOf(shards: readonly Shard<NodeReport>[]): Layout {
  const parts = shards.map(({ group, reports, fate }): Part => {
    const state = stateOf(group, reports);
    const leader = leaderOf(state);
    return { ...state, fate, leader, slots: leader?.report.slots ?? [] };
  });
  const owners = Array.from<Node | undefined>({ length: SLOTS });
  let claimed = 0;
  for (const node of parts.flatMap(({ nodes }) => nodes)) {
    for (const [first, last] of node.report.slots) owners.fill(node, first, last + 1);
    claimed += sizeOf(node.report.slots);
  }
  const unowned = [...owners.keys()].filter((slot) => !owners[slot]);
  return { parts, owners, unowned, disputed: claimed + unowned.length > SLOTS };
}

const isLed = (part: Part): part is Led => part.leader !== undefined;
const replicasOf = ({ nodes, leader }: Part): Node[] => nodes.filter((node) => isInStep(node, leader));
const wantsReplica = ({ group }: Part): boolean => group.members.filter(({ fate }) => fate !== 'leave').length > 1;
const lacksReplica = (part: Part): boolean => wantsReplica(part) && replicasOf(part).length === 0;
const keeperOf = (part: Led): Keeper => ({ leader: part.leader, replicas: wantsReplica(part) ? replicasOf(part) : [] });

/** Any shard that stays may have been sent keys of one that leaves, unless that has never served. */
const heirsOf = (parts: readonly Part[]): Part[] =>
  parts.some(({ fate, group }) => fate !== 'stay' && !group.founding)
    ? parts.filter(({ fate, slots }) => fate === 'stay' && slots.length > 0)
    : [];

export const keepersOf = (shards: readonly Shard<NodeReport>[]): Keeper[] =>
  heirsOf(layoutOf(shards).parts).filter(isLed).map(keeperOf);

const namesOf = (parts: readonly Part[]): string => listOfNames(parts.map(({ group }) => group));

export function planLayout(shards: readonly Shard<NodeReport>[]): Plan {
  const layout = layoutOf(shards);
  const { parts, unowned } = layout;
  const led = parts.filter(isLed);
  // A shard stops founding, for good, when it first sees every slot owned, which is before any client can write. So
  // while all are founding there is no data, and from then on a slot without an owner is one whose data is missing.
  if (unowned.length > 0 && led.length === parts.length && parts.every(({ group }) => group.founding)) {
    return { kind: 'grant', grants: grantsOf(led, unowned).map(({ to, slots }) => ({ to: to.leader, slots })) };
  }
  const trouble = troubleWith(layout);
  const roster = rosterOf(parts);
  const nodes = outOfStep(roster);
  const settling = layout.disputed ? undefined : planSettling(led, layout, roster);
  // Until then, clients of an owner that has forgotten the move cannot see the keys that have left, and make them anew.
  if (settling?.kind === 'settle' && canSettle(settling.transfer, led) && (nodes.length > 0 || trouble)) {
    return { ...settling, meanwhile: { nodes, roster } };
  }
  if (nodes.length > 0 || layout.disputed) return { kind: 'introduce', nodes, roster, trouble };
  if (trouble) return wait(trouble);

  const transfers = transfersOf(led);
  return planRunning(led, transfers) ?? settling ?? planMoves(led, transfers);
}

const canSettle = ({ from, to }: Transfer<Node>, parts: readonly Led[]): boolean =>
  [from, to].every((end) => end.report.healthy && parts.some(({ leader }) => leader === end));

function troubleWith({ parts, unowned, disputed }: Layout): string | undefined {
  const leaderless = parts.filter((part) => !isLed(part));
  if (leaderless.length > 0) return `Waiting for a primary in ${namesOf(leaderless)}`;
  if (disputed) return 'Waiting for the shards to agree on who owns each slot';
  if (unowned.length === 0) return undefined;
  const [[first, last] = []] = rangesOf(unowned);
  return `No shard has the data of ${countOf(unowned.length)}, starting with ${first}-${last}. They are not given to another, which would hide the loss; restore the lost volumes, or assign the slots by hand`;
}

/** An atomic migration goes on by itself. It is stopped if the plan no longer has it, as after an undo. */
function planRunning(parts: readonly Led[], transfers: readonly Transfer<Led>[]): Plan | undefined {
  const busy = parts.filter(({ leader }) => leader.report.migrating);
  if (busy.length === 0) return undefined;
  const ends = { out: new Set(transfers.map(({ from }) => from)), in: new Set(transfers.map(({ to }) => to)) };
  return busy.every((part) => ends[part.leader.report.migrating ?? 'in'].has(part))
    ? wait(describeMoves(transfers.map(({ from, to, slots }) => ({ from: from.leader, to: to.leader, slots }))))
    : { kind: 'cancel', nodes: busy.map(({ leader }) => leader) };
}

/**
 * A half-moved slot is always moved on, never back: the keys that have arrived may have been written to since. After a
 * failover only one end may still know of the move, and by the id of a node that no longer leads.
 */
function planSettling(parts: readonly Led[], { owners }: Layout, roster: Roster): Plan | undefined {
  const leaders = new Map(parts.map(({ group, leader }) => [group, leader]));
  const settle = (from: Node, to: Node, slots: readonly Range[]): Plan => ({
    kind: 'settle',
    transfer: { from, to, slots },
  });

  // A primary that failed just as it gained a slot comes back with that one, of which its successor had not yet heard.
  for (const { nodes, leader } of parts) {
    const deposed = nodes.find((node) => node !== leader && node.report.slots.length > 0);
    if (deposed) return settle(deposed, leader, deposed.report.slots);
  }
  for (const { leader } of parts) {
    const arriving = leader.report.open.filter(({ way, slot }) => way === 'in' && owners[slot] !== leader);
    const from = arriving[0] && owners[arriving[0].slot];
    if (from) return settle(from, leader, rangesOf(arriving.map(({ slot }) => slot).filter((s) => owners[s] === from)));
  }
  const node = parts.find(({ leader }) => leader.report.open.length > 0)?.leader;
  if (!node) return undefined;
  const { open } = node.report;
  const going = open.filter(({ way, slot }) => way === 'out' && owners[slot] === node);
  const peer = roster.nodes.get(going[0]?.peer ?? '');
  const to = peer && leaders.get(peer.group);
  if (to && to !== node)
    return settle(node, to, rangesOf(going.filter((one) => one.peer === peer.report.id).map(({ slot }) => slot)));
  return going.length > 0
    ? { kind: 'close', node, slots: going.map(({ slot }) => slot), suspects: [...leaders.values()] }
    : { kind: 'close', node, slots: open.map(({ slot }) => slot), suspects: [] };
}

/** Each node takes part in one transfer at a time, and the operator holds connections for this many. */
const TRANSFERS_AT_ONCE = 32;

function planMoves(parts: readonly Led[], transfers: readonly Transfer<Led>[]): Plan {
  const ailing = parts.filter(({ leader, group }) => !leader.report.healthy || group.founding);
  if (ailing.length > 0) return wait(`Waiting for ${namesOf(ailing)} to serve`);

  // Keys that had two copies are not sent to where they would have one.
  const safe = transfers.filter(({ to }) => !lacksReplica(to));
  const engaged = new Set<Led>();
  const due = safe.filter(({ from, to }) => !engaged.has(from) && !engaged.has(to) && engaged.add(from).add(to));
  if (due.length > 0) {
    const now = due.slice(0, TRANSFERS_AT_ONCE);
    return {
      kind: 'move',
      transfers: now.map(({ from, to, slots }) => ({
        from: from.leader,
        to: to.leader,
        slots,
        replicas: keeperOf(to).replicas,
      })),
    };
  }
  const awaited = transfers.length > 0 ? [...new Set(transfers.map(({ to }) => to))] : heirsOf(parts);
  const unready = awaited.filter(lacksReplica);
  if (unready.length > 0) return wait(`Waiting for a replica in ${namesOf(unready)}`);

  const littered = parts.find(({ fate, leader }) => fate === 'leave' && leader.report.hasKeys);
  if (!littered) return planNews(parts);
  // After an atomic migration these are old copies, which the server deletes in the background.
  return littered.leader.report.method === 'keys'
    ? { kind: 'reclaim', node: littered.leader }
    : wait(`Waiting for ${littered.group.name} to delete the keys that it has handed over`);
}

/** A node that knows no owner for a slot refuses its keys, where it would otherwise redirect the client. */
function planNews(parts: readonly Led[]): Plan {
  const behind = parts.filter(
    (part) => part.fate === 'stay' && [part.leader, ...replicasOf(part)].some(({ report }) => !report.covered),
  );
  return behind.length > 0 ? wait(`Waiting for ${namesOf(behind)} to learn who owns each slot`) : done;
}

export function describeMoves([first]: readonly Transfer<Node>[]): string {
  return `Moving slots from ${first?.from.group.name} to ${first?.to.group.name}`;
}

export function holdingsOf(shards: readonly Shard<NodeReport>[]): Map<string, Holding> {
  const { parts, disputed } = layoutOf(shards);
  const serving = parts.filter(({ leader }) => leader?.report.healthy);
  const allServed = !disputed && sizeOf(serving.flatMap(({ slots }) => slots)) === SLOTS;
  const allCopied = !heirsOf(parts).some(lacksReplica);
  const openWith = new Set(parts.flatMap(({ leader }) => leader?.report.open.map(({ peer }) => peer) ?? []));

  function holdingOf({ group, nodes, leader }: Part): Holding {
    const slots = new Set(nodes.flatMap(({ report }) => slotsIn(report.slots))).size;
    if (slots > 0) return { kind: 'data', amount: countOf(slots) };
    if (leader?.report.hasKeys) return { kind: 'data', amount: 'keys outside any slot of its own' };
    const isMoving = nodes.some(({ report }) => report.migrating || openWith.has(report.id)) || leader?.report.open[0];
    // Slots are moved only to a shard that has served, so one that never has, and may never start, was given none.
    return allServed && allCopied && !isMoving && (leader || group.founding)
      ? { kind: 'nothing' }
      : { kind: 'unknown' };
  }
  return new Map(parts.filter(({ fate }) => fate !== 'stay').map((part) => [part.group.name, holdingOf(part)]));
}
