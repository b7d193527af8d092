import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { grantsOf, type Holder, transfersOf } from './balance.ts';
import { rangesOf, sizeOf, SLOTS, slotsIn } from './slots.ts';

const RUNS = { seed: 4, numRuns: 300 };

/** Up to 60 slots, scattered over up to 7 holders, of which the first stays. */
const layouts = fc
  .tuple(
    fc.array(fc.constantFrom('stay', 'stay', 'leave', 'hold'), { maxLength: 6 }),
    fc.array(fc.nat(), { maxLength: 60, size: 'max' }),
  )
  .map(([fates, owners]) =>
    (['stay', ...fates] as const).map((fate, index, all): Holder => ({
      fate,
      slots: rangesOf([...owners.keys()].filter((slot) => owners[slot]! % all.length === index)),
    })),
  );

function after(holders: readonly Holder[], transfers = transfersOf(holders)): Holder[] {
  const moved = new Set(transfers.flatMap(({ slots }) => slotsIn(slots)));
  return holders.map((holder) => {
    const gained = transfers.flatMap(({ to, slots }) => (to === holder ? slotsIn(slots) : []));
    return { ...holder, slots: rangesOf([...slotsIn(holder.slots).filter((slot) => !moved.has(slot)), ...gained]) };
  });
}

const costOf = (holders: readonly Holder[]) => sizeOf(transfersOf(holders).flatMap(({ slots }) => slots));
const sizesOf = (holders: readonly Holder[], fate: string) =>
  holders.filter((holder) => holder.fate === fate).map(({ slots }) => sizeOf(slots));
const everySlotOf = (holders: readonly Holder[]) =>
  holders.flatMap(({ slots }) => slotsIn(slots)).sort((x, y) => x - y);

test('afterwards those that stay are even, those that leave are empty, those on hold are untouched', async () => {
  const law = fc.property(layouts, (before) => {
    const result = after(before);
    const staying = sizesOf(result, 'stay');
    expect(Math.max(...staying) - Math.min(...staying)).toBeLessThanOrEqual(1);
    expect(sizesOf(result, 'leave').filter(Boolean)).toEqual([]);
    expect(result.filter(({ fate }) => fate === 'hold')).toEqual(before.filter(({ fate }) => fate === 'hold'));
    expect(everySlotOf(result)).toEqual(everySlotOf(before));
    expect(transfersOf(result)).toEqual([]);
  });
  await fc.assert(law, RUNS);
});

test('no even division takes fewer moves', async () => {
  const law = fc.property(layouts, (holders) => {
    const staying = sizesOf(holders, 'stay');
    const total = [...staying, ...sizesOf(holders, 'leave')].reduce((x, y) => x + y);
    const share = Math.floor(total / staying.length);
    const costs = Array.from({ length: 2 ** staying.length }, (_, odd) =>
      staying.map((_size, n) => share + ((odd >> n) & 1)),
    )
      .filter((quotas) => quotas.reduce((x, y) => x + y) === total)
      .map((quotas) => quotas.reduce((sum, quota, n) => sum + Math.max(0, quota - staying[n]!), 0));
    expect(costOf(holders)).toBe(Math.min(...costs));
  });
  await fc.assert(law, RUNS);
});

test('planning afresh after any one move costs no extra move', async () => {
  const law = fc.property(layouts, fc.nat(), (holders, pick) => {
    const transfers = transfersOf(holders);
    fc.pre(transfers.length > 0);
    const transfer = transfers[pick % transfers.length]!;
    const [slot] = transfer.slots[0]!;
    expect(costOf(after(holders, [{ ...transfer, slots: [[slot, slot]] }]))).toBe(costOf(holders) - 1);
  });
  await fc.assert(law, RUNS);
});

test('a hand-out that was interrupted is completed with the same result', () => {
  const empty = Array.from({ length: 3 }, (): Holder => ({ fate: 'stay', slots: [] }));
  const whole = grantsOf(empty, slotsIn([[0, SLOTS - 1]])).map(({ slots }) => slots);
  expect(whole).toEqual([[[0, 5461]], [[5462, 10_922]], [[10_923, 16_383]]]);
  const rest = grantsOf([{ fate: 'stay', slots: whole[0]! }, ...empty.slice(1)], slotsIn([[5462, SLOTS - 1]]));
  expect(rest.map(({ slots }) => slots)).toEqual(whole.slice(1));
});
