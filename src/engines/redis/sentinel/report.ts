// What a Sentinel says of itself and of each primary that it watches.
import type { Report } from '../../engine.ts';
import { readUsers, type Users } from '../accounts.ts';
import type { Address } from '../address.ts';
import { type Connection, parsePairs } from '../connection.ts';
import type { Settings } from '../settings.ts';

export interface Watch {
  readonly primary: Address;
  /** Rises with each change of primary. Among Sentinels, the highest wins. */
  readonly epoch: number;
  readonly primaryIsDown: boolean;
  readonly failingOver: boolean;
  /** The replica that it has been authorised to promote, until it has announced it as the primary. */
  readonly chosen?: Address;
  readonly replicas: readonly Address[];
  /** The run id of the process that it last heard at each replica's address. Empty until it has heard one. */
  readonly runIds: Readonly<Record<Address, string>>;
  /** The other Sentinels' addresses, by their ids. */
  readonly peers: Readonly<Record<string, Address>>;
  readonly settings: Settings;
}

export interface SentinelReport extends Report {
  readonly id: string;
  readonly announced: Address;
  readonly users: Users;
  /** By the name of the data component. */
  readonly watches: Readonly<Record<string, Watch>>;
}

/** The parameters of a Sentinel component. A cut-off primary stops taking writes at about the time that it is replaced. */
export const TIMINGS = { 'down-after-milliseconds': '5000', 'failover-timeout': '15000', 'parallel-syncs': '1' };

type Entry = ReadonlyMap<string, string>;
const addressIn = (entry: Entry): Address => `${entry.get('ip')} ${entry.get('port')}`;
const hasFlag = (entry: Entry, flag: string): boolean => entry.get('flags')?.split(',').includes(flag) ?? false;

async function list(connection: Connection, words: string[], signal: AbortSignal): Promise<Entry[]> {
  return (await connection.call<string[][]>(['SENTINEL', ...words], signal)).map((entry) => parsePairs(entry));
}

export async function askForReplicas(connection: Connection, name: string, signal: AbortSignal): Promise<Address[]> {
  return (await list(connection, ['REPLICAS', name], signal)).map(addressIn).toSorted();
}

export async function askSentinel(connection: Connection, signal: AbortSignal): Promise<SentinelReport> {
  const [id, announce, users, primaries] = await Promise.all([
    connection.call(['SENTINEL', 'MYID'], signal),
    connection.call<string[]>(['SENTINEL', 'CONFIG', 'GET', 'announce-*'], signal).then((answer) => parsePairs(answer)),
    readUsers(connection, signal),
    list(connection, ['MASTERS'], signal),
  ]);
  const watches = await Promise.all(primaries.map((entry) => askAbout(connection, entry, signal)));
  return {
    steady: watches.every(([, { runIds }]) => !Object.values(runIds).includes('')),
    id,
    announced: `${announce.get('announce-ip')} ${announce.get('announce-port')}`,
    users,
    watches: Object.fromEntries(watches),
  };
}

async function askAbout(connection: Connection, entry: Entry, signal: AbortSignal): Promise<[string, Watch]> {
  const name = entry.get('name') ?? '';
  // The entry keeps the old address until a failover has ended. This is asked after it, so is no older than its epoch.
  const [[host, port], replicas, peers] = await Promise.all([
    connection.call<string[]>(['SENTINEL', 'GET-MASTER-ADDR-BY-NAME', name], signal),
    list(connection, ['REPLICAS', name], signal),
    list(connection, ['SENTINELS', name], signal),
  ]);
  const primary: Address = `${host} ${port}`;
  const promoted = replicas.filter((replica) => hasFlag(replica, 'promoted')).map(addressIn);
  const watch: Watch = {
    primary,
    epoch: Number(entry.get('config-epoch')),
    primaryIsDown: hasFlag(entry, 's_down'),
    failingOver: hasFlag(entry, 'failover_in_progress'),
    chosen: promoted.find((address) => address !== primary),
    replicas: replicas.map(addressIn).toSorted(),
    runIds: Object.fromEntries(replicas.map((replica) => [addressIn(replica), replica.get('runid') ?? ''])),
    peers: Object.fromEntries(peers.map((peer) => [peer.get('runid') ?? '', addressIn(peer)])),
    settings: Object.fromEntries(['quorum', ...Object.keys(TIMINGS)].map((key) => [key, entry.get(key) ?? ''])),
  };
  return [name, watch];
}
