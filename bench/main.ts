// `npm run bench`: times the operator that is running in the sandbox, through the API alone, and prints a table.
import { InvalidArgumentError, program } from 'commander';
import { messageOf } from '../src/api/problems.ts';
import { status } from '../src/sandbox/index.ts';
import { measureConfig } from './config.ts';
import type { Settings } from './measure.ts';
import { lineOf, reportOf, type Result } from './report.ts';
import { measureShards } from './shards.ts';

const ROWS = [1, 2, 3, 4, 5, 6, 8, 10, 12, 13];
/** Rows 6 and 10, like each further engine, add minutes to a run, so they have to be asked for. */
const DEFAULT_ROWS = [1, 2, 3, 4, 5, 8, 12, 13];

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

function rows(text: string): number[] {
  const picked = text.split(',').map(Number);
  if (!picked.every((row) => ROWS.includes(row))) throw new InvalidArgumentError(`Choose among ${ROWS.join()}.`);
  return picked;
}

const { engines, shards, ...settings } = program
  .name('npm run bench --')
  .option('--rows <numbers>', 'rows of docs/performance.md, comma-separated', rows, DEFAULT_ROWS)
  .option('--engines <names>', 'files of bench/engines, or redis-shards', (text) => text.split(','), ['zookeeper'])
  .option('--repeats <count>', 'trials for each figure', count, 5)
  .option('--keys <count>', 'keys in row 6', count, 1_000_000)
  .option('--members <count>', 'real servers that run during row 8', count, 30)
  .option('--fleet <count>', 'Clusters in rows 8 and 12; all but those with real servers are stopped', count, 500)
  .option('--idle-seconds <count>', 'how long row 8 watches', count, 30)
  .option('--shards <count>', 'shards in row 10', count, 2048)
  .parse()
  .opts<Settings & { engines: string[]; shards: number }>();

async function* measure(): AsyncGenerator<Result> {
  for (const { work, usualMs, tenfoldMs } of settings.rows.includes(13) ? await measureConfig() : []) {
    const beside = { name: 'usual size', samples: [{ ms: usualMs }] };
    yield { row: 13, work: `${work}, at ten times the usual size`, samples: [{ ms: tenfoldMs }], beside };
  }
  if (settings.rows.includes(10)) yield* measureShards(shards);
  if (settings.rows.every((row) => row === 10 || row === 13)) return;
  if (!status().running) throw new Error('no sandbox is running; start one with: bin/keelson sandbox up');
  // Loading it connects to the sandbox.
  const { runScenarios } = await import('./scenarios.ts');
  yield* runScenarios(settings, engines);
}

const results: Result[] = [];
try {
  for await (const result of measure()) {
    results.push(result);
    console.error(lineOf(result));
  }
} catch (error) {
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = 1;
}
if (results.length > 0) console.log(`\n${reportOf(results, settings.repeats)}`);
