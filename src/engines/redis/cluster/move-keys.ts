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
const SLOTS_PER_BATCH = 128;
const KEYS_PER_CALL = 250;

export const setSlots = (slots: readonly number[], ...state: string[]): Command[] =>
  slots.map((slot) => ['CLUSTER', 'SETSLOT', slot, ...state]);

/** Stops soon after `until`. Slots that are open then are found in the nodes' reports, and finished first. */
export async function moveKeys(
  flavour: Flavour,
  from: End,
  to: End,
  slots: readonly Range[],
  until: number,
  signal: AbortSignal,
): Promise<void> {
  const send = await senderOf(flavour, from, to, signal);
  const waiting = slotsIn(slots);
  do {
    let open = waiting.splice(0, SLOTS_PER_BATCH);
    // Each change is made at the receiving end first, so that a client is never sent to a node that sends it back.
    await to.connection.callAll(setSlots(open, 'IMPORTING', from.node.report.id), signal);
    await from.connection.callAll(setSlots(open, 'MIGRATING', to.node.report.id), signal);
    const emptied: number[] = [];
    for (let round = 0; open.length > 0 && (round < 2 || performance.now() < until); round++) {
      const listings = await Promise.all(
        open.map(async (slot) => ({
          slot,
          keys: await from.connection.callForBytes<Buffer[]>(['CLUSTER', 'GETKEYSINSLOT', slot, KEYS_PER_CALL], signal),
        })),
      );
      emptied.push(...listings.filter(({ keys }) => keys.length === 0).map(({ slot }) => slot));
      const filled = listings.filter(({ keys }) => keys.length > 0);
      open = filled.map(({ slot }) => slot);
      for (const [index, { keys }] of filled.entries()) {
        if (index === 0 || performance.now() < until) await send(keys, until);
      }
    }
    const assignments = setSlots(emptied, 'NODE', to.node.report.id);
    await to.connection.callAll(assignments, signal);
    await from.connection.callAll(assignments, signal);
  } while (waiting.length > 0 && performance.now() < until);
}

/**
 * MIGRATE blocks its server. It gives up well before the cluster would count that server as failed, and is the one
 * command here that is not pipelined: a queue of them for a receiver that has died would each wait that long.
 */
async function senderOf(flavour: Flavour, from: End, to: End, signal: AbortSignal) {
  const settings = await readSettings(from.connection, ['cluster-node-timeout'], signal);
  const patience = Math.ceil(Number(settings['cluster-node-timeout']) / 2);
  const { pod, group } = to.node;
  const logIn = ['AUTH2', INTERNAL_ACCOUNT, group.accounts[INTERNAL_ACCOUNT]?.password ?? ''];
  const migrate = (keys: Buffer[], ...options: string[]) =>
    from.connection.call(
      ['MIGRATE', pod.status?.podIP ?? '', PORT.server, '', 0, patience, ...options, ...logIn, 'KEYS', ...keys],
      signal,
    );
  if (flavour.name !== 'falkordb') return (keys: Buffer[]) => migrate(keys, 'REPLACE');

  // A graph travels as one value, however large. Restoring it over a loaded graph of its name can crash the server.
  return async (keys: Buffer[], until: number) => {
    for (const key of keys) {
      await migrate([key]).catch(async (error: unknown) => {
        if (!(error instanceof ServerError && error.message.includes('BUSYKEY'))) throw error;
        await to.connection.callAll([['ASKING'], ['DEL', key]], signal);
        await migrate([key]);
      });
      if (performance.now() >= until) return;
    }
  };
}
