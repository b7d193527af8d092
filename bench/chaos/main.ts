// `npm run chaos`: harms real Clusters under writing clients, and prints what each fault cost.
import { program } from 'commander';
import { choices, messageOf } from '../../src/api/problems.ts';
import { names, wholeNumber } from '../../src/cli/flags.ts';
import { status } from '../../src/sandbox/index.ts';
import { headOf, rowOf } from '../report.ts';
import type { Outcome, Settings } from './trial.ts';

const options = program
  .name('npm run chaos --')
  .option('--engines <names>', 'entries of bench/chaos/subjects.ts (default: all)', names)
  .option('--faults <names>', 'entries of bench/chaos/faults.ts (default: all that apply)', names)
  .option('--seed <number>', 'decides when a second fault lands within an operation', wholeNumber, 1)
  .option('--hold-seconds <count>', 'how long a freeze or a cut lasts', wholeNumber, 20)
  .option('--step-seconds <count>', 'how long a Cluster may take to be whole', wholeNumber, 240)
  .parse()
  .opts<Settings & { engines?: string[]; faults?: string[] }>();

function chosen<Name extends string>(flag: string, all: Record<Name, unknown>, wanted = Object.keys(all)): Name[] {
  const stranger = wanted.find((name) => !Object.hasOwn(all, name));
  if (stranger !== undefined) throw new Error(`${flag}: there is no "${stranger}"; ${choices(Object.keys(all))}`);
  return wanted as Name[];
}

const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

function cellsOf({ cost, failure }: Outcome): string[] {
  if (!cost) return [`failed: ${failure}`, '', '', ''];
  const { acknowledged, lost, lossMs, overlapMs, gapMs, healMs } = cost;
  const span = lost > 0 ? `, over ${seconds(lossMs)}` : '';
  return [
    `${lost} of ${acknowledged}${span}${failure ? `; failed: ${failure}` : ''}`,
    overlapMs ? seconds(overlapMs) : 'none',
    seconds(gapMs),
    seconds(healMs),
  ];
}

async function run(): Promise<void> {
  if (!status().running) throw new Error('no sandbox is running; start one with: bin/keelson sandbox up');
  // Importing these connects to the sandbox.
  const { SUBJECTS } = await import('./subjects.ts');
  const { FAULTS } = await import('./faults.ts');
  const { inTurn } = await import('./trial.ts');
  const subjects = chosen('--engines', SUBJECTS, options.engines).map((name) => SUBJECTS[name]);
  const faults = chosen('--faults', FAULTS, options.faults);
  if (!subjects.some(({ targets }) => targets.some((target) => faults.some((name) => target.faults.includes(name)))))
    throw new Error('none of those faults applies to those engines');

  const table = headOf(['Engine', 'Fault', 'Writes lost', 'Two writers', 'Longest gap', 'Whole again after']);
  for (const subject of subjects) {
    for await (const outcome of inTurn(subject, faults, options)) {
      if (outcome.failure) process.exitCode = 1;
      table.push(rowOf([subject.title, outcome.title, ...cellsOf(outcome)]));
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
