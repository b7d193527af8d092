// Works out what a change of parameters does, before it is asked for. Pure.
import { styleText } from 'node:util';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { listOf } from '../../api/problems.ts';
import { editConfig, readConfig } from '../../config/edit.ts';
import { checkParameters, fileOf, isStatic } from '../../controllers/component/parameters.ts';
import type { Parameters } from '../../engines/engine.ts';
import { counted, indented } from '../terminal/text.ts';
import { instancesOf } from './parts.ts';
import { type FileFlags, isChosen, type LiveFile, type Settings } from './settings.ts';

/** The values that `text` has and the file has not. With `replace`, the keys that it lacks are removed. */
export function changesTo(file: LiveFile, text: string, replace: boolean): Parameters {
  const [before, after] = [readConfig(file.text, file.format), readConfig(text, file.format)];
  if (after.size === 0) throw new Error('the new file sets no parameter at all, so nothing was changed');
  const removed = replace ? [...before.keys()].filter((key) => !after.has(key)) : [];
  return Object.fromEntries([
    ...[...after].filter(([key, value]) => before.get(key) !== value),
    ...removed.map((key) => [key, null] as const),
  ]);
}

export interface Preview {
  /** Without those that are in force already, which would restart members for nothing. */
  readonly changes: Parameters;
  readonly restarts: boolean;
  readonly lines: readonly string[];
}

/** Throws if a value is not allowed. */
export function previewOf(
  { part, files, asked, disputed = [] }: Settings,
  wanted: Parameters,
  flags: FileFlags = {},
): Preview {
  for (const key of Object.keys(wanted)) {
    const file = fileOf(files, key);
    if (file && !isChosen(file, flags))
      throw new Error(
        `${key} would go to ${file.rules.fileName}, not to the file that was named, so nothing was changed`,
      );
  }
  const edits = files.map((file) => {
    const values = readConfig(file.text, file.format);
    const isNews = (key: string, value: string | null) =>
      disputed.includes(key) ||
      (values.get(key) ?? null) !== value ||
      (Object.hasOwn(asked, key) && asked[key] !== value);
    return {
      file,
      entries: Object.entries(wanted).filter(([key, value]) => fileOf(files, key) === file && isNews(key, value)),
    };
  });
  const changes = Object.fromEntries(edits.flatMap(({ entries }) => entries));
  const problems = checkParameters(files, changes);
  if (problems.length > 0) throw new Error(['nothing was changed:', ...indented(problems)].join('\n'));

  const diffs = edits.flatMap(({ file, entries }) =>
    entries.length > 0 ? diffOf(file, editConfig(file.text, file.format, Object.fromEntries(entries))) : [],
  );
  const restarting = Object.keys(changes).filter((key) => isStatic(files, key));
  const members = counted(instancesOf([part]).length, 'member');
  const effect =
    restarting.length > 0
      ? `This restarts the ${members} of ${part.name}, one at a time, for ${listOf(restarting, 'and')}.`
      : `This applies live; no member of ${part.name} restarts.`;
  return { changes, restarts: restarting.length > 0, lines: [...diffs, effect] };
}

function diffOf({ rules: { fileName }, text }: LiveFile, edited: string): string[] {
  const options = { context: 2, headerOptions: FILE_HEADERS_ONLY };
  const patch = createTwoFilesPatch(fileName, fileName, text, edited, 'in force', 'wanted', options);
  const paint = (line: string) =>
    /^[+-]/.test(line) ? styleText(line.startsWith('+') ? 'green' : 'red', line, { stream: process.stderr }) : line;
  return patch.trimEnd().split('\n').map(paint);
}
