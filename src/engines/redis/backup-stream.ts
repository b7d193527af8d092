// Fetches a server's snapshot over the replication protocol, as a stream. The client library would hold it all in memory.
import type { Duplex } from 'node:stream';
import type { Account } from '../engine.ts';

const MARK_BYTES = 40;

const encode = (words: readonly string[]): string =>
  `*${words.length}\r\n${words.map((word) => `$${Buffer.byteLength(word)}\r\n${word}\r\n`).join('')}`;

/** Ends only if the whole snapshot has come. */
export async function* snapshotFrom(socket: Duplex, { username, password }: Account): AsyncIterable<Buffer> {
  const chunks = socket[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
  let unread: Buffer = Buffer.alloc(0);

  async function more(): Promise<Buffer> {
    const { value } = await chunks.next();
    if (!value) throw new Error('the server closed the connection before the end of its snapshot');
    return value;
  }

  /** A server sends empty lines while it prepares, and takes SYNC only when it has answered all else. */
  async function ask(...words: string[]): Promise<string> {
    socket.write(encode(words));
    for (;;) {
      while (!unread.includes('\n')) unread = Buffer.concat([unread, await more()]);
      const end = unread.indexOf('\n') + 1;
      const line = unread.toString('latin1', 0, end).trim();
      unread = unread.subarray(end);
      if (line.startsWith('-')) throw new Error(`${words[0]} was refused: ${line.slice(1)}`);
      if (line) return line;
    }
  }

  try {
    await ask('AUTH', username, password);
    // With rdb-only, the server keeps no later writes for us, however slow the repository is.
    await ask('REPLCONF', 'capa', 'eof', 'rdb-only', '1');
    const header = await ask('SYNC');
    const [, mark, length] = /^\$(?:EOF:(\w{40})|(\d+))$/.exec(header) ?? [];
    if (mark) yield* upTo(Buffer.from(mark), unread, more);
    else if (length) yield* exactly(Number(length), unread, more);
    else throw new Error(`SYNC gave an answer that is not understood: ${header.slice(0, 80)}`);
  } finally {
    socket.destroy();
  }
}

async function* exactly(length: number, first: Buffer, more: () => Promise<Buffer>): AsyncIterable<Buffer> {
  for (let [chunk, left] = [first, length]; ; chunk = await more()) {
    yield chunk.subarray(0, left);
    left -= chunk.length;
    if (left <= 0) return;
  }
}

/** Holds one chunk back, as the mark may begin in it. */
async function* upTo(mark: Buffer, first: Buffer, more: () => Promise<Buffer>): AsyncIterable<Buffer> {
  let held = first;
  while (!held.subarray(-MARK_BYTES).equals(mark)) {
    const chunk = await more();
    if (chunk.length >= MARK_BYTES) yield held;
    held = chunk.length >= MARK_BYTES ? chunk : Buffer.concat([held, chunk]);
  }
  yield held.subarray(0, -MARK_BYTES);
}
