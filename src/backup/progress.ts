// Counts the bytes of a Job's present stage, and puts them into words.
import type { Meter } from './folder.ts';
import type { Line } from './task.ts';

export class Progress {
  #now: { doing: string; bytes: number; of?: number } = { doing: 'Starting', bytes: 0 };
  /** Whether it waits for a server, and so is not expected to count any. */
  isAside = false;

  begin(doing: string, of?: number): Meter {
    const stage = (this.#now = { doing, bytes: 0, of });
    return (bytes) => void (stage.bytes += bytes);
  }

  /** Goes back to the present stage afterwards. */
  async aside(doing: string, work: Promise<unknown>): Promise<unknown> {
    const stage = this.#now;
    [this.#now, this.isAside] = [{ ...stage, doing }, true];
    return work.finally(() => ([this.#now, this.isAside] = [stage, false]));
  }

  get now(): NonNullable<Line['progress']> {
    return { ...this.#now };
  }
}

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${'KMGT'[power - 1]}iB`;
}

export function describeProgress({ doing, bytes, of }: NonNullable<Line['progress']>): string {
  return `${doing}: ${formatBytes(bytes)}${of === undefined ? '' : ` of ${formatBytes(of)}`}`;
}
