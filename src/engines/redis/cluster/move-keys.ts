// Moves slots key by key. While a slot is open its old owner serves the keys that it still has, and sends clients to the
// new owner for all others. So no key is created behind the move, and of two copies the old owner's is the true one.
import { type Command, type Connection, ServerError } from '../connection.ts';
import { INTERNAL_ACCOUNT } from '../connections.ts';
import { type Flavour, PORT } from '../flavours.ts';
import { readSettings } from '../settings.ts';
import type { Node } from './shard.ts';
import { type Range, slotsIn } from './slots.ts';

/** One end of a move. */
export interface End {
  readonly node: Node;
  readonly connection: Connection;
}

/** Every node rewrites and syncs its table after each batch, which costs far more than the commands do. */
const BATCH = { slots: 128, keys: 10_000 };
const KEYS_PER_CALL = 250;
/** How much longer a batch may take, so that a step seldom ends with open slots, which hold up hand-overs. */
const OVERTIME_MS = 3000;

export const setSlots = (slots: readonly number[], ...state: string[]): Command[] =>
  slots.map((slot) => ['CLUSTER', 'SETSLOT', slot, ...state]);

export const countKeys = ({ connection }: End, slots: readonly number[], signal: AbortSignal): Promise<number[]> =>
  Promise.all(slots.map((slot) => connection.call<number>(['CLUSTER', 'COUNTKEYSINSLOT', slot], signal)));

/** Begins no batch after `until`. Slots that are left open are found in the nodes' reports, and finished first. */
export async function moveKeys(
  flavour: Flavour,
  from: End,
  to: End,
  slots: readonly Range[],
  until: number,
  signal: AbortSignal,
): Promise<void> {
  const sender = await senderOf(flavour, from, to, signal);
  const waiting = slotsIn(slots);
  do {
    let keys = 0;
    const counts = await countKeys(from, waiting.slice(0, BATCH.slots), signal);
    const batch = waiting.splice(0, Math.max(1, counts.filter((count) => (keys += count) <= BATCH.keys).length));
    // Each change is made at the receiving end first, so that a client is never sent to a node that sends it back.
    await to.connection.callAll(setSlots(batch, 'IMPORTING', from.node.report.id), signal);
    await from.connection.callAll(setSlots(batch, 'MIGRATING', to.node.report.id), signal);
    const emptied = await empty(from, batch, sender, until + OVERTIME_MS, signal);
    const assignments = setSlots(emptied, 'NODE', to.node.report.id);
    await to.connection.callAll(assignments, signal);
    await from.connection.callAll(assignments, signal);
  } while (waiting.length > 0 && performance.now() < until);
}

interface Sender {
  readonly keysPerCall: number;
  readonly send: (keys: Buffer[]) => Promise<unknown>;
}

/** Returns the slots that the server shows to be empty, which are all of them unless the time runs out. */
async function empty(from: End, slots: number[], { keysPerCall, send }: Sender, until: number, signal: AbortSignal) {
  const list = (slot: number) =>
    from.connection.callForBytes<Buffer[]>(['CLUSTER', 'GETKEYSINSLOT', slot, keysPerCall], signal);
  const emptied: number[] = [];
  let isLate = false;
  for (let open = slots; open.length > 0;) {
    const listings = await Promise.all(open.map(async (slot) => ({ slot, keys: await list(slot) })));
    emptied.push(...listings.filter(({ keys }) => keys.length === 0).map(({ slot }) => slot));
    if (isLate) break;
    const filled = listings.filter(({ keys }) => keys.length > 0);
    open = filled.map(({ slot }) => slot);
    for (const { keys } of filled) {
      await send(keys);
      isLate = performance.now() >= until;
      if (isLate) break;
    }
  }
  return emptied;
}

/**
 * MIGRATE blocks its server. It gives up well before the cluster would count that server as failed, and is the one
 * command here that is not pipelined: a queue of them for a receiver that has died would each wait that long.
 */
async function senderOf(flavour: Flavour, from: End, to: End, signal: AbortSignal): Promise<Sender> {
  const settings = await readSettings(from.connection, ['cluster-node-timeout'], signal);
  const patience = Math.ceil(Number(settings['cluster-node-timeout']) / 2);
  const { pod, group } = to.node;
  const logIn = ['AUTH2', INTERNAL_ACCOUNT, group.accounts[INTERNAL_ACCOUNT]?.password ?? ''];
  const migrate = (keys: Buffer[], ...options: string[]) =>
    from.connection.call(
      ['MIGRATE', pod.status?.podIP ?? '', PORT.server, '', 0, patience, ...options, ...logIn, 'KEYS', ...keys],
      signal,
    );
  if (flavour.name !== 'falkordb') return { keysPerCall: KEYS_PER_CALL, send: (keys) => migrate(keys, 'REPLACE') };

  // A graph travels as one value, however large. Restoring it over a loaded graph of its name can crash the server.
  const send = (keys: Buffer[]) =>
    migrate(keys).catch(async (error: unknown) => {
      if (!(error instanceof ServerError && error.message.includes('BUSYKEY'))) throw error;
      await to.connection.callAll([['ASKING'], ['DEL', ...keys]], signal);
      await migrate(keys);
    });
  return { keysPerCall: 1, send };
}
