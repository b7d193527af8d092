// Finds the word that a user probably meant.
import { distance } from 'fastest-levenshtein';
import { checkTime } from './clock.ts';

export const folded = (word: string): string => word.toLowerCase().replaceAll('_', '-');
const letters = (word: string): string => word.split('').sort().join('');

/** Counts the slips between two words. Case and `-` for `_` are free, and two swapped letters are one slip. */
export function slips(word: string, other: string): number {
  const [a, b] = [folded(word), folded(other)];
  const edits = distance(a, b);
  return edits === 2 && letters(a) === letters(b) ? 1 : edits;
}

/** Nobody types a longer one, and a comparison takes time with the square of the length. */
const MAX_WORD_LENGTH = 256;

/** The candidate nearest to `word`, unless even that one is too far off to be what was meant. */
export function suggest(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > MAX_WORD_LENGTH) return undefined;
  let best: string | undefined;
  let toBeat = Math.min(3, Math.floor(word.length / 3)) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) >= toBeat) continue;
    checkTime();
    const count = slips(word, candidate);
    if (count < toBeat) [best, toBeat] = [candidate, count];
  }
  return best;
}

/** The end of a message about an unknown word: "; did you mean …?", or nothing. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const nearest = suggest(word, candidates);
  return nearest === undefined ? '' : `; did you mean ${nearest}?`;
}
