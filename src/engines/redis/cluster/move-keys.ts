// Moves slots key by key. While a slot is open its old owner serves the keys that it still has, and sends clients to the
// new owner for all others. So no key is created behind the move, and of two copies the old owner's is the true one.
// That holds only while the slot stays open, and a replica that takes over may not know that it was.
import type { Command, Connection } from '../connection.ts';
import { readTable } from './connections.ts';
import { awaitCopy, checkRoom, type Receiver } from './receiver.ts';
import type { Sender } from './send-keys.ts';
import type { Node } from './shard.ts';
import { type Range, slotsIn } from './slots.ts';

/** One end of a move. */
export interface End {
  readonly node: Node;
  readonly connection: Connection;
}

/** Every node rewrites and syncs its table after each batch, which costs far more than the commands do. */
const BATCH = { slots: 128, keys: 10_000 };
/** How much longer a batch may take, so that a step seldom ends with open slots, which hold up hand-overs. */
const OVERTIME_MS = 3000;

export const setSlots = (slots: readonly number[], ...state: string[]): Command[] =>
  slots.map((slot) => ['CLUSTER', 'SETSLOT', slot, ...state]);

export const countKeys = ({ connection }: End, slots: readonly number[], signal: AbortSignal): Promise<number[]> =>
  Promise.all(slots.map((slot) => connection.call<number>(['CLUSTER', 'COUNTKEYSINSLOT', slot], signal)));

export async function slotsWithKeys(end: End, slots: readonly number[], signal: AbortSignal): Promise<number[]> {
  const counts = await countKeys(end, slots, signal);
  return slots.filter((_, index) => counts[index] !== 0);
}

export interface Passage {
  readonly from: End;
  readonly to: Receiver;
  readonly sender: Sender;
  /** Whether the slots are half-moved. Those are finished even if the receiver is short of memory or replicas. */
  readonly isSettling: boolean;
}

/** Begins no batch after `until`. Slots that are left open are found in the nodes' reports, and finished first. */
export async function moveKeys(passage: Passage, slots: readonly Range[], until: number, signal: AbortSignal) {
  const { from, to, isSettling } = passage;
  const waiting = slotsIn(slots);
  do {
    let sum = 0;
    const counts = await countKeys(from, waiting.slice(0, BATCH.slots), signal);
    const totals = counts.map((count) => (sum += count)).filter((total, index) => index === 0 || total <= BATCH.keys);
    const batch = waiting.splice(0, totals.length);
    if (!isSettling) await Promise.all([checkRoom(from, to, totals.at(-1) ?? 0, signal), awaitCopy(to, signal)]);
    await moveBatch(passage, batch, until + OVERTIME_MS, signal);
  } while (waiting.length > 0 && performance.now() < until);
}

async function moveBatch({ from, to, sender }: Passage, batch: number[], until: number, signal: AbortSignal) {
  const [source, target] = [from.node.report.id, to.node.report.id];
  const doubtful = await doubtfulOf(from, to, batch, signal);
  // Each change is made at the receiving end first, so that a client is never sent to a node that sends it back.
  await to.connection.callAll(
    batch.flatMap((slot) => setSlots([slot], 'IMPORTING', doubtful.has(slot) ? target : source)),
    signal,
  );
  await from.connection.callAll(setSlots(batch, 'MIGRATING', target), signal);

  async function assignEmptied(): Promise<number[]> {
    const remaining = await slotsWithKeys(from, batch, signal);
    const emptied = batch.filter((slot) => !remaining.includes(slot));
    await to.connection.callAll(setSlots(emptied, 'NODE', target), signal);
    await from.connection.callAll(setSlots(emptied, 'NODE', target), signal);
    return remaining;
  }
  try {
    await empty(batch, doubtful, sender, until);
  } catch (error) {
    // If this fails too, the slots stay open and are settled. The first failure is the one to tell.
    await assignEmptied()
      .then((remaining) => closeUntouched(from, to, remaining, signal))
      .catch(() => {});
    throw error;
  }
  await assignEmptied();
}

/**
 * The slots of which the receiver has keys that the owner has not been sending clients to. Opening one would hide that
 * from a later step, so the receiver is told to import it from itself, which servers treat like any other import.
 */
async function doubtfulOf(from: End, to: End, slots: readonly number[], signal: AbortSignal): Promise<Set<number>> {
  const begun = await slotsWithKeys(to, slots, signal);
  if (begun.length === 0) return new Set();
  const [{ myself: source }, { myself: target }] = await Promise.all([
    readTable(from.connection, signal),
    readTable(to.connection, signal),
  ]);
  const isOpen = (slot: number) => source.open.some((open) => open.slot === slot && open.way === 'out');
  const isMarked = (slot: number) => target.open.some((open) => open.slot === slot && open.peer === target.id);
  return new Set(begun.filter((slot) => !isOpen(slot) || isMarked(slot)));
}

/** One slot after another, so that a key that cannot be moved leaves no other slot in two halves. */
async function empty(slots: readonly number[], doubtful: ReadonlySet<number>, sender: Sender, until: number) {
  const listings = await Promise.all(slots.map(async (slot) => ({ slot, first: await sender.list(slot) })));
  for (const { slot, first } of listings) {
    const send = doubtful.has(slot) ? sender.keepBoth : sender.overwrite;
    for (let keys = first; keys.length > 0;) {
      await send(slot, keys);
      if (performance.now() >= until) return;
      keys = keys.length < sender.keysPerCall && !doubtful.has(slot) ? [] : await sender.list(slot);
    }
  }
}

/** Leaves with their owner the slots of which the receiver has nothing, so that the move can be given up. */
async function closeUntouched(from: End, to: End, slots: readonly number[], signal: AbortSignal): Promise<void> {
  const begun = await slotsWithKeys(to, slots, signal);
  const untouched = slots.filter((slot) => !begun.includes(slot));
  await from.connection.callAll(setSlots(untouched, 'STABLE'), signal);
  await to.connection.callAll(setSlots(untouched, 'STABLE'), signal);
  // A client that had just been redirected may have made a key there.
  const touched = await slotsWithKeys(to, untouched, signal);
  await to.connection.callAll(setSlots(touched, 'IMPORTING', to.node.report.id), signal);
  await from.connection.callAll(setSlots(touched, 'MIGRATING', to.node.report.id), signal);
}
