// `npm run chaos`: harms real Clusters under writing clients, and prints what each fault cost.
import { hash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { program } from 'commander';
import { choices, messageOf } from '../../src/api/problems.ts';
import { names, wholeNumber } from '../../src/cli/flags.ts';
import { status } from '../../src/sandbox/index.ts';
import { headOf, rowOf } from '../report.ts';
import type { Outcome } from './trial.ts';

const options = program
  .name('npm run chaos --')
  .option('--engines <names>', 'files of bench/engines (default: all that have a leader)', names)
  .option('--faults <names>', 'entries of bench/chaos/faults.ts (default: all)', names)
  .option('--seed <number>', 'decides when a second fault lands within an operation', wholeNumber, 1)
  .option('--hold-seconds <count>', 'how long a freeze or a cut lasts', wholeNumber, 20)
  .parse()
  .opts<{ engines?: string[]; faults?: string[]; seed: number; holdSeconds: number }>();

function chosen<T>(flag: string, all: Readonly<Record<string, T>>, wanted = Object.keys(all)): T[] {
  return wanted.map((name) => {
    if (!all[name]) throw new Error(`${flag}: there is no "${name}"; ${choices(Object.keys(all))}`);
    return all[name];
  });
}

const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

function cellsOf(outcome: Outcome): string[] {
  if ('failure' in outcome) return [`failed: ${outcome.failure}`, '', '', ''];
  const { acknowledged, lost, lossMs, overlapMs, gapMs, healMs } = outcome;
  const span = lost > 0 ? `, over ${seconds(lossMs)}` : '';
  return [
    `${lost} of ${acknowledged}${span}`,
    overlapMs ? seconds(overlapMs) : 'none',
    seconds(gapMs),
    seconds(healMs),
  ];
}

async function run(): Promise<void> {
  if (!status().running) throw new Error('no sandbox is running; start one with: bin/keelson sandbox up');
  // Importing these connects to the sandbox.
  const { ENGINES } = await import('../scenarios.ts');
  const { FAULTS } = await import('./faults.ts');
  const { inTurn } = await import('./trial.ts');
  const [engines, faults] = [chosen('--engines', ENGINES, options.engines), chosen('--faults', FAULTS, options.faults)];
  let draws = 0;
  const dawdle = () => delay(Number.parseInt(hash('sha256', `${options.seed} ${draws++}`).slice(0, 4), 16) % 2000);

  const table = headOf(['Engine', 'Fault', 'Writes lost', 'Two writers', 'Longest gap', 'Whole again after']);
  for (const engine of engines) {
    for await (const { fault, outcome } of inTurn(engine, faults, { holdMs: options.holdSeconds * 1000, dawdle })) {
      const mayLose = engine.copiesLate && fault.isSudden;
      if ('failure' in outcome || (outcome.lost > 0 && !mayLose)) process.exitCode = 1;
      table.push(rowOf([engine.title, fault.title, ...cellsOf(outcome)]));
      console.error(table.at(-1));
    }
  }
  console.log(`\n${table.join('\n')}`);
}

try {
  await run();
} catch (error) {
  console.error(`error: ${messageOf(error)}`);
  process.exitCode = 1;
}
