import { expect, test, vi } from 'vitest';
import { breachOf, damageOf } from './damage.ts';

// That module connects to the sandbox.
vi.mock('../../test/support/sandbox.ts', () => ({}));

const logOf = (kept, lost = []) => ({
  writes: [...kept, ...lost].toSorted((a, b) => a - b).map((at) => ({ key: `k${at}`, at })),
  missing: lost.map((at) => `k${Number(at)}`),
});

test('an outage that loses nothing is only a gap', () => {
  const damage = damageOf(logOf([0, 100, 4100]), logOf([0, 100]), 50);
  expect(damage).toEqual({ acknowledged: 5, lost: 0, lossMs: 0, overlapMs: 0, gapMs: 4000 });
});

test('writes that are lost before the next leader begins are no overlap', () => {
  const damage = damageOf(logOf([0, 5000]), logOf([0], [1000, 3000]), 0);
  expect(damage).toMatchObject({ lost: 2, lossMs: 2000, overlapMs: 0 });
});

test('writes that are lost after the next leader has begun are', () => {
  expect(damageOf(logOf([0, 5000]), logOf([0], [1000, 7000]), 0).overlapMs).toBe(2000);
});

test('a loss is a breach unless it stays within a bound', () => {
  const damage = damageOf(logOf([0, 5000], [1000, 3000]), undefined, 0);
  expect(breachOf(damage, undefined)).toBe('acknowledged writes were lost');
  expect(breachOf(damage, 1500)).toBe('writes were lost over more than 1.5 s');
  expect(breachOf(damage, 2000)).toBeUndefined();
  expect(breachOf(damageOf(logOf([0, 5000]), undefined, 0), undefined)).toBeUndefined();
});
