// Finds the words that can come next on a command line, from the commands' own definitions.
import type { Command, Option } from 'commander';

/** What has been typed before the word that is being completed. */
export interface Typed {
  readonly flags: Readonly<Record<string, string>>;
  readonly operands: readonly string[];
}

/** The names that an argument or a flag can take, by the name of that argument or flag. */
export type LookUp = (what: string, typed: Typed) => Promise<readonly string[]>;

const optionNamed = (command: Command, flag: string): Option | undefined =>
  command.options.find(({ short, long }) => flag === short || flag === long);

/** The last word is the one that is being typed, and may be empty. */
export async function candidatesFor(program: Command, words: readonly string[], lookUp: LookUp): Promise<string[]> {
  // Bash hands `--output=json` over as three words, and the other shells as one.
  const pieces = words.flatMap((word) => (word === '=' ? [] : (/^(--[^=]+)=(.*)$/.exec(word)?.slice(1) ?? [word])));
  const current = words.at(-1) === '=' ? '' : (pieces.pop() ?? '');
  if (pieces.includes('--')) return [];
  const flagPrefix = /^--[^=]+=/.exec(words.at(-1) ?? '')?.[0] ?? '';
  const { command, awaiting, typed } = walk(program, pieces);
  const matching = (candidates: readonly string[], start = current) =>
    candidates.filter((word) => word.startsWith(start));

  if (awaiting && (awaiting.required || flagPrefix || words.slice(-2).includes('='))) {
    const earlier = current.slice(0, current.lastIndexOf(',') + 1);
    const values = awaiting.argChoices ?? (await lookUp(awaiting.name(), typed));
    return matching(values, current.slice(earlier.length)).map((value) => flagPrefix + earlier + value);
  }
  const help = command.createHelp();
  if (current.startsWith('-')) return matching(help.visibleOptions(command).flatMap(({ long }) => long ?? []));
  if (command.commands.length > 0) return matching(help.visibleCommands(command).map((child) => child.name()));
  const expected = command.registeredArguments;
  const argument = expected[typed.operands.length] ?? expected.find(({ variadic }) => variadic);
  return argument ? matching(argument.argChoices ?? (await lookUp(argument.name(), typed))) : [];
}

function walk(program: Command, words: readonly string[]) {
  const flags: Record<string, string> = {};
  const operands: string[] = [];
  let command = program;
  let awaiting: Option | undefined;
  for (const word of words) {
    const child = command.commands.find((candidate) => [candidate.name(), ...candidate.aliases()].includes(word));
    const isValue = awaiting?.required || awaiting?.argChoices?.includes(word);
    if (awaiting && isValue) flags[awaiting.attributeName()] = word;
    else if (child) command = child;
    else if (!word.startsWith('-')) operands.push(word);
    awaiting = isValue ? undefined : optionNamed(command, word);
  }
  return { command, awaiting: awaiting?.isBoolean() ? undefined : awaiting, typed: { flags, operands } };
}
