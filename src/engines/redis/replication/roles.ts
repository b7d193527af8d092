// The commands that change who is primary.
import { type Address, NOWHERE, wordsOf } from '../address.ts';
import { type Command, type Connection, parseInfo } from '../connection.ts';
import { holdsWithin } from '../poll.ts';
import type { Settings } from '../settings.ts';
import { ELIGIBLE } from './plan.ts';

/** Writes wait at most this long for the heir. It is well within the silence that Sentinel takes for a failure. */
const LONGEST_PAUSE_MS = 2000;
const CATCH_UP_MS = 4000;
/** When every node's proxy should send the Service's connections to the new primary alone: as a rule, and at worst. */
const SERVICE_LAGS_MS = [2000, 5000];

const replicaOf = (address: Address): Command => ['REPLICAOF', ...wordsOf(address)];
const DROP_CLIENTS: Command[] = ['normal', 'pubsub'].map((type) => ['CLIENT', 'KILL', 'TYPE', type]);

export function promote(server: Connection, signal: AbortSignal): Promise<unknown> {
  return server.callAll(
    [
      ['REPLICAOF', 'NO', 'ONE'],
      ['CONFIG', 'SET', 'replica-priority', ELIGIBLE],
    ],
    signal,
  );
}

/** Until the member has caught up, its data may be of another history, so Sentinel must not promote it. */
export function follow(
  server: Connection,
  primary: Address,
  { settings, wasPrimary }: { settings: Settings; wasPrimary: boolean },
  signal: AbortSignal,
): Promise<unknown> {
  const entries = Object.entries({ ...settings, 'replica-priority': '0' });
  return server.callAll(
    [
      ...entries.map((setting): Command => ['CONFIG', 'SET', ...setting]),
      // By way of nowhere, so that a link to the same primary is made again, with the new announcement.
      replicaOf(NOWHERE),
      replicaOf(primary),
      ...(wasPrimary ? DROP_CLIENTS : []),
    ],
    signal,
  );
}

export interface Parties {
  readonly primary: Connection;
  readonly heir: Connection;
  readonly heirAddress: Address;
  readonly others: readonly Connection[];
}

/**
 * Loses no acknowledged write, on any version. The primary steps down before the heir steps up, so there are never two,
 * and the heir steps up only with the last byte of the primary's history. Should this stop in between, the group has no
 * primary, and an election picks the member that is furthest.
 */
export async function handOver({ primary, heir, heirAddress, others }: Parties, signal: AbortSignal): Promise<void> {
  const placeOf = async (server: Connection) => {
    const info = parseInfo(await server.call(['INFO', 'replication'], signal));
    return { history: info.get('master_replid'), offset: Number(info.get('master_repl_offset')) };
  };
  async function catchUp(ms: number): Promise<void> {
    const goal = await placeOf(primary);
    const hasArrived = async () => {
      const { history, offset } = await placeOf(heir);
      return history === goal.history && offset >= goal.offset;
    };
    if (!(await holdsWithin(ms, hasArrived))) throw new Error(`the replica did not catch up within ${ms / 1000} s`);
  }

  // Writes are not held up for a replica that is far behind.
  await catchUp(CATCH_UP_MS);
  await primary.call(['CLIENT', 'PAUSE', 2 * LONGEST_PAUSE_MS, 'WRITE'], signal);
  try {
    await catchUp(LONGEST_PAUSE_MS);
    await primary.call(replicaOf(NOWHERE), signal);
    // A module's thread can finish a write during the pause, and the pause can have run out.
    await catchUp(LONGEST_PAUSE_MS);
    await promote(heir, signal);
    await Promise.allSettled([
      primary.callAll([replicaOf(heirAddress), ...DROP_CLIENTS], signal),
      ...others.map((other) => other.call(replicaOf(heirAddress), signal)),
    ]);
  } finally {
    // The pause also ends by itself.
    await primary.call(['CLIENT', 'UNPAUSE'], signal).catch(() => {});
  }
  for (const ms of SERVICE_LAGS_MS) setTimeout(() => void dropStragglers(primary).catch(() => {}), ms).unref();
}

/** A client that reconnected through the Service before it had moved would otherwise stay with a replica for good. */
async function dropStragglers(server: Connection): Promise<void> {
  const signal = AbortSignal.timeout(LONGEST_PAUSE_MS);
  const [role] = await server.call<string[]>(['ROLE'], signal);
  if (role === 'slave') await server.callAll(DROP_CLIENTS, signal);
}
