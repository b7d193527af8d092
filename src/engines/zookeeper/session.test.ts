import { Duplex } from 'node:stream';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Session } from './session.ts';
import { frame } from './wire.ts';

const { signal } = new AbortController();

/** A server that grants a session, and answers the next request with these chunks before it hangs up. */
function sessionWith(chunks) {
  const answers = [[frame(0, 30_000, 1n, Buffer.alloc(16))], [...chunks, null]];
  const socket = new Duplex({
    read() {},
    write(_request, _encoding, done) {
      for (const chunk of answers.shift() ?? []) socket.push(chunk);
      done();
    },
  });
  return Session.open(socket, signal);
}

test('an answer reads the same wherever the network splits it', async () => {
  const property = fc.asyncProperty(
    fc.array(fc.string({ unit: 'grapheme' })),
    fc.array(fc.nat()),
    async (names, cuts) => {
      const bytes = frame(1, 7n, 0, names.length, ...names);
      const ends = [...cuts.map((cut) => cut % bytes.length), bytes.length].toSorted((a, b) => a - b);
      const session = await sessionWith(ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end)));
      expect(await session.children('/', signal)).toEqual(names);
    },
  );
  await fc.assert(property, { seed: 1 });
});

test('any bytes end a request, with an answer or an error', async () => {
  const bytes = fc.uint8Array({ maxLength: 64 }).map((array) => Buffer.from(array));
  const framed = bytes.map((item) => frame(1, 7n, 0, item));
  const property = fc.asyncProperty(fc.array(fc.oneof(bytes, framed), { maxLength: 4 }), async (chunks) => {
    const outcome = await (await sessionWith(chunks)).children('/', signal).catch((error) => error);
    expect(Array.isArray(outcome) || outcome instanceof Error).toBe(true);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a frame that claims to be larger than the limit is not waited for', async () => {
  const session = await sessionWith([Buffer.from([0x7f, 0xff, 0xff, 0xff])]);
  await expect(session.ping(signal)).rejects.toThrow('closed the connection');
});
