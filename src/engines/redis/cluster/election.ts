// Has a replica elected. An election that fails pauses clients for seconds, and the replica may not stand again for four
// node timeouts, so none is called before it can be won.
import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { type Connection, parsePairs } from '../connection.ts';
import { readTable } from './connections.ts';
import { readJobs } from './move-atomically.ts';
import type { Method } from './report.ts';
import type { Table } from './table.ts';

/** How long a hand-over keeps its turn while it waits for a move to end. No other move can start meanwhile. */
const SETTLING_MS = 2000;
const CANVASS_MS = 2000;
/** A server gives up on a failover that it was asked for after five seconds. */
const ELECTION_MS = 6000;
const POLL_MS = 10;

/** Loses no write: the primary pauses its clients until the heir has them all. */
export async function handOver(heir: Connection, primary: Connection, method: Method, signal: AbortSignal) {
  const settled = () =>
    within(SETTLING_MS, "its primary's slots are being moved, which has to end first", () =>
      isSettled(heir, primary, method, signal),
    );
  await elect(heir, primary, [], settled, signal);
}

/**
 * Unlike TAKEOVER, FORCE needs the primaries' votes, which they refuse to a replica that claims slots it has lost. But it
 * waits for no write, so `confirm` has to reject if the cluster has elected another in the meantime.
 */
export const promote = (heir: Connection, confirm: () => Promise<void>, signal: AbortSignal): Promise<void> =>
  elect(heir, heir, ['FORCE'], confirm, signal);

/**
 * An heir claims the slots that it believes its primary to own, so none may be changing hands. An atomic migration is
 * waited for, not cancelled: only one of its ends can stop it, and the other may be about to take the slots.
 */
async function isSettled(heir: Connection, primary: Connection, method: Method, signal: AbortSignal) {
  if ((await readJobs(primary, method, signal)).some(({ running }) => running)) return false;
  const [{ myself }, { entries }] = await Promise.all([readTable(primary, signal), readTable(heir, signal)]);
  // Redis does not tell replicas which slots are half-moved, so an heir would not send clients after the keys that have left.
  if (myself.open.length > 0) throw new Error('its primary has half-moved slots, which have to be settled first');
  return isDeepStrictEqual(entries.get(myself.id)?.slots, myself.slots);
}

/** `witness` knows who the voters are. A replica that has just restarted may not. */
async function elect(
  heir: Connection,
  witness: Connection,
  options: readonly string[],
  lastCheck: () => Promise<void>,
  signal: AbortSignal,
) {
  const leads = async () => (await heir.call<string[]>(['ROLE'], signal))[0] === 'master';
  if (await leads()) return;
  await within(CANVASS_MS, "it is not in touch with most of the cluster's primaries", () =>
    canWin(heir, witness, signal),
  );
  await lastCheck();
  await heir.call(['CLUSTER', 'FAILOVER', ...options], signal);
  await within(ELECTION_MS, "it did not get the votes of most of the cluster's primaries", leads);
}

const votersIn = ({ entries }: Table) => [...entries.values()].filter(({ slots }) => slots.length > 0);

/** A request goes out over the heir's link to a voter, and the vote comes back over the voter's own link. */
async function canWin(heir: Connection, witness: Connection, signal: AbortSignal): Promise<boolean> {
  const [known, actual, links] = await Promise.all([
    readTable(heir, signal),
    readTable(witness, signal),
    heir.call<string[][]>(['CLUSTER', 'LINKS'], signal),
  ]);
  const inbound = links.map(parsePairs).filter((link) => link.get('direction') === 'from');
  const callers = new Set(inbound.map((link) => link.get('node')));
  const heard = new Set(votersIn(known).flatMap(({ id, reachable }) => (reachable && callers.has(id) ? id : [])));
  const voters = votersIn(actual);
  return voters.filter(({ id }) => heard.has(id)).length > voters.length / 2;
}

async function within(milliseconds: number, failure: string, holds: () => Promise<boolean>): Promise<void> {
  const deadline = performance.now() + milliseconds;
  while (!(await holds())) {
    if (performance.now() > deadline) throw new Error(failure);
    await delay(POLL_MS);
  }
}
