import { describe, expect, test } from 'vitest';
import type { Command } from '../connection.ts';
import type { End } from './move-keys.ts';
import { awaitCopy, checkRoom } from './receiver.ts';

const { signal } = new AbortController();

/** A server with 100 keys, whose INFO gives each of the answers in turn and then repeats the last. */
function server(...answers: Record<string, string | number>[]): End {
  const info = () => Object.entries((answers.length > 1 ? answers.shift() : answers[0])!).map((pair) => pair.join(':'));
  const call = async ([name]: Command) => (name === 'DBSIZE' ? 100 : info().join('\r\n'));
  return { node: { group: { name: 'a' }, member: { name: 'a-0' } }, connection: { call } } as unknown as End;
}

describe('a receiver has room', () => {
  const sender = server({ used_memory_dataset: 1000 });
  const limitedTo = (maxmemory: number) => server({ maxmemory, used_memory: 900, mem_not_counted_for_evict: 100 });

  test('for keys that leave a twentieth of its maxmemory free', async () => {
    await expect(checkRoom(sender, limitedTo(1000), 15, signal)).resolves.toBeUndefined();
    await expect(checkRoom(sender, limitedTo(1000), 16, signal)).rejects.toThrow('a has no room for about 160');
  });

  test('for empty slots, and for anything if it has no limit', async () => {
    await expect(checkRoom(sender, limitedTo(1), 0, signal)).resolves.toBeUndefined();
    await expect(checkRoom(sender, limitedTo(0), 100, signal)).resolves.toBeUndefined();
  });
});

describe('what a primary has received is copied', () => {
  const primary = server({ master_replid: 'now', master_repl_offset: 50 });
  const caughtUp = { master_link_status: 'up', master_replid: 'now', slave_repl_offset: 50 };
  const behind = { ...caughtUp, slave_repl_offset: 49 };

  test('once any replica reaches its offset', async () => {
    const replicas = [server(behind), server(behind, caughtUp)];
    await expect(awaitCopy({ ...primary, replicas }, signal)).resolves.toBeUndefined();
  });

  test('not by a replica that is behind, cut off or of another history', async () => {
    const unfit = [behind, { ...caughtUp, master_link_status: 'down' }, { ...caughtUp, master_replid: 'old' }];
    const replicas = unfit.map((answer) => server(answer));
    await expect(awaitCopy({ ...primary, replicas }, signal)).rejects.toThrow('no replica in a has caught up');
  });
});
