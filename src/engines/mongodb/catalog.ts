// What the config servers know of the shards, and of what is left on those that are being emptied.
import { BALANCER_PAUSE, BOOKKEEPING } from './access.ts';
import type { Connection } from './connection.ts';

export interface Remains {
  /** Of sharded collections, which the balancer moves. */
  readonly chunks: number;
  /** The collections with a chunk here that is too large to move. */
  readonly jumbo: readonly string[];
  /** The collections with chunks here whose balancing is turned off. */
  readonly unbalanced: readonly string[];
  /** Unsharded collections that have been placed here by name, and so do not follow their database. */
  readonly collections: readonly string[];
  /** Those whose primary shard this is. */
  readonly databases: readonly string[];
}

export interface Catalog {
  readonly clusterId?: string;
  /** By name. Only a shard that is draining has remains. */
  readonly shards: ReadonlyMap<string, { readonly remains?: Remains }>;
  readonly balancer: 'on' | 'off' | 'windowed';
  /** Set while the balancer is stopped for a backup, or was. */
  readonly pause?: 'held' | 'lapsed';
}

export const LAPSED_PAUSE = { ...BALANCER_PAUSE, $expr: { $lt: ['$until', '$$NOW'] } };

/** Only what a majority of the config servers has can be acted on. */
const COMMITTED = { readConcern: { level: 'majority' }, $db: 'config' };

type Uuid = { toHexString(): string };

export async function readCatalog(connection: Connection, signal: AbortSignal): Promise<Catalog> {
  const find = <T>(collection: string, filter = {}) =>
    connection.list<T>({ find: collection, filter, ...COMMITTED }, signal);
  const [version] = await find<{ clusterId?: Uuid }>('version');
  const [balancer] = await find<{ stopped?: boolean; mode?: string; activeWindow?: object }>('settings', {
    _id: 'balancer',
  });
  const [pause] = await connection.list<{ lapsed: boolean }>(
    { find: BOOKKEEPING, filter: BALANCER_PAUSE, projection: { lapsed: LAPSED_PAUSE.$expr } },
    signal,
  );
  const shards = new Map<string, { remains?: Remains }>();
  for (const { _id: name, draining } of await find<{ _id: string; draining?: boolean }>('shards'))
    shards.set(name, draining ? { remains: await readRemains(connection, name, signal) } : {});
  return {
    clusterId: version?.clusterId?.toHexString(),
    shards,
    pause: pause && (pause.lapsed ? 'lapsed' : 'held'),
    balancer: balancer?.stopped || balancer?.mode === 'off' ? 'off' : balancer?.activeWindow ? 'windowed' : 'on',
  };
}

async function readRemains(connection: Connection, shard: string, signal: AbortSignal): Promise<Remains> {
  const pipeline = [
    { $match: { shard } },
    { $group: { _id: '$uuid', chunks: { $sum: 1 }, jumbo: { $max: '$jumbo' } } },
  ];
  const tallies = await connection.list<{ _id: Uuid; chunks: number; jumbo: boolean | null }>(
    { aggregate: 'chunks', pipeline, cursor: {}, ...COMMITTED },
    signal,
  );
  const tallyOf = new Map(tallies.map((tally) => [tally._id.toHexString(), tally]));
  const inOrder = { sort: { _id: 1 }, ...COMMITTED };
  const collections = await connection.list<{ _id: string; uuid: Uuid; unsplittable?: boolean; noBalance?: boolean }>(
    { find: 'collections', filter: { uuid: { $in: tallies.map(({ _id }) => _id) } }, ...inOrder },
    signal,
  );
  const databases = await connection.list<{ _id: string }>(
    { find: 'databases', filter: { primary: shard }, ...inOrder },
    signal,
  );

  const namesOf = (documents: readonly { _id: string }[]) => documents.map(({ _id }) => _id);
  const sharded = collections.filter(({ unsplittable }) => !unsplittable);
  return {
    chunks: sharded.reduce((sum, { uuid }) => sum + (tallyOf.get(uuid.toHexString())?.chunks ?? 0), 0),
    jumbo: namesOf(sharded.filter(({ uuid }) => tallyOf.get(uuid.toHexString())?.jumbo)),
    unbalanced: namesOf(sharded.filter(({ noBalance }) => noBalance)),
    collections: namesOf(collections.filter(({ unsplittable }) => unsplittable)),
    databases: namesOf(databases),
  };
}
