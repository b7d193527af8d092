// Reads ZooKeeper's snapshots and transaction logs while a server writes them, and keeps only what is whole.
import type { FileHandle } from 'node:fs/promises';

const CHUNK_BYTES = 256 * 1024;
/** A checksum of all that comes before it, and the string "/". */
const SEAL_BYTES = 8 + 4 + 1;
const LOG_HEADER_BYTES = 16;
/** A transaction is its checksum, its length, itself, and this letter. */
const RECORD = { head: 8 + 4, zxid: 8 + 4 + 12, end: 'B'.charCodeAt(0), longest: 128 * 2 ** 20 };

function adler32(bytes: Uint8Array, before = 1): number {
  let [low, high] = [before & 0xffff, before >>> 16];
  for (let index = 0; index < bytes.length;) {
    // The sums stay within 31 bits for this many bytes.
    for (const stop = Math.min(index + 2048, bytes.length); index < stop; index++) {
      low += bytes[index] as number;
      high += low;
    }
    low %= 65_521;
    high %= 65_521;
  }
  return high * 65_536 + low;
}

async function bytesAt(file: FileHandle, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

export async function* firstBytes(file: FileHandle, length: number): AsyncIterable<Buffer> {
  for (let position = 0; position < length;) {
    const chunk = await bytesAt(file, position, Math.min(CHUNK_BYTES, length - position));
    if (chunk.length === 0) throw new Error('a snapshot shrank while it was being read');
    position += chunk.length;
    yield chunk;
  }
}

export async function isSealed(snapshot: FileHandle, size: number): Promise<boolean> {
  if (size <= SEAL_BYTES) return false;
  const seal = await bytesAt(snapshot, size - SEAL_BYTES, SEAL_BYTES);
  if (seal.toString('latin1', 8) !== '\0\0\0\x01/') return false;
  let checksum = 1;
  for await (const chunk of firstBytes(snapshot, size - SEAL_BYTES)) checksum = adler32(chunk, checksum);
  return seal.readBigInt64BE() === BigInt(checksum);
}

/**
 * A log's bytes as far as its last whole transaction, or nothing if it has none. What follows is padding, or is still
 * being written. `see` is given each zxid.
 */
export async function* wholeTransactions(log: FileHandle, see: (zxid: bigint) => void): AsyncGenerator<Buffer> {
  for (let [position, wanted] = [0, CHUNK_BYTES]; ;) {
    const bytes = await bytesAt(log, position, wanted);
    const start = position === 0 ? LOG_HEADER_BYTES : 0;
    let end = start;
    for (
      let size = sizeAt(bytes, end);
      size && isWhole(bytes.subarray(end, end + size), size);
      size = sizeAt(bytes, end)
    ) {
      see(bytes.readBigInt64BE(end + RECORD.zxid));
      end += size;
    }
    if (end > start) {
      yield bytes.subarray(0, end);
      [position, wanted] = [position + end, CHUNK_BYTES];
    } else {
      const needed = start + (sizeAt(bytes, start) ?? 0);
      if (needed <= wanted) return;
      wanted = needed;
    }
  }
}

function sizeAt(bytes: Buffer, offset: number): number | undefined {
  const length = offset + RECORD.head <= bytes.length ? bytes.readInt32BE(offset + 8) : 0;
  return length >= RECORD.zxid && length <= RECORD.longest ? RECORD.head + length + 1 : undefined;
}

const isWhole = (record: Buffer, size: number): boolean =>
  record[size - 1] === RECORD.end && record.readBigInt64BE() === BigInt(adler32(record.subarray(RECORD.head, -1)));
