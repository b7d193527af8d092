// A seeded share of `npm run chaos`. It leaves the operator and the API server alone, as other files may need them.
import { expect, test } from 'vitest';
import type { FaultName } from '../../bench/chaos/faults.ts';
import { SUBJECTS } from '../../bench/chaos/subjects.ts';
import { draw, inTurn } from '../../bench/chaos/trial.ts';

const seed = Number(process.env.KEELSON_TEST_SEED ?? 1);

/** One of each is drawn: a sudden loss of the primary, and a planned step. */
const KINDS: FaultName[][] = [
  ['kill', 'volume', 'freeze', 'cut'],
  ['evict', 'switchover'],
];
const faults = KINDS.map((kind) => kind[draw(seed, kind.join()) % kind.length]);

test(`Valkey heals and loses no more than it may: ${faults.join(', ')} (KEELSON_TEST_SEED=${seed})`, async () => {
  // Longer than Sentinel takes to replace a silent primary.
  const outcomes = await Array.fromAsync(inTurn(SUBJECTS.valkey, faults, { seed, holdSeconds: 8, stepSeconds: 150 }));
  expect(outcomes.filter(({ failure }) => failure)).toEqual([]);
  expect(outcomes.filter(({ cost }) => cost.acknowledged > 0)).toHaveLength(KINDS.length);
});
