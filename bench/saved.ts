// Raw results in a file, to which run after run can add, so that two operators can be measured in turn and compared.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { Result, Run } from './report.ts';

const FORMAT = 1;

export function readRun(path: string): Run {
  const { format, ...run } = JSON.parse(readFileSync(path, 'utf8')) as Run & { format?: unknown };
  if (format !== FORMAT) throw new Error(`${path} was not written by --save, or is of a later format than ${FORMAT}`);
  return run;
}

/** More trials of the same work join those that are there. */
function joined(earlier: Result | undefined, later: Result): Result {
  if (!earlier) return later;
  const sum = (count: 'all' | 'lost') => (earlier.acknowledged?.[count] ?? 0) + (later.acknowledged?.[count] ?? 0);
  const beside = later.beside ?? earlier.beside;
  return {
    ...later,
    samples: [...earlier.samples, ...later.samples],
    beside: beside && { ...beside, samples: [earlier, later].flatMap((result) => result.beside?.samples ?? []) },
    acknowledged: later.acknowledged && { all: sum('all'), lost: sum('lost') },
  };
}

export function addToFile(path: string, run: Run): void {
  const saved = existsSync(path) ? readRun(path) : { ...run, results: [] };
  if (saved.operator !== run.operator || saved.machine !== run.machine) {
    throw new Error(`${path} holds results of ${saved.operator} on ${saved.machine}; save to another file`);
  }
  const results = new Map(saved.results.map((result) => [result.work, result]));
  for (const result of run.results) results.set(result.work, joined(results.get(result.work), result));
  writeFileSync(path, JSON.stringify({ format: FORMAT, ...run, results: [...results.values()] }, undefined, 2));
}
