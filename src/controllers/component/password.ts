// Generates passwords to a `passwordConfig`.
import { createHmac, randomBytes } from 'node:crypto';
import type { PasswordConfig } from '../../api/component-spec.ts';

const LOWER = 'abcdefghijklmnopqrstuvwxyz';
const LETTERS = { LowerCases: LOWER, UpperCases: LOWER.toUpperCase(), MixedCases: LOWER + LOWER.toUpperCase() };

export function passwordProblem({ length = 16, numDigits = 4, numSymbols = 0 }: PasswordConfig = {}):
  | string
  | undefined {
  return numDigits + numSymbols > length
    ? `${numDigits} digits and ${numSymbols} symbols do not fit in ${length} characters`
    : undefined;
}

export function generatePassword(config: PasswordConfig = {}): string {
  const { length = 16, numDigits = 4, numSymbols = 0, letterCase = 'MixedCases', symbolCharacters, seed } = config;
  const key = seed || randomBytes(32);
  let draws = 0;
  const below = (bound: number) => createHmac('sha256', key).update(String(draws++)).digest().readUIntBE(0, 6) % bound;

  const characters: string[] = [];
  for (let index = 0; index < length; index++) {
    const alphabet =
      index < numDigits
        ? '0123456789'
        : index < numDigits + numSymbols
          ? symbolCharacters || '!@#&*'
          : LETTERS[letterCase];
    characters.splice(below(index + 1), 0, alphabet.charAt(below(alphabet.length)));
  }
  return characters.join('');
}
