// What a repository offers, whether it is a bucket or a claim: files under keys.

export interface Shelf {
  /** The file appears whole or not at all. */
  write(key: string, content: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<void>;
  /** Undefined if there is no such file. */
  read(key: string): Promise<AsyncIterable<Buffer> | undefined>;
  /** The size of each file below a folder, by its whole key. */
  list(folder: string): Promise<Map<string, number>>;
  /** Removes a file, or a folder with all that is below it, unfinished writes included. */
  remove(key: string): Promise<void>;
}

export interface BucketSettings {
  readonly kind: 'bucket';
  readonly bucket: string;
  readonly region: string;
  /** Absent for Amazon's own, which follows from the region. */
  readonly endpoint?: string;
  readonly forcePathStyle: boolean;
  readonly insecure?: boolean;
  readonly ca?: string;
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
}

export type ShelfSettings = BucketSettings | { readonly kind: 'directory'; readonly root: string };

export async function openShelf(settings: ShelfSettings): Promise<Shelf> {
  return settings.kind === 'bucket'
    ? (await import('./bucket.ts')).bucketShelf(settings)
    : (await import('./directory.ts')).directoryShelf(settings.root);
}

/** Joins the pieces of a key, with no slash at either end. */
export const keyIn = (...pieces: (string | undefined)[]): string =>
  pieces
    .flatMap((piece = '') => piece.split('/'))
    .filter(Boolean)
    .join('/');
