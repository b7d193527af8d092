// Sprig's arithmetic. Integers wrap at 64 bits, and floats are worked out in decimal, so that 0.1 × 3 is 0.3.
import { ConfigError } from '../../error.ts';
import { parseInteger, type Value } from '../values.ts';
import { checkResult, count, takes, text } from './signature.ts';

/** What cannot be read as a number is 0, without an error. */
function integer(value: Value): bigint {
  if (typeof value === 'string') return parseInteger(value.replace(/\.0+$/, '')) ?? 0n;
  if (typeof value === 'number') return Number.isFinite(value) ? BigInt.asIntN(64, BigInt(Math.trunc(value))) : 0n;
  return typeof value === 'bigint' || typeof value === 'boolean' ? BigInt(value) : 0n;
}

function float(value: Value): number {
  if (typeof value === 'string') return /^[+-]?[\d.]+(e[+-]?\d+)?$/i.test(value) ? Number(value) || 0 : 0;
  return typeof value === 'object' ? 0 : Number(value ?? 0);
}

function divisor(value: bigint): bigint {
  if (value === 0n) throw new ConfigError('division by zero');
  return value;
}

/** digits × 10^exponent. */
type Decimal = readonly [digits: bigint, exponent: number];

function decimal(value: number): Decimal {
  if (!Number.isFinite(value)) throw new ConfigError('the number is too large');
  const [, whole, fraction = '', exponent] = /^(-?\d)(?:\.(\d+))?e(.+)$/.exec(value.toExponential()) ?? [];
  return [BigInt(`${whole}${fraction}`), Number(exponent) - fraction.length];
}

const scaled = ([digits, exponent]: Decimal, to: number): bigint => digits * 10n ** BigInt(exponent - to);

function sum(a: Decimal, b: Decimal): Decimal {
  const exponent = Math.min(a[1], b[1]);
  return [scaled(a, exponent) + scaled(b, exponent), exponent];
}

const QUOTIENT_PLACES = 16;

function quotient(a: Decimal, b: Decimal): Decimal {
  const exponent = Math.min(a[1], b[1]);
  const longer = scaled(a, exponent - QUOTIENT_PLACES - 1) / divisor(scaled(b, exponent));
  return [(longer + (longer < 0n ? -5n : 5n)) / 10n, -QUOTIENT_PLACES];
}

const integers = (step: (a: bigint, b: bigint) => bigint) =>
  takes([integer], (first, rest) => rest.reduce((a, b) => BigInt.asIntN(64, step(a, b)), first), integer);

const floats = (step: (a: Decimal, b: Decimal) => Decimal) =>
  takes([float], (first, rest) => rest.reduce((a, b) => Number(step(decimal(a), decimal(b)).join('e')), first), float);

function range(start: number, stop: number, step: number): bigint[] {
  const length = step === 0 ? 0 : Math.max(0, Math.ceil((stop - start) / step));
  checkResult(length);
  return Array.from({ length }, (_, index) => BigInt(start + index * step));
}

function sequence(bounds: readonly number[]): string {
  const [start = 1, end = 1] = [bounds.length > 1 ? bounds[0] : 1, bounds.at(-1)];
  const direction = end < start ? -1 : 1;
  const step = bounds.length === 3 ? (bounds[1] ?? 0) : direction;
  return bounds.length === 0 || bounds.length > 3 ? '' : range(start, end + direction, step).join(' ');
}

export const numberFunctions = {
  int: takes([integer], (value) => value),
  int64: takes([integer], (value) => value),
  float64: takes([float], (value) => value),
  atoi: takes([text], (digits) => (/^[+-]?\d+$/.test(digits) ? integer(digits.replace(/(?<=^[+-]?)0+\B/, '')) : 0n)),
  add: integers((a, b) => a + b),
  add1: takes([integer], (value) => BigInt.asIntN(64, value + 1n)),
  sub: takes([integer, integer], (a, b) => BigInt.asIntN(64, a - b)),
  mul: integers((a, b) => a * b),
  div: takes([integer, integer], (a, b) => a / divisor(b)),
  mod: takes([integer, integer], (a, b) => a % divisor(b)),
  max: integers((a, b) => (a > b ? a : b)),
  min: integers((a, b) => (a < b ? a : b)),
  addf: floats(sum),
  subf: floats((a, b) => sum(a, [-b[0], b[1]])),
  mulf: floats((a, b) => [a[0] * b[0], a[1] + b[1]]),
  divf: floats(quotient),
  maxf: takes([float], (first, rest) => Math.max(first, ...rest), float),
  minf: takes([float], (first, rest) => Math.min(first, ...rest), float),
  ceil: takes([float], (value) => Math.ceil(value)),
  floor: takes([float], (value) => Math.floor(value)),
  round: takes(
    [float, count],
    (value, places, [upFrom = 0.5]) => {
      const shifted = value * 10 ** places;
      return (shifted % 1 >= upFrom ? Math.ceil(shifted) : Math.floor(shifted)) / 10 ** places;
    },
    float,
  ),
  until: takes([count], (stop) => range(0, stop, stop < 0 ? -1 : 1)),
  untilStep: takes([count, count, count], range),
  seq: takes([], sequence, count),
};
