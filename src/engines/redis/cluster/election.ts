// Has a replica elected. An election that fails pauses clients for seconds, and the replica may not stand again for four
// node timeouts, so none is called before it can be won.
import { setTimeout as delay } from 'node:timers/promises';
import { type Connection, parsePairs } from '../connection.ts';
import { readTable } from './connections.ts';
import type { Table } from './table.ts';

const CANVASS_MS = 2000;
/** A server gives up on a failover that it was asked for after five seconds. */
const ELECTION_MS = 6000;
const POLL_MS = 10;

/** Loses no write: the primary pauses its clients until the heir has them all. */
export async function handOver(heir: Connection, primary: Connection, signal: AbortSignal): Promise<void> {
  // Redis does not tell replicas which slots are half-moved, so an heir would not send clients after the keys that have left.
  const { myself } = await readTable(primary, signal);
  if (myself.open.length > 0) throw new Error('its primary has half-moved slots, which have to be settled first');
  await elect(heir, primary, [], signal);
}

/** Unlike TAKEOVER, FORCE needs the primaries' votes, which they refuse to a replica that claims slots it has lost. */
export const promote = (heir: Connection, signal: AbortSignal): Promise<void> => elect(heir, heir, ['FORCE'], signal);

/** `witness` knows who the voters are. A replica that has just restarted may not. */
async function elect(heir: Connection, witness: Connection, options: readonly string[], signal: AbortSignal) {
  const leads = async () => (await heir.call<string[]>(['ROLE'], signal))[0] === 'master';
  if (await leads()) return;
  await within(CANVASS_MS, "it is not in touch with most of the cluster's primaries", () =>
    canWin(heir, witness, signal),
  );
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
