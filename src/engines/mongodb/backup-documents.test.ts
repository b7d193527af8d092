import { Readable } from 'node:stream';
import { BSONRegExp, Double, Long, serialize } from 'bson';
import { expect, test } from 'vitest';
import { documentsIn, exactOf, runsOf } from './backup-documents.ts';

test('a document encodes again as it was', () => {
  const key = new Map<string, unknown>([
    ['b', new Double(1)],
    ['2', Long.fromInt(-1)],
  ]);
  const bytes = serialize({ key, list: [key, null, new BSONRegExp('a b', 'x')], '': true });
  expect(serialize(exactOf(bytes))).toEqual(bytes);
});

async function cut(bytes: Buffer, size: number): Promise<Buffer[]> {
  const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
    bytes.subarray(n * size, (n + 1) * size),
  );
  return (await Readable.from(runsOf(Readable.from(chunks))).toArray()) as Buffer[];
}

test('runs hold whole documents, and no more than an insert takes', async () => {
  const small = Array.from({ length: 250_000 }, (_, _id) => serialize({ _id }));
  const bytes = Buffer.concat(small.toSpliced(1000, 0, serialize({ bytes: Buffer.alloc(16e6) })));
  const runs = await cut(bytes, 100_003);
  expect(Buffer.concat(runs).equals(bytes)).toBe(true);
  const counts = runs.map((run) => documentsIn(run).length);
  expect([counts.reduce((sum, count) => sum + count), Math.max(...counts)]).toEqual([250_001, 10_000]);
  await expect(cut(bytes.subarray(0, 20), 7)).rejects.toThrow('in the middle of a document');
});
