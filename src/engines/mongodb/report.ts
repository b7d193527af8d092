// What a server says of itself, and the commands that find it out.
import type { Report } from '../engine.ts';
import { OPERATOR, ROOT } from './access.ts';
import { type Catalog, readCatalog } from './catalog.ts';
import { type Connection, isServerError } from './connection.ts';
import type { Part } from './parts.ts';
import { type Readings, readSettings } from './settings.ts';

/** `empty`: it has never been in a set. `syncing`: it is making its first copy of the data. */
export type State = 'empty' | 'syncing' | 'recovering' | 'secondary' | 'primary' | 'removed' | 'router';

/** A member in a set's configuration. Fields that Keelson does not know are written back as they were read. */
export interface Seat {
  readonly _id: number;
  readonly host: string;
  readonly votes: number;
  readonly priority: number;
  readonly hidden?: boolean;
  readonly secondaryDelaySecs?: number;
  readonly buildIndexes?: boolean;
  readonly tags?: Readonly<Record<string, string>>;
}

export interface SetConfig {
  readonly version: number;
  readonly members: readonly Seat[];
}

/** The feature compatibility version, such as "7.0". It has a target while it is being changed. */
export interface Compatibility {
  readonly version: string;
  readonly targetVersion?: string;
}

/** What only a primary can vouch for. */
export interface Leadership {
  readonly term: number;
  readonly config: SetConfig;
  /** Whether a majority has this configuration, and every write that was committed under the one before. */
  readonly committed: boolean;
  /** The addresses of the secondaries that it hears from and that keep up. */
  readonly following: readonly string[];
  readonly compatibility: Compatibility;
  /** Those of Keelson's users that exist, each with the mark of its password. */
  readonly users: Readonly<Record<string, string | undefined>>;
  /** From a config server. */
  readonly catalog?: Catalog;
}

export interface ServerReport extends Report {
  readonly state: State;
  /** The release series of its program, such as "8.0". */
  readonly series: string;
  readonly settings: Readings;
  readonly leadership?: Leadership;
  /** From a shard: the sharded cluster that it was added to. */
  readonly clusterId?: string;
}

interface Status {
  readonly myState: number;
  readonly term: number;
  readonly initialSyncStatus?: object;
  readonly members: readonly { name: string; state: number; optimeDate?: Date }[];
}

const [PRIMARY, SECONDARY] = [1, 2];
/** An idle primary writes every 10 to 20 seconds, and for a moment after that its secondaries seem so far behind. */
const MAX_LAG_MS = 30_000;

export async function readReport(
  connection: Connection,
  part: Part,
  series: string,
  signal: AbortSignal,
): Promise<ServerReport> {
  const common = { series, settings: await readSettings(connection, signal) };
  if (part === 'router') return { ...common, state: 'router', steady: true };

  const status = await connection.run<Status>({ replSetGetStatus: 1 }, signal).catch((error: unknown) => {
    if (isServerError(error, 'NotYetInitialized')) return 'empty' as const;
    if (isServerError(error, 'InvalidReplicaSetConfig')) return 'removed' as const;
    throw error;
  });
  if (typeof status === 'string') return { ...common, state: status, steady: true };
  if (status.myState === SECONDARY) return { ...common, state: 'secondary', steady: true };
  // A member that has won an election takes no writes until it has caught up.
  const { isWritablePrimary } = await connection.run<{ isWritablePrimary: boolean }>({ hello: 1 }, signal);
  if (status.myState !== PRIMARY || !isWritablePrimary)
    return { ...common, state: status.initialSyncStatus ? 'syncing' : 'recovering', steady: false };

  const leadership = await readLeadership(connection, status, part, signal);
  const { committed, config, following } = leadership;
  return {
    ...common,
    state: 'primary',
    steady: committed && following.length === config.members.length - 1,
    leadership,
    clusterId: part === 'shard' ? await readClusterId(connection, signal) : undefined,
  };
}

async function readLeadership(
  connection: Connection,
  { term, members }: Status,
  part: Part,
  signal: AbortSignal,
): Promise<Leadership> {
  const { config, commitmentStatus } = await connection.run<{ config: SetConfig; commitmentStatus: boolean }>(
    { replSetGetConfig: 1, commitmentStatus: true },
    signal,
  );
  const { featureCompatibilityVersion } = await connection.run<{ featureCompatibilityVersion: Compatibility }>(
    { getParameter: 1, featureCompatibilityVersion: 1 },
    signal,
  );
  const { users } = await connection.run<{ users: { user: string; customData?: { keelson?: string } }[] }>(
    { usersInfo: [ROOT, OPERATOR.name] },
    signal,
  );
  const newest = Number(members.find(({ state }) => state === PRIMARY)?.optimeDate);
  const allowedLagOf = (name: string) =>
    MAX_LAG_MS + 1000 * (config.members.find(({ host }) => host === name)?.secondaryDelaySecs ?? 0);
  return {
    term,
    config,
    committed: commitmentStatus,
    following: members
      .filter(({ name, state, optimeDate }) => state === SECONDARY && newest - Number(optimeDate) <= allowedLagOf(name))
      .map(({ name }) => name),
    compatibility: featureCompatibilityVersion,
    users: Object.fromEntries(users.map(({ user, customData }) => [user, customData?.keelson])),
    catalog: part === 'config-server' ? await readCatalog(connection, signal) : undefined,
  };
}

async function readClusterId(connection: Connection, signal: AbortSignal): Promise<string | undefined> {
  const query = { find: 'system.version', filter: { _id: 'shardIdentity' } };
  const [identity] = await connection.list<{ clusterId: { toHexString(): string } }>(query, signal);
  return identity?.clusterId.toHexString();
}
