// All the functions that a template can call, and those of Sprig's that it deliberately cannot.
import { collectionFunctions } from './collections.ts';
import { coreFunctions } from './core.ts';
import { encodingFunctions } from './encodings.ts';
import { numberFunctions } from './numbers.ts';
import { patternFunctions } from './patterns.ts';
import type { TemplateFunction } from './signature.ts';
import { stringFunctions } from './strings.ts';

const plain = Object.entries<TemplateFunction>({
  ...coreFunctions,
  ...numberFunctions,
  ...stringFunctions,
  ...patternFunctions,
  ...collectionFunctions,
  ...encodingFunctions,
});

/** Sprig's `mustX` differs from `x` in returning an error rather than panicking, and either one fails the template. */
const HAS_MUST =
  /^(regex(?!Quote)|to\w*Json|merge|deepCopy|first|last|rest|initial|(ap|pre)pend|reverse|compact|slice|uniq|has$|without)/;
const musts = plain
  .filter(([name]) => HAS_MUST.test(name))
  .map(([name, run]) => [`must${name.charAt(0).toUpperCase()}${name.slice(1)}`, run] as const);

export const FUNCTIONS: ReadonlyMap<string, TemplateFunction> = new Map([...plain, ...musts]);

/** Those that change a map in place. */
export const MUTATING = ['set', 'unset', 'merge', 'mergeOverwrite', 'mustMerge', 'mustMergeOverwrite'];

export function whyWithheld(name: string): string | undefined {
  if (/^(env|expandenv|getHostByName)$/.test(name))
    return ": a template cannot read the operator's environment or use the network";
  if (/^(now|ago|uuidv4|shuffle|bcrypt|htpasswd|encryptAES|rand[A-Z]|gen[A-Z])/.test(name))
    return ': its result would differ at each rendering, and so would the file';
  return undefined;
}
