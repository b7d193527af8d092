// Turns samples into a Markdown table.
import { availableParallelism, cpus, totalmem } from 'node:os';

export interface Sample {
  readonly ms: number;
  /** Writes that the API server took meanwhile, from anyone. */
  readonly writes?: number;
}

export interface Result {
  readonly row: number;
  readonly work: string;
  readonly samples: readonly Sample[];
  /** Reported in place of the median. */
  readonly percentile?: number;
  /** What the samples are compared with. */
  readonly beside?: { readonly name: string; readonly samples: readonly Sample[] };
  readonly note?: string;
}

/** By nearest rank, so it is always a value that was measured. */
function percentileOf(values: readonly number[], percentile: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((percentile / 100) * values.length) - 1] ?? NaN;
}

const timesOf = (samples: readonly Sample[]): number[] => samples.map(({ ms }) => ms);
const medianOf = (samples: readonly Sample[]): number => percentileOf(timesOf(samples), 50);

function describeTimes(samples: readonly Sample[], percentile = 50): string {
  if (samples.length === 0) return '';
  const times = timesOf(samples);
  const [unit, scale] = medianOf(samples) >= 1000 ? ['s', 1000] : ['ms', 1];
  const show = (ms: number) => Number((ms / scale).toPrecision(3));
  const figure = `${show(percentileOf(times, percentile))} ${unit}`;
  const range = samples.length > 1 ? ` (${show(Math.min(...times))} to ${show(Math.max(...times))})` : '';
  return percentile === 50 ? figure + range : `p${percentile} of ${samples.length}: ${figure}${range}`;
}

function describeWrites(samples: readonly Sample[]): string {
  const counts = samples.flatMap(({ writes }) => writes ?? []);
  return counts.length > 0 ? String(percentileOf(counts, 50)) : '';
}

export function lineOf({ row, work, samples, percentile, beside, note }: Result): string {
  const writes = [describeWrites(samples), describeWrites(beside?.samples ?? [])].filter(Boolean);
  const cells = [
    row,
    work,
    [describeTimes(samples, percentile), note].filter(Boolean).join('; '),
    beside ? `${beside.name}: ${describeTimes(beside.samples)}` : '',
    beside ? `${(medianOf(samples) / medianOf(beside.samples)).toFixed(2)}×` : '',
    writes.join(` / ${beside?.name} `),
  ];
  return `| ${cells.join(' | ')} |`;
}

export function reportOf(results: readonly Result[], repeats: number): string {
  const hardware = `${availableParallelism()} cores (${cpus()[0]?.model}), ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return [
    `${hardware}, Node ${process.versions.node}. Medians of ${repeats}, with the range.`,
    '',
    '| # | Work | Result | Beside | Ratio | API writes |',
    '|---|---|---|---|---|---|',
    ...results.toSorted((a, b) => a.row - b.row).map(lineOf),
  ].join('\n');
}
