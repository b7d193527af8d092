// The program of a Job: does the task in a file, logs its progress, and leaves its result where the kubelet looks.
import { readFileSync, writeFileSync } from 'node:fs';
import { messageOf } from '../api/problems.ts';
import { Hopeless } from '../engines/archivist.ts';
import { perform } from './perform.ts';
import { Progress } from './progress.ts';
import type { Line, Result, Task } from './task.ts';

const STALL_SECONDS = 600;

export async function runWorker(taskFile: string, resultFile: string): Promise<never> {
  // Jobs of different users share a claim through their group.
  process.umask(0o007);
  const task = JSON.parse(readFileSync(taskFile, 'utf8')) as Task;
  const progress = new Progress();
  const print = (line: Line) => console.log(JSON.stringify(line));
  const outcome = await Promise.race([perform(task, progress, print), watchOver(progress, print)]).then(
    (summary): Result => ({ summary: summary ?? undefined }),
    (error: unknown): Result => ({ error: messageOf(error).slice(0, 1000), hopeless: error instanceof Hopeless }),
  );
  const result = { ...outcome, peakMemory: process.resourceUsage().maxRSS * 1024 };
  writeFileSync(resultFile, JSON.stringify(result));
  await new Promise((resolve) => process.stdout.write(`${JSON.stringify({ result })}\n`, resolve));
  process.exit(result.error === undefined ? 0 : 1);
}

/** Rejects when the Job is told to stop, or has stopped by itself. */
function watchOver(progress: Progress, print: (line: Line) => void): Promise<never> {
  return new Promise((_, reject) => {
    let [last, idleSeconds] = ['', 0];
    setInterval(() => {
      const { now } = progress;
      if (JSON.stringify(now) !== last) {
        [last, idleSeconds] = [JSON.stringify(now), 0];
        print({ progress: now });
      }
      if (!progress.isAside && ++idleSeconds > STALL_SECONDS)
        reject(new Error(`no data has moved for ${STALL_SECONDS / 60} minutes`));
    }, 1000);
    process.once('SIGTERM', () => reject(new Error('its pod was told to stop')));
  });
}
