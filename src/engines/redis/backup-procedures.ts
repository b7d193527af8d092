// Saves a server's snapshot, with a shard's slots, and lays both out for another server to start from.
import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { addAbortSignal } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { dialContact } from '../archivist-dial.ts';
import type { Details, Endpoint, Procedures, Source } from '../archivist.ts';
import { snapshotFrom } from './backup-stream.ts';
import { type Range, SLOTS, slotsIn } from './cluster/slots.ts';
import { parseTable } from './cluster/table.ts';
import { Connection, type Info, parseInfo } from './connection.ts';
import { INTERNAL_ACCOUNT } from './connections.ts';
import { PORT } from './flavours.ts';
import { hasCaughtUp } from './server.ts';

const SNAPSHOT = 'dump.rdb';
const PATIENCE_MS = 30_000;

const slotsOf = (details: Details): Range[] => z.array(z.tuple([z.int(), z.int()])).parse(details.slots);

export function proceduresFor(isShard: boolean): Procedures {
  return {
    save: (source) => save(source, isShard),
    checkWhole(parts) {
      const slots = isShard ? parts.flatMap((details) => slotsIn(slotsOf(details))) : undefined;
      if (slots && (slots.length !== SLOTS || new Set(slots).size !== SLOTS))
        throw new Error('the shards did not hold each slot exactly once');
    },
    async fill({ index, details, read }, { data = '' }) {
      const write = (name: string, content: string | AsyncIterable<Buffer>) =>
        writeFile(join(data, name), content, { flush: true });
      await write(SNAPSHOT, read(SNAPSHOT));
      // This has the start script make the snapshot the beginning of the server's log, if it is to keep one.
      await write('unlogged', '');
      if (isShard) await write('nodes.conf', tableOf(slotsOf(details), index + 1));
    },
  };
}

/** A new node that knows no other, and owns the slots of its keys. */
function tableOf(slots: readonly Range[], epoch: number): string {
  const ranges = slots.map(([first, last]) => ` ${first}-${last}`).join('');
  const myself = `${randomBytes(20).toString('hex')} :0@0 myself,master - 0 0 ${epoch} connected${ranges}`;
  return `${myself}\nvars currentEpoch ${epoch} lastVoteEpoch 0\n`;
}

async function save(source: Source, isShard: boolean): Promise<Details> {
  const { member, leader, signal, accounts } = source;
  const account = accounts[INTERNAL_ACCOUNT];
  if (!account) throw new Error(`it has no account ${INTERNAL_ACCOUNT}`);
  const dial = (endpoint: Endpoint) => dialContact(source, endpoint, PORT.server);

  const ask = async (endpoint: Endpoint, ...command: [string, string]): Promise<string> => {
    const deadline = AbortSignal.timeout(PATIENCE_MS);
    const connection = await Connection.open(() => dial(endpoint), account, deadline);
    return connection.call(command, deadline).finally(() => connection.close());
  };
  const slotsNow = async () => {
    const { slots, open } = parseTable(await ask(leader, 'CLUSTER', 'NODES')).myself;
    if (open.length > 0) throw new Error(`slot ${open[0]?.slot} is being moved`);
    return slots;
  };

  const slots = isShard ? await slotsNow() : undefined;
  await catchUp(async (endpoint) => parseInfo(await ask(endpoint, 'INFO', 'replication')), source);
  await source.store(SNAPSHOT, snapshotFrom(addAbortSignal(signal, await dial(member)), account));
  // The operator moves none meanwhile, but a person could.
  if (isShard && !isDeepStrictEqual(slots, await slotsNow())) throw new Error('its slots changed during the backup');
  return { slots };
}

/** Waits until the member has every write that the primary had acknowledged. */
async function catchUp(infoOf: (endpoint: Endpoint) => Promise<Info>, { member, leader }: Source) {
  const primary = await infoOf(leader);
  if (primary.get('role') !== 'master') throw new Error(`${leader.name} is no longer the primary`);
  const deadline = performance.now() + PATIENCE_MS;
  while (member.name !== leader.name) {
    if (hasCaughtUp(await infoOf(member), primary)) return;
    if (performance.now() > deadline)
      throw new Error(`it has not caught up with ${leader.name} in ${PATIENCE_MS / 1000} s`);
    await delay(50);
  }
}
