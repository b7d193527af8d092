// Turns samples into Markdown tables: of one run, or of two side by side.

export interface Sample {
  readonly ms: number;
  /** Writes that the API server took meanwhile, from anyone. */
  readonly writes?: number;
  /** The machine's load average over the last minute. */
  readonly load?: number;
}

/** One try at a step: its figures, or why there are none. */
export type Trial = Sample | Failure;

interface Failure {
  readonly failure: string;
}

export const isFailure = (trial: Trial): trial is Failure => 'failure' in trial;

export interface Result {
  readonly row: number;
  readonly work: string;
  readonly samples: readonly Trial[];
  /** Reported in place of the median. */
  readonly percentile?: number;
  /** What the samples are compared with. */
  readonly beside?: { readonly name: string; readonly samples: readonly Trial[] };
  /** A client's writes over all the samples. */
  readonly acknowledged?: { readonly all: number; readonly lost: number };
  readonly note?: string;
}

export interface Run {
  readonly operator: string;
  readonly machine: string;
  readonly results: readonly Result[];
}

/** By nearest rank, so it is always a value that was measured. */
function percentileOf(values: readonly number[], percentile: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((percentile / 100) * values.length) - 1] ?? NaN;
}

const measuredOf = (trials: readonly Trial[]) => trials.filter((trial): trial is Sample => !isFailure(trial));
const timesOf = (trials: readonly Trial[]): number[] => measuredOf(trials).map(({ ms }) => ms);

/** The time that stands for a result. NaN if no trial was measured. */
export const figureOf = ({ samples, percentile = 50 }: Result): number => percentileOf(timesOf(samples), percentile);

function describeTimes(trials: readonly Trial[], percentile = 50): string {
  const times = timesOf(trials);
  if (times.length === 0) return '';
  const [unit, scale] = percentileOf(times, 50) >= 1000 ? ['s', 1000] : ['ms', 1];
  const show = (ms: number) => Number((ms / scale).toPrecision(3));
  const figure = `${show(percentileOf(times, percentile))} ${unit}`;
  const range = times.length > 1 ? ` (${show(Math.min(...times))} to ${show(Math.max(...times))})` : '';
  return percentile === 50 ? figure + range : `p${percentile} of ${times.length}: ${figure}${range}`;
}

function describeFailures(trials: readonly Trial[]): string {
  const failures = trials.filter(isFailure);
  const reason = failures[0]?.failure.replaceAll('|', '/');
  return reason ? `${failures.length} of ${trials.length} failed: ${reason}` : '';
}

function describe({ samples, percentile, acknowledged, note }: Result): string {
  const loss = acknowledged && `${acknowledged.lost} of ${acknowledged.all} acknowledged writes lost`;
  return [describeTimes(samples, percentile), describeFailures(samples), loss, note].filter(Boolean).join('; ');
}

function describeWrites(trials: readonly Trial[] = []): string {
  const counts = measuredOf(trials).flatMap(({ writes }) => writes ?? []);
  return counts.length > 0 ? String(percentileOf(counts, 50)) : '';
}

function describeRatio(trials: readonly Trial[] = [], others: readonly Trial[] = [], percentile = 50): string {
  const ratio = percentileOf(timesOf(trials), percentile) / percentileOf(timesOf(others), percentile);
  return Number.isFinite(ratio) ? `${ratio.toFixed(ratio < 0.1 ? 3 : 2)}×` : '';
}

export const rowOf = (cells: readonly unknown[]): string => `| ${cells.join(' | ')} |`;
export const headOf = (names: readonly string[]): string[] => [rowOf(names), `|${'---|'.repeat(names.length)}`];
const inOrder = (results: readonly Result[]): Result[] => results.toSorted((a, b) => a.row - b.row);

export function lineOf(result: Result): string {
  const { row, work, samples, beside } = result;
  return rowOf([
    row,
    work,
    describe(result),
    beside ? `${beside.name}: ${describeTimes(beside.samples)}` : '',
    describeRatio(samples, beside?.samples),
    [describeWrites(samples), describeWrites(beside?.samples)].filter(Boolean).join(` / ${beside?.name} `),
  ]);
}

function summaryOf({ machine, results }: Run): string {
  const loads = results.flatMap(({ samples }) => measuredOf(samples)).flatMap(({ load }) => load ?? []);
  const load = `, at a load average of ${Math.min(...loads).toFixed(1)} to ${Math.max(...loads).toFixed(1)}`;
  return `${machine}${loads.length > 0 ? load : ''}.`;
}

export function reportOf(run: Run): string {
  return [
    `${summaryOf(run)} Medians, with the range.`,
    '',
    ...headOf(['#', 'Work', 'Result', 'Beside', 'Ratio', 'API writes']),
    ...inOrder(run.results).map(lineOf),
  ].join('\n');
}

/** The work that both runs tried. */
export function pairsOf(first: Run, second: Run): (readonly [Result, Result])[] {
  return inOrder(first.results).flatMap((one) =>
    second.results.filter(({ work }) => work === one.work).map((other) => [one, other] as const),
  );
}

/** A ratio is the first's time over the second's. */
export function comparisonOf(first: Run, second: Run): string {
  const lines = pairsOf(first, second).map(([one, other]) => {
    const both = (cell: (trials: readonly Trial[]) => string) => [one, other].map(({ samples }) => cell(samples));
    const pair = (cells: string[]) => (cells.every(Boolean) ? cells.join(' / ') : '');
    const ratio = describeRatio(one.samples, other.samples, one.percentile);
    const trials = pair(both(({ length }) => String(length || '')));
    return rowOf([one.row, one.work, describe(one), describe(other), ratio, pair(both(describeWrites)), trials]);
  });
  return [
    ...[first, second].map((run) => `- ${run.operator}: ${summaryOf(run)}`),
    '',
    ...headOf(['#', 'Work', first.operator, second.operator, 'Ratio', 'API writes', 'Trials']),
    ...lines,
  ].join('\n');
}
