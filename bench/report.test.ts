import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { chartOf } from './chart.ts';
import { comparisonOf, type Result, type Run } from './report.ts';
import { addToFile, readRun } from './saved.ts';

const runOf = (operator: string, ...results: Result[]): Run => ({ operator, machine: '2 cores', results });
const create = (...samples: Result['samples']): Result => ({ row: 1, work: 'create', samples });

function temporaryFile(): string {
  const directory = mkdtempSync(join(tmpdir(), 'keelson-bench-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return join(directory, 'results.json');
}

test('a failed trial is shown, and is no part of the median or the ratio', () => {
  const table = comparisonOf(
    runOf('Keelson', create({ ms: 2000, writes: 10 })),
    runOf('KubeBlocks', create({ ms: 8000, writes: 30 }, { failure: 'waited 600 s' })),
  );
  expect(table).toContain('| 1 | create | 2 s | 8 s; 1 of 2 failed: waited 600 s | 0.25× | 10 / 30 | 1 / 2 |');
});

test('work that never succeeded has no ratio', () => {
  const table = comparisonOf(runOf('Keelson', create({ ms: 2000 })), runOf('KubeBlocks', create({ failure: 'no' })));
  expect(table).toContain('| 1 | create | 2 s | 1 of 1 failed: no |  |  | 1 / 1 |');
});

test('a second run adds its trials and lost writes to the file, and another operator is refused', () => {
  const path = temporaryFile();
  addToFile(path, runOf('Keelson', { ...create({ ms: 1 }), acknowledged: { all: 5, lost: 1 } }));
  addToFile(path, runOf('Keelson', { ...create({ ms: 2 }), acknowledged: { all: 7, lost: 0 } }));
  expect(() => addToFile(path, runOf('KubeBlocks'))).toThrow(/holds results of Keelson/);
  expect(readRun(path).results).toEqual([{ ...create({ ms: 1 }, { ms: 2 }), acknowledged: { all: 12, lost: 1 } }]);
});

test('the chart puts ten times the time one tick further, and leaves out work that one side never finished', () => {
  const failed = { row: 2, work: 'restart', samples: [{ failure: 'no' }] };
  const chart = chartOf(
    runOf('Keelson', create({ ms: 1000 }), { ...failed, samples: [{ ms: 1 }] }),
    runOf('KubeBlocks', create({ ms: 10_000 }), failed),
  );
  const ticks = ['1 s', '10 s'].map((tick) => new RegExp(`x="(\\d+)"[^>]*>${tick}<`).exec(chart)?.[1]);
  expect([...chart.matchAll(/cx="(\d+)"/g)].slice(2).map(([, x]) => x)).toEqual(ticks);
});
