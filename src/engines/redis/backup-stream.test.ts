import { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { snapshotFrom } from './backup-stream.ts';

const MARK = 'a1'.repeat(20);
const SNAPSHOT = `REDIS0011${'data '.repeat(30)}`;

/** What is made of a server that sends this, in pieces of that size. */
function received(answers: string, size: number): Promise<string> {
  let at = 0;
  const socket = new Duplex({
    readableObjectMode: true,
    read() {
      this.push(at < answers.length ? Buffer.from(answers.slice(at, (at += size))) : null);
    },
    write: (_chunk, _encoding, done) => done(),
  });
  return text(snapshotFrom(socket, { username: 'keelson', password: 'secret' }));
}

test.each([
  ['a mark at its end', `+OK\r\n+OK\r\n\n\n$EOF:${MARK}\r\n${SNAPSHOT}${MARK}`],
  ['a length', `+OK\r\n+OK\r\n\n$${SNAPSHOT.length}\r\n${SNAPSHOT}`],
])('a snapshot with %s is read whole or not at all', async (_, answers) => {
  for (let size = 1; size < 100; size++) expect(await received(answers, size)).toBe(SNAPSHOT);
  await expect(received(answers.slice(0, -1), 50)).rejects.toThrow('before the end of its snapshot');
});

test("the server's refusal is passed on", async () => {
  await expect(received('+OK\r\n+OK\r\n-NOMASTERLINK not connected\r\n', 9)).rejects.toThrow(
    'SYNC was refused: NOMASTERLINK',
  );
});
