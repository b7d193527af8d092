// A repository on a mounted claim.
import { mkdir, open, readdir, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { keyIn, type Shelf } from './shelf.ts';

const UNFINISHED = '.unfinished';
export const CHUNK_BYTES = 256 * 1024;

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

/** A new name outlasts a loss of power only once its directory is on disk too. */
export async function syncDirectory(path: string): Promise<void> {
  const handle = await open(path);
  await handle.sync().finally(() => handle.close());
}

export function directoryShelf(root: string): Shelf {
  async function list(folder: string, found = new Map<string, number>()): Promise<Map<string, number>> {
    for (const entry of (await readdir(join(root, folder), { withFileTypes: true }).catch(unlessMissing)) ?? []) {
      const key = keyIn(folder, entry.name);
      // That one belongs to the file system, and only root may read it.
      if (entry.isDirectory() && key !== 'lost+found') await list(key, found);
      const size = entry.isFile() ? (await stat(join(root, key)).catch(unlessMissing))?.size : undefined;
      if (size !== undefined && !key.endsWith(UNFINISHED)) found.set(key, size);
    }
    return found;
  }

  return {
    async write(key, content) {
      const path = join(root, key);
      // Jobs run as different users, who share a group.
      await mkdir(dirname(path), { recursive: true, mode: 0o770 });
      await writeFile(path + UNFINISHED, content, { mode: 0o660, flush: true });
      await rename(path + UNFINISHED, path);
      await syncDirectory(dirname(path));
    },
    read: async (key) =>
      (await open(join(root, key)).catch(unlessMissing))?.createReadStream({ highWaterMark: CHUNK_BYTES }),
    list: (folder) => list(folder),
    remove: (key) => rm(join(root, key), { recursive: true, force: true }),
  };
}
