// Sets of hash slots, as sorted ranges.

export const SLOTS = 16_384;

/** Both ends are included. */
export type Range = readonly [first: number, last: number];

export const sizeOf = (ranges: readonly Range[]): number =>
  ranges.reduce((sum, [first, last]) => sum + last - first + 1, 0);

export const slotsIn = (ranges: readonly Range[]): number[] =>
  ranges.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, index) => first + index));

export function rangesOf(slots: readonly number[]): Range[] {
  const ranges: [number, number][] = [];
  for (const slot of slots.toSorted((a, b) => a - b)) {
    const open = ranges.at(-1);
    if (open && slot <= open[1] + 1) open[1] = slot;
    else ranges.push([slot, slot]);
  }
  return ranges;
}

export const countOf = (slots: number): string => `${slots} ${slots === 1 ? 'slot' : 'slots'}`;
