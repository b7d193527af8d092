// Documents as bytes. Decoding one into an object would change its numbers' types and the order of its numeric keys.
import { deserialize, onDemand } from 'bson';

/** A document that encodes again as it was. */
export type Exact = Map<string, unknown>;

const TYPE = { document: 3, array: 4 };

export function exactOf(bytes: Uint8Array, start = 0): Exact {
  const fields: Exact = new Map();
  for (const [type, nameAt, nameLength, at, length] of onDemand.parseToElements(bytes, start)) {
    const name = Buffer.from(bytes.subarray(nameAt, nameAt + nameLength)).toString();
    if (type === TYPE.document) fields.set(name, exactOf(bytes, at));
    else if (type === TYPE.array) fields.set(name, [...exactOf(bytes, at).values()]);
    else fields.set(name, valueOf(type, bytes.subarray(at, at + length)));
  }
  return fields;
}

/** Decodes a document whose only field is this value. */
function valueOf(type: number, value: Uint8Array): unknown {
  const document = Buffer.concat([Buffer.from([0, 0, 0, 0, type, 0]), value, Buffer.from([0])]);
  document.writeInt32LE(document.length);
  return deserialize(document, { promoteValues: false, bsonRegExp: true })[''];
}

/** The documents in a cursor's answer, still encoded. */
export function batchIn(answer: Buffer): Buffer[] {
  const elementsAt = (start: number) => [...onDemand.parseToElements(answer, start)];
  const find = (start: number, pattern: RegExp) =>
    elementsAt(start).find(([, at, length]) => pattern.test(answer.toString('utf8', at, at + length)))?.[3] ?? 0;
  const batch = find(find(0, /^cursor$/), /^(first|next)Batch$/);
  return elementsAt(batch).map(([, , , at, length]) => answer.subarray(at, at + length));
}

export function documentsIn(bytes: Buffer): Buffer[] {
  const documents = [];
  for (let at = 0; at < bytes.length; at += bytes.readInt32LE(at))
    documents.push(bytes.subarray(at, at + bytes.readInt32LE(at)));
  return documents;
}

const BATCH = { bytes: 2 * 2 ** 20, documents: 10_000 };

/** Cuts a stream of documents into runs of whole ones, each small enough for one insert. */
export async function* runsOf(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let [pending, size, wanted]: [Buffer[], number, number] = [[], 0, BATCH.bytes];
  function* cut(least: number) {
    let rest = Buffer.concat(pending);
    for (let end = endOfRun(rest); end > 0 && rest.length >= least; end = endOfRun(rest)) {
      yield rest.subarray(0, end);
      rest = rest.subarray(end);
    }
    [pending, size] = [[rest], rest.length];
    wanted = Math.max(BATCH.bytes, size >= 4 ? rest.readInt32LE() : 0);
  }
  for await (const chunk of chunks) {
    pending.push(chunk);
    size += chunk.length;
    if (size >= wanted) yield* cut(BATCH.bytes);
  }
  yield* cut(0);
  if (size > 0) throw new Error('a collection ends in the middle of a document');
}

function endOfRun(bytes: Buffer): number {
  let end = 0;
  for (let count = 0; count < BATCH.documents && end < BATCH.bytes && end + 4 <= bytes.length; count++) {
    const length = bytes.readInt32LE(end);
    if (length < 5 || end + length > bytes.length) break;
    end += length;
  }
  return end;
}
