// Lets one process at a time work on a part of the cache.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { cacheDirectory } from './paths.ts';

/** The holder ends when its input closes, so a crash of this process releases the lock too. */
export async function withLock<T>(name: string, work: () => Promise<T>): Promise<T> {
  const directory = join(cacheDirectory, 'locks');
  await mkdir(directory, { recursive: true });
  const holder = spawn('flock', [join(directory, name), 'cat'], { stdio: ['pipe', 'pipe', 'inherit'] });
  try {
    await once(holder, 'spawn');
    holder.stdin.write('\n');
    await once(holder.stdout, 'readable');
    if (holder.stdout.read() === null) throw new Error(`cannot lock ${join(directory, name)}`);
    return await work();
  } finally {
    holder.stdin.end();
  }
}
