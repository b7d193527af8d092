// Reads a replica set, or a sharded cluster through a router, as of one cluster time.
import { Readable } from 'node:stream';
import { messageOf } from '../../api/problems.ts';
import type { Details, Source } from '../archivist.ts';
import type { Exact } from './backup-documents.ts';
import { holding, keepHistory, pauseBalancer, WINDOW } from './backup-holds.ts';
import {
  ACCESS,
  type Collection,
  documentsFile,
  encode,
  fullNameOf,
  listCollections,
  readSchema,
  SCHEMA_FILE,
  storageOf,
} from './backup-schema.ts';
import { Session } from './backup-session.ts';
import { type Command, isServerError } from './connection.ts';

const SCHEMA_TRIES = 5;

export async function save(source: Source): Promise<Details> {
  const { behind, signal } = source;
  const isSharded = behind.length > 0;
  const read = async () =>
    holding(await keepHistory(isSharded ? behind : [source], signal), () => copy(source, isSharded));
  return isSharded ? holding(await pauseBalancer(source, signal), read) : read();
}

async function copy(source: Source, isSharded: boolean): Promise<Details> {
  const { store, signal } = source;
  const primary = await Session.open(source, source.leader, signal);
  const reader = await Session.open(source, source.member, signal);
  try {
    const { collections, $clusterTime } = await chooseMoment(primary, isSharded);
    const time = $clusterTime.get('clusterTime');
    const from = { $clusterTime, $readPreference: { mode: 'secondaryPreferred' } };
    const atMoment = { ...from, readConcern: { level: 'snapshot', atClusterTime: time } };
    // A server keeps no history of a capped collection.
    const sinceMoment = { ...from, readConcern: { level: 'majority', afterClusterTime: time } };

    await store(SCHEMA_FILE, Readable.from([encode(collections)]));
    for (const { file, collection, filter } of ACCESS)
      await store(file, documentsOf(reader, { find: collection, filter, ...sinceMoment, $db: 'admin' }));
    for (const [index, collection] of collections.entries()) {
      if (collection.type === 'view') continue;
      const when = collection.options.get('capped') ? sinceMoment : atMoment;
      await store(
        documentsFile(index),
        documentsOf(reader, { find: storageOf(collection), ...when, $db: collection.db }),
      );
      // One that has gone reads as empty.
      const [now] = await listCollections(primary, collection);
      if (now?.uuid !== collection.uuid) throw new Error(`${fullNameOf(collection)} was dropped or renamed meanwhile`);
    }
    return { clusterTime: String(time) };
  } finally {
    for (const session of [primary, reader]) session.close();
  }
}

/** The schema cannot be read as of a time. One that is the same before and after a moment is that moment's. */
async function chooseMoment(
  primary: Session,
  isSharded: boolean,
): Promise<{ collections: Collection[]; $clusterTime: Exact }> {
  let before = await readSchema(primary, isSharded);
  for (let tries = 0; tries < SCHEMA_TRIES; tries++) {
    // A router asks every shard for this, and so has heard of every write that any has acknowledged.
    const $clusterTime = (await primary.exact({ listDatabases: 1 })).get('$clusterTime') as Exact;
    const collections = await readSchema(primary, isSharded);
    if (encode(collections).equals(encode(before))) return { collections, $clusterTime };
    before = collections;
  }
  throw new Error('collections or indexes keep being made or dropped');
}

async function* documentsOf(session: Session, query: Command): AsyncIterable<Buffer> {
  try {
    for await (const batch of session.batches(query)) yield Buffer.concat(batch);
  } catch (error) {
    const advice = isServerError(error, 'SnapshotTooOld') ? `; raise or unset setParameter.${WINDOW}` : '';
    throw new Error(`reading ${String(query.$db)}.${String(query.find)}: ${messageOf(error)}${advice}`, {
      cause: error,
    });
  }
}
