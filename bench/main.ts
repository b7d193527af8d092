// `npm run bench`: times the operator that is running in the sandbox, through the API alone, and prints a table.
import { writeFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { InvalidArgumentError, program } from 'commander';
import { messageOf } from '../src/api/problems.ts';
import { status } from '../src/sandbox/index.ts';
import { chartOf } from './chart.ts';
import { measureConfig } from './config.ts';
import type { Settings } from './measure.ts';
import { comparisonOf, lineOf, reportOf, type Result } from './report.ts';
import { addToFile, readRun } from './saved.ts';
import { measureShards } from './shards.ts';

const ROWS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 13, 14];
/** Row 11 comes with row 10. Rows 6, 7, 10 and 14, like each further engine, add minutes to a run, so they have to be asked for. */
const DEFAULT_ROWS = [1, 2, 3, 4, 5, 8, 9, 12, 13];

const KEELSON_ROWS = [6, 10, 12, 13, 14];

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

function rows(text: string): number[] {
  const picked = text.split(',').map(Number);
  if (!picked.every((row) => ROWS.includes(row))) throw new InvalidArgumentError(`Choose among ${ROWS.join()}.`);
  return picked;
}

const { engines, shards, save, compare, chart, ...settings } = program
  .name('npm run bench --')
  .option('--rows <numbers>', 'rows of docs/performance.md, comma-separated', rows, DEFAULT_ROWS)
  .option('--engines <names>', 'files of bench/engines, or redis-shards', (text) => text.split(','), ['zookeeper'])
  .option('--repeats <count>', 'trials for each figure', count, 5)
  .option('--keys <count>', 'keys in row 6', count, 1_000_000)
  .option('--members <count>', 'real servers that run during row 8', count, 30)
  .option('--fleet <count>', 'Clusters in rows 7, 8 and 12', count, 500)
  .option('--idle-seconds <count>', 'how long row 8 watches', count, 30)
  .option('--shards <count>', 'shards in row 10', count, 2048)
  .option('--backup-megabytes <count>', 'the smaller size in row 14; the other is ten times that', count, 100)
  .option('--step-seconds <count>', 'how long a step may take before it counts as failed', count, 600)
  .option('--no-floor', 'leave the floor out of rows 1 and 2')
  .option('--save <file>', 'add the raw results to this file')
  .option('--compare <files...>', 'measure nothing, and print two saved files side by side')
  .option('--chart <file>', 'with --compare, also draw the comparison, as SVG')
  .parse()
  .opts<Settings & { engines: string[]; shards: number; save?: string; compare?: string[]; chart?: string }>();

/** Importing these connects to the sandbox. */
async function inSandbox(): Promise<{ name: string; results: AsyncIterable<Result> }> {
  if (!status().running) throw new Error('no sandbox is running; start one with: bin/keelson sandbox up');
  const [{ findOperator }, { runScenarios }] = await Promise.all([import('./operator.ts'), import('./scenarios.ts')]);
  const operator = await findOperator();
  const ownRow = settings.rows.find((row) => KEELSON_ROWS.includes(row));
  if (ownRow && operator.name !== 'Keelson') {
    throw new Error(`${operator.name} is running, and row ${ownRow} is about Keelson alone; choose others with --rows`);
  }
  return { name: operator.name, results: runScenarios(settings, operator, engines) };
}

async function* outsideSandbox(): AsyncGenerator<Result> {
  for (const { work, usualMs, tenfoldMs } of settings.rows.includes(13) ? await measureConfig() : []) {
    const beside = { name: 'usual size', samples: [{ ms: usualMs }] };
    yield { row: 13, work: `${work}, at ten times the usual size`, samples: [{ ms: tenfoldMs }], beside };
  }
  if (settings.rows.includes(10)) yield* measureShards(shards);
}

async function measure(): Promise<void> {
  const sandbox = settings.rows.every((row) => row === 10 || row === 13) ? undefined : await inSandbox();
  const hardware = `${availableParallelism()} cores (${cpus()[0]?.model}), ${Math.round(totalmem() / 2 ** 30)} GiB`;
  const run = { operator: sandbox?.name ?? 'Keelson', machine: `${hardware}, Node ${process.versions.node}` };
  const keep = (...results: Result[]) => save && addToFile(save, { ...run, results });
  // A file that cannot take the results is refused before any time is spent.
  keep();
  const results: Result[] = [];
  try {
    for (const source of [outsideSandbox(), sandbox?.results ?? []]) {
      for await (const result of source) {
        results.push(result);
        keep(result);
        console.error(lineOf(result));
      }
    }
  } finally {
    if (results.length > 0) console.log(`\n${reportOf({ ...run, results })}`);
  }
}

function printComparison([first, second, ...more]: readonly string[]): void {
  if (!first || !second || more.length > 0) throw new Error('--compare takes two files that --save wrote');
  const runs = [readRun(first), readRun(second)] as const;
  console.log(comparisonOf(...runs));
  if (chart) writeFileSync(chart, chartOf(...runs));
}

try {
  if (compare) printComparison(compare);
  else await measure();
} catch (error) {
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = 1;
}
