// Checks that a shard can keep what it is sent: that it has the memory, and that a replica has a copy.
import { parseInfo } from '../connection.ts';
import { holdsWithin } from '../poll.ts';
import { hasCaughtUp } from '../server.ts';
import type { End } from './move-keys.ts';

/** A shard's primary, with the replicas that are in step. There are none only if the shard is meant to have none. */
export interface Receiver extends End {
  readonly replicas: readonly End[];
}

/** The part of `maxmemory` that a move may fill. The rest is for clients, and for keys that are larger than most. */
const FILL = 0.95;
const COPY_MS = 3000;

async function infoOf({ connection }: End, section: string, signal: AbortSignal) {
  return parseInfo(await connection.call(['INFO', section], signal));
}

/** A server that is full refuses keys in the middle of a slot, or by its policy evicts others without a word. */
export async function checkRoom(from: End, to: End, keys: number, signal: AbortSignal): Promise<void> {
  if (keys === 0) return;
  const [source, allKeys, target] = await Promise.all([
    infoOf(from, 'memory', signal),
    from.connection.call<number>(['DBSIZE'], signal),
    infoOf(to, 'memory', signal),
  ]);
  const limit = Number(target.get('maxmemory'));
  const used = Number(target.get('used_memory')) - Number(target.get('mem_not_counted_for_evict'));
  const arriving = (Number(source.get('used_memory_dataset')) * keys) / Math.max(allKeys, keys);
  if (limit === 0 || used + arriving <= FILL * limit) return;
  throw new Error(
    `${to.node.group.name} has no room for about ${Math.ceil(arriving)} more bytes, with ${used} in use and a maxmemory of ${limit}; give it more memory, or keep more shards`,
  );
}

/** Returns once a replica has all that the primary has now. WAIT would count only the writes of its own connection. */
export async function awaitCopy(to: Receiver, signal: AbortSignal): Promise<void> {
  if (to.replicas.length === 0) return;
  const primary = await infoOf(to, 'replication', signal);
  const hasAll = (replica: End) =>
    infoOf(replica, 'replication', signal).then(
      (info) => hasCaughtUp(info, primary),
      () => false,
    );
  if (await holdsWithin(COPY_MS, async () => (await Promise.all(to.replicas.map(hasAll))).includes(true))) return;
  throw new Error(`no replica in ${to.node.group.name} has caught up with ${to.node.member.name}`);
}
