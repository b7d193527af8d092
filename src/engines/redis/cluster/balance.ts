// Which slots go where, so that the shards that stay hold even parts and those that leave hold none. Pure.
import { type Range, rangesOf, sizeOf, slotsIn } from './slots.ts';

export interface Holder {
  readonly slots: readonly Range[];
  readonly fate: 'stay' | 'leave' | 'hold';
}

export interface Transfer<T> {
  readonly from: T;
  readonly to: T;
  readonly slots: readonly Range[];
}

/**
 * How many slots each holder is to gain, or if negative, to give up. Where the slots do not divide evenly, those who
 * hold most keep the odd ones. No other even division takes fewer moves, and that stays true after each of the moves,
 * so planning afresh at any point costs nothing extra.
 */
function needsOf<T extends Holder>(holders: readonly T[], unowned: number): { holder: T; need: number }[] {
  const active = holders.filter(({ fate }) => fate !== 'hold').map((holder) => ({ holder, has: sizeOf(holder.slots) }));
  const total = active.reduce((sum, { has }) => sum + has, unowned);
  const staying = active.filter(({ holder }) => holder.fate === 'stay').toSorted((a, b) => b.has - a.has);
  if (staying.length === 0) return [];
  const share = Math.floor(total / staying.length);
  const quotas = new Map(staying.map(({ holder }, rank) => [holder, share + Number(rank < total % staying.length)]));
  return active.map(({ holder, has }) => ({ holder, need: (quotas.get(holder) ?? 0) - has }));
}

export function transfersOf<T extends Holder>(holders: readonly T[]): Transfer<T>[] {
  const needs = needsOf(holders, 0);
  const takers = needs.filter(({ need }) => need > 0).toReversed();
  const transfers: Transfer<T>[] = [];
  for (const { holder: from, need } of needs.filter((giver) => giver.need < 0)) {
    const spare = slotsIn(from.slots).slice(need);
    for (let taker = takers.at(-1); taker && spare.length > 0; taker = takers.at(-1)) {
      const given = spare.splice(0, taker.need);
      transfers.push({ from, to: taker.holder, slots: rangesOf(given) });
      taker.need -= given.length;
      if (taker.need === 0) takers.pop();
    }
  }
  return transfers;
}

/** Shares out slots that have never had an owner. */
export function grantsOf<T extends Holder>(holders: readonly T[], unowned: readonly number[]) {
  let next = 0;
  return needsOf(holders, unowned.length)
    .map(({ holder, need }) => ({ to: holder, slots: rangesOf(unowned.slice(next, (next += Math.max(need, 0)))) }))
    .filter(({ slots }) => slots.length > 0);
}
