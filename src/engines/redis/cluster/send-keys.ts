// Sends keys of an open slot to its new owner, and decides what becomes of a key that is at both ends.
import slotOf from 'cluster-key-slot';
import { ServerError } from '../connection.ts';
import { INTERNAL_ACCOUNT } from '../connections.ts';
import { type Flavour, PORT } from '../flavours.ts';
import { readSettings } from '../settings.ts';
import type { End } from './move-keys.ts';

const KEYS_PER_CALL = 250;
const ASIDE = 'keelson-conflict:';

export interface Sender {
  readonly keysPerCall: number;
  /** As many of the slot's keys as one call sends. */
  readonly list: (slot: number) => Promise<Buffer[]>;
  /** For a slot that has stayed open, where a copy at the receiver can only be left from a call that timed out. */
  readonly overwrite: (slot: number, keys: Buffer[]) => Promise<unknown>;
  /** For any other. The receiver's copy keeps the name, and the sender's arrives under a new one. */
  readonly keepBoth: (slot: number, keys: Buffer[]) => Promise<unknown>;
}

const failedWith = (error: unknown, code: string) => error instanceof ServerError && error.message.includes(code);

/** The first braces in a name decide its slot. */
function asideName(slot: number, key: Buffer): Buffer {
  let tag = 0;
  while (slotOf(String(tag)) !== slot) tag++;
  return Buffer.concat([Buffer.from(`${ASIDE}{${tag}}:${Date.now()}:`), key]);
}

/**
 * MIGRATE blocks its server. It gives up well before the cluster would count that server as failed, and is the one
 * command here that is not pipelined: a queue of them for a receiver that has died would each wait that long.
 */
export async function senderOf(
  flavour: Flavour,
  from: End,
  to: End,
  warn: (message: string) => void,
  signal: AbortSignal,
): Promise<Sender> {
  const settings = await readSettings(from.connection, ['cluster-node-timeout'], signal);
  const patience = Math.ceil(Number(settings['cluster-node-timeout']) / 2);
  const { pod, group, member, report } = to.node;
  const logIn = ['AUTH2', INTERNAL_ACCOUNT, group.accounts[INTERNAL_ACCOUNT]?.password ?? ''];
  // A graph travels as one value, however large. Restoring it over a loaded graph of its name can crash the server.
  const hasGraphs = flavour.name === 'falkordb';
  const keysPerCall = hasGraphs ? 1 : KEYS_PER_CALL;
  const list = (slot: number) =>
    from.connection.callForBytes<Buffer[]>(['CLUSTER', 'GETKEYSINSLOT', slot, keysPerCall], signal);
  const migrate = (keys: Buffer[], ...options: string[]) =>
    from.connection.call(
      ['MIGRATE', pod.status?.podIP ?? '', PORT.server, '', 0, patience, ...options, ...logIn, 'KEYS', ...keys],
      signal,
    );
  const collides = (keys: Buffer[]) =>
    migrate(keys).then(
      () => false,
      (error: unknown) => failedWith(error, 'BUSYKEY') || Promise.reject(error),
    );
  const dropCopies = (keys: Buffer[]) =>
    Promise.all(keys.map((key) => to.connection.callAll([['ASKING'], ['DEL', key]], signal)));

  async function overwrite(slot: number, keys: Buffer[]): Promise<void> {
    try {
      if (!hasGraphs) await migrate(keys, 'REPLACE');
      else if (await collides(keys)) await dropCopies(keys).then(() => migrate(keys));
    } catch (error) {
      if (!failedWith(error, 'IOERR')) throw error;
      // What arrived too late to be acknowledged would keep the slot from being closed.
      await dropCopies(await list(slot));
      throw new Error(
        `${member.name} did not take the keys of slot ${slot} within ${patience} ms; if they are large, raise cluster-node-timeout, and for one of over 512 MB proto-max-bulk-len and client-query-buffer-limit`,
      );
    }
  }

  async function keepBoth(slot: number, keys: Buffer[]): Promise<void> {
    if (!(await collides(keys))) return;
    for (const key of keys) {
      if (key.toString().startsWith(ASIDE)) await overwrite(slot, [key]);
      else if (await collides([key])) await setAside(slot, key);
    }
  }

  /** No server renames a key in an open slot. One that a client makes in the moment between collides in its turn. */
  async function setAside(slot: number, key: Buffer): Promise<void> {
    const name = asideName(slot, key);
    await from.connection.callAll(
      [
        ['CLUSTER', 'SETSLOT', slot, 'STABLE'],
        ['RENAME', key, name],
        ['CLUSTER', 'SETSLOT', slot, 'MIGRATING', report.id],
      ],
      signal,
    );
    warn(
      `A key of slot ${slot} was on both ${from.node.group.name} and ${group.name} after an interrupted move. Both copies are kept; look for ${ASIDE}* on ${group.name}, and merge or delete what you find`,
    );
  }

  return { keysPerCall, list, overwrite, keepBoth };
}
