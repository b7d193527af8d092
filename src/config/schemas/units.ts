// The unit attributes of a CUE field, which let an integer be written as 512MB or 30s.

export interface Unit {
  /** The integer that a value with a suffix stands for, counted in the field's own unit. */
  readonly convert: (text: string) => bigint | undefined;
  readonly hint: string;
}

type Suffixes = ReadonlyMap<string, bigint>;

const powers = (base: bigint, suffixes: string): [string, bigint][] =>
  suffixes.split(' ').map((suffix, index) => [suffix, base ** BigInt(index + 1)]);

const SIZES: Suffixes = new Map([['b', 1n], ...powers(1024n, 'k m g t p e'), ...powers(1024n, 'kb mb gb tb pb eb')]);
const DURATIONS: Suffixes = new Map(
  Object.entries({
    ms: 1n,
    s: 1000n,
    m: 60_000n,
    min: 60_000n,
    h: 3_600_000n,
    hour: 3_600_000n,
    d: 86_400_000n,
    day: 86_400_000n,
  }),
);
const QUANTITIES: Suffixes = new Map([...powers(1000n, 'k M G T P E'), ...powers(1024n, 'Ki Mi Gi Ti Pi Ei')]);
const BYTE_QUANTITIES: Suffixes = new Map([
  ['B', 1n],
  ...[...QUANTITIES].map(([suffix, size]) => [`${suffix}B`, size] as const),
]);

/** `12.5` and `Gi` as an integer, rounded toward zero. */
export function scale(text: string, suffixes: Suffixes = QUANTITIES): bigint | undefined {
  const [, whole = '', fraction = '', suffix = ''] = /^(-?\d{1,40})(?:\.(\d{1,40}))?([a-zA-Z]+)$/.exec(text) ?? [];
  const factor = suffixes.get(suffix);
  return factor === undefined ? undefined : (BigInt(whole + fraction) * factor) / 10n ** BigInt(fraction.length);
}

/** The unit that an attribute gives, if it is one of those. */
export function unitOf(attribute: string, argument: string): Unit | 'bad argument' | undefined {
  switch (attribute) {
    case 'storeResource':
      return countedIn(argument || 'B', SIZES, '512MB');
    case 'timeDurationResource':
      return countedIn(argument || 'ms', DURATIONS, '30s');
    case 'k8sResource':
      return { convert: (text) => scale(text), hint: 'or with a suffix, as in 512Mi' };
    case 'iecQuantity':
      return { convert: (text) => scale(text, BYTE_QUANTITIES), hint: 'or with a suffix, as in 512MiB' };
    default:
      return undefined;
  }
}

function countedIn(base: string, suffixes: Suffixes, example: string): Unit | 'bad argument' {
  const size = scale((/^\d/.test(base) ? base : `1${base}`).toLowerCase(), suffixes);
  if (!size) return 'bad argument';
  return {
    convert: (text) => {
      const amount = text.includes('.') ? undefined : scale(text.toLowerCase(), suffixes);
      return amount === undefined ? undefined : amount / size;
    },
    hint: `in units of ${base}, or with a suffix, as in ${example}`,
  };
}
