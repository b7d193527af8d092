// Inserts a backup into a new replica set, or into a new sharded cluster through a router.
import { buffer } from 'node:stream/consumers';
import { listOf, messageOf } from '../../api/problems.ts';
import { type Contact, Hopeless, type StoredPart } from '../archivist.ts';
import { BOOKKEEPING } from './access.ts';
import { runsOf } from './backup-documents.ts';
import {
  ACCESS,
  type Collection,
  decode,
  documentsFile,
  fullNameOf,
  listCollections,
  SCHEMA_FILE,
  storageOf,
} from './backup-schema.ts';
import { Session } from './backup-session.ts';
import { MAJORITY, tolerate } from './connection.ts';

export async function load(part: StoredPart, target: Contact, id: string): Promise<void> {
  const collections = decode(await buffer(part.read(SCHEMA_FILE)));
  const session = await Session.open(target, target.leader, new AbortController().signal);
  const marker = { _id: `restore ${id}` };
  const mark = (state: string) =>
    session.run({ update: BOOKKEEPING, updates: [{ q: marker, u: { state }, upsert: true }], ...MAJORITY });
  try {
    const [earlier] = await session.list({ find: BOOKKEEPING, filter: marker });
    if (earlier?.get('state') === 'finished') return;
    await (earlier ? undo(session, collections) : requireEmpty(session));
    await mark('begun');

    for (const [index, collection] of collections.entries()) {
      await loadCollection(session, collection, part, documentsFile(index)).catch((error: Error) => {
        throw Object.assign(error, { message: `${fullNameOf(collection)}: ${messageOf(error)}` });
      });
    }
    // Users come last, so no application logs in to half of its data.
    await loadAccess(session, part);
    await mark('finished');
  } finally {
    session.close();
  }
}

async function requireEmpty(session: Session): Promise<void> {
  const held = (await listCollections(session)).map(fullNameOf);
  for (const { collection, filter } of ACCESS) {
    const entries = await session.list({ find: collection, filter, projection: { _id: 1 } });
    held.push(...entries.map((entry) => `${String(entry.get('_id'))} in ${collection}`));
  }
  if (held.length > 0) throw new Hopeless(`the Cluster holds ${listOf(held, 'and')}; a restore never overwrites data`);
}

/** For collections of `admin`, which a router does not drop. */
const empty = (session: Session, name: string) =>
  session.run({ delete: name, deletes: [{ q: {}, limit: 0 }], ...MAJORITY });

/** Removes the collections that an interrupted attempt at this same restore wrote. */
async function undo(session: Session, collections: readonly Collection[]): Promise<void> {
  for (const { db, name, type } of collections) {
    if (db === 'admin' && type === 'collection') await empty(session, name);
    else await session.run({ drop: name, ...MAJORITY, $db: db }).catch(tolerate('NamespaceNotFound'));
  }
}

async function loadCollection(session: Session, collection: Collection, part: StoredPart, file: string) {
  const { db: $db, name, type, options, indexes, sharding } = collection;
  const index = async () => {
    if (indexes.length > 0)
      await part.patiently(
        `Indexing ${fullNameOf(collection)}`,
        session.run({ createIndexes: name, indexes, ...MAJORITY, $db }),
      );
  };
  const creating = session.run({ create: name, ...Object.fromEntries(options), ...MAJORITY, $db });
  await ($db === 'admin' ? creating.catch(tolerate('NamespaceExists')) : creating);
  if (type === 'view') return;
  if (sharding) {
    // Otherwise the shard key would get an index of its own, under a name that the original may not have had.
    await index();
    const collation = options.has('collation') ? { locale: 'simple' } : undefined;
    await session.run({ shardCollection: fullNameOf(collection), ...Object.fromEntries(sharding), collation });
  }
  for await (const run of runsOf(part.read(file))) await session.insert($db, storageOf(collection), run);
  if (!sharding) await index();
}

/** Through a router, the server's own collections can be written only by merging others into them. */
async function loadAccess(session: Session, part: StoredPart): Promise<void> {
  for (const { file, staging, mergedAs } of ACCESS) {
    await empty(session, staging);
    for await (const run of runsOf(part.read(file))) await session.insert('admin', staging, run);
    await session.run({ _mergeAuthzCollections: 1, [mergedAs]: `admin.${staging}`, db: '', ...MAJORITY });
    await empty(session, staging);
  }
}
