// One backup's folder in a repository: files that are compressed and checksummed as they stream, and their description.
import { createHash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import zlib from 'node:zlib';
import { Hopeless } from '../engines/archivist.ts';
import { CHUNK_BYTES } from './directory.ts';
import { type Description, DESCRIPTION, filesOf, seal, type Sealed, type StoredFile, unseal } from './format.ts';
import { keyIn, type Shelf } from './shelf.ts';

/** Is told of each run of bytes that has passed. */
export type Meter = (bytes: number) => void;

export class Folder {
  readonly #shelf: Shelf;
  readonly #path: string;

  constructor(shelf: Shelf, path: string) {
    this.#shelf = shelf;
    this.#path = keyIn(path);
    // Removing this one would empty the repository.
    if (!this.#path) throw new Hopeless('a backup needs a folder of its own');
  }

  async store(name: string, key: string, content: AsyncIterable<Uint8Array>, meter: Meter): Promise<StoredFile> {
    const hash = createHash('sha256');
    let [size, dataSize] = [0, 0];
    const count = ({ length }: Uint8Array) => {
      dataSize += length;
      meter(length);
    };
    const digest = (chunk: Uint8Array) => {
      size += chunk.length;
      hash.update(chunk);
    };
    let writing: Promise<void> | undefined;
    await pipeline(
      tap(content, count),
      zlib.createZstdCompress({ chunkSize: CHUNK_BYTES, params: { [zlib.constants.ZSTD_c_compressionLevel]: 1 } }),
      (compressed: AsyncIterable<Buffer>) =>
        (writing = this.#shelf.write(keyIn(this.#path, key), tap(compressed, digest))),
      // After a failure of the source, the shelf is still clearing up.
    ).finally(() => writing?.catch(() => {}));
    return { name, key, size, sha256: hash.digest('hex'), dataSize };
  }

  async verify(file: StoredFile, meter: Meter): Promise<void> {
    for await (const { length } of this.#stored(file)) meter(length);
  }

  /** Fails at its end if the file has changed since it was verified. */
  read(file: StoredFile, meter: Meter): AsyncIterable<Buffer> {
    const data = zlib.createZstdDecompress({ chunkSize: CHUNK_BYTES });
    // A failure reaches the reader through `data`.
    pipeline(this.#stored(file), data).catch(() => {});
    return tap<Buffer>(data, ({ length }) => meter(length));
  }

  /** Undefined until the backup is whole. */
  async describe(): Promise<Sealed | undefined> {
    const content = await this.#shelf.read(keyIn(this.#path, DESCRIPTION));
    return content && unseal(await text(content));
  }

  /** The description is what makes a backup exist, so it is written last, and only if the store lists every file. */
  async complete(backup: Description): Promise<Sealed> {
    const fault = await this.whatIsMissing(backup);
    if (fault) throw new Error(`the repository has lost what was just written: ${fault}`);
    const sealed = seal(backup);
    await this.#shelf.write(keyIn(this.#path, DESCRIPTION), [Buffer.from(sealed.text)]);
    return sealed;
  }

  /** Goes by sizes alone. */
  async whatIsMissing(backup: Description): Promise<string | undefined> {
    const sizes = await this.#shelf.list(this.#path);
    return filesOf(backup)
      .map((file) => sizeFault(file, sizes.get(keyIn(this.#path, file.key))))
      .find(Boolean);
  }

  /** The description goes first, so that what an interrupted removal leaves is not taken for a backup. */
  async remove(): Promise<void> {
    await this.#shelf.remove(keyIn(this.#path, DESCRIPTION));
    await this.#shelf.remove(this.#path);
  }

  removeBelow(key: string): Promise<void> {
    return this.#shelf.remove(keyIn(this.#path, key));
  }

  async *#stored(file: StoredFile): AsyncIterable<Buffer> {
    const content = await this.#shelf.read(keyIn(this.#path, file.key));
    const hash = createHash('sha256');
    let size = 0;
    for await (const chunk of content ?? []) {
      size += chunk.length;
      hash.update(chunk);
      yield chunk;
    }
    const altered =
      hash.digest('hex') === file.sha256 ? undefined : `${file.key} has been altered: its checksum does not match`;
    const fault = sizeFault(file, content && size) ?? altered;
    if (fault) throw new Hopeless(`the backup is damaged: ${fault}`);
  }
}

function sizeFault({ key, size }: StoredFile, actual: number | undefined): string | undefined {
  if (actual === undefined) return `${key} is missing`;
  if (actual === size) return undefined;
  return `${key} has been ${actual < size ? 'truncated' : 'altered'}: it has ${actual} bytes, not ${size}`;
}

async function* tap<T>(chunks: AsyncIterable<T>, see: (chunk: T) => void): AsyncIterable<T> {
  for await (const chunk of chunks) {
    see(chunk);
    yield chunk;
  }
}
