// All that a database is besides its documents: collections, views, indexes and shard keys, and users and roles.
import { serialize } from 'bson';
import { BOOKKEEPING, OPERATOR, ROOT } from './access.ts';
import { documentsIn, type Exact, exactOf } from './backup-documents.ts';
import type { Session } from './backup-session.ts';

/** It is stored, and so is part of the format. */
export interface Collection {
  readonly db: string;
  readonly name: string;
  readonly type: 'collection' | 'view' | 'timeseries';
  readonly uuid?: string;
  /** As `create`, `createIndexes` and `shardCollection` take them. */
  readonly options: Exact;
  readonly indexes: readonly Exact[];
  readonly sharding?: Exact;
}

/** Its collections, one document after another. The documents of the nth are in `documentsFile(n)`. */
export const SCHEMA_FILE = 'schema.bson';
export const documentsFile = (index: number): string => `${index}.bson`;

/** The users that Keelson makes belong to a Cluster, not to its data. Roles come first, as users name them. */
export const ACCESS = [
  {
    file: 'roles.bson',
    collection: 'system.roles',
    filter: {},
    staging: `${BOOKKEEPING}.roles`,
    mergedAs: 'tempRolesCollection',
  },
  {
    file: 'users.bson',
    collection: 'system.users',
    filter: { _id: { $nin: [ROOT, OPERATOR.name].map((user) => `admin.${user}`) } },
    staging: `${BOOKKEEPING}.users`,
    mergedAs: 'tempUsersCollection',
  },
];

export const fullNameOf = ({ db, name }: Pick<Collection, 'db' | 'name'>): string => `${db}.${name}`;

/** The collection that holds its documents. A time series is copied as the buckets that it is kept in. */
export const storageOf = ({ name, type }: Pick<Collection, 'name' | 'type'>): string =>
  type === 'timeseries' ? `system.buckets.${name}` : name;

export const encode = (collections: readonly Collection[]): Buffer =>
  Buffer.concat(collections.map((collection) => serialize(collection, { ignoreUndefined: true })));

export const decode = (bytes: Buffer): Collection[] =>
  documentsIn(bytes).map((document) => Object.fromEntries(exactOf(document)) as unknown as Collection);

const isUserMade = (db: string, name: string): boolean =>
  (name === 'system.js' || !name.startsWith('system.')) && !(db === 'admin' && name.split('.')[0] === BOOKKEEPING);

/** What users have made, in a fixed order. */
export async function listCollections(session: Session, only?: Collection): Promise<Omit<Collection, 'indexes'>[]> {
  const { databases } = only
    ? { databases: [{ name: only.db }] }
    : await session.run<{ databases: { name: string }[] }>({ listDatabases: 1, nameOnly: true });
  const found = [];
  for (const { name: db } of databases.filter(({ name }) => name !== 'config' && name !== 'local')) {
    const filter = only && { name: { $in: [only.name, storageOf(only)] } };
    const entries = await session.list({ listCollections: 1, filter, $db: db });
    const byName = new Map(entries.map((entry) => [entry.get('name') as string, entry]));
    for (const [name, entry] of byName) {
      const type = entry.get('type') as Collection['type'];
      const info = byName.get(storageOf({ name, type }))?.get('info') as Map<string, { toHexString(): string }>;
      const [uuid, options] = [info?.get('uuid')?.toHexString(), entry.get('options') as Exact];
      if (isUserMade(db, name)) found.push({ db, name, type, uuid, options });
    }
  }
  return found.sort((a, b) => (fullNameOf(a) < fullNameOf(b) ? -1 : 1));
}

export async function readSchema(session: Session, isSharded: boolean): Promise<Collection[]> {
  const filter = { unsplittable: { $ne: true } };
  const sharded = isSharded ? await session.list({ find: 'collections', filter, $db: 'config' }) : [];
  const entries = new Map(sharded.map((entry) => [entry.get('_id'), entry]));
  const collections = [];
  for (const collection of await listCollections(session)) {
    const entry = entries.get(`${collection.db}.${storageOf(collection)}`);
    const indexes = collection.type === 'view' ? [] : await indexesOf(session, collection);
    collections.push({ ...collection, indexes, sharding: entry && shardingOf(entry, collection.options) });
  }
  return collections;
}

async function indexesOf(session: Session, { db, name }: Pick<Collection, 'db' | 'name'>): Promise<Exact[]> {
  const listed = await session.list({ listIndexes: name, includeBuildUUIDs: true, $db: db });
  // One that is still being built may yet turn out not to fit the data. Two kinds come with their collection.
  return listed
    .filter((index) => !index.has('buildUUID'))
    .map((index) => (index.get('spec') as Exact | undefined) ?? index)
    .filter((index) => index.get('name') !== '_id_' && !index.has('clustered'));
}

function shardingOf(entry: Exact, options: Exact): Exact {
  const series = options.get('timeseries') as Map<string, string> | undefined;
  // The config servers have a time series' key in terms of its buckets.
  const fieldOf = (path: string) =>
    series
      ? path.replace(/^meta(?=\.|$)|^control\.min\./, (lead) => (lead === 'meta' && series.get('metaField')) || '')
      : path;
  const key = new Map([...(entry.get('key') as Exact)].map(([path, order]) => [fieldOf(path), order]));
  return new Map<string, unknown>([
    ['key', key],
    ['unique', entry.get('unique') === true],
  ]);
}
