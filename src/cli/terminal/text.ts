// Lays text out for a terminal: columns, trees, colours and ages. Pure, but for asking whether colour is wanted.
import { stripVTControlCharacters, styleText } from 'node:util';

export type Row = readonly string[];

const unpainted = (text: string): string => (text.includes('\u001B') ? stripVTControlCharacters(text) : text);
const widthOf = (cell: string): number => unpainted(cell).length;

/** Aligned as kubectl does it: three spaces between columns, and none after the last. */
export function columns(rows: readonly Row[]): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, index) => (widths[index] = Math.max(widths[index] ?? 0, widthOf(cell))));
  const padded = (cell: string, index: number) => cell + ' '.repeat((widths[index] ?? 0) - widthOf(cell));
  return rows.map((row) => row.map(padded).join('   ').trimEnd());
}

/** Hangs each group of lines from a branch. */
export function branches(children: readonly (readonly string[])[]): string[] {
  return children.flatMap((lines, index) => {
    const [first, rest] = index === children.length - 1 ? ['└─ ', '   '] : ['├─ ', '│  '];
    return lines.map((line, row) => (row === 0 ? first : rest) + line);
  });
}

export const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`.trimEnd());

/** A heading and its lines after a blank line, or nothing if there are no lines. */
export const section = (heading: string, lines: readonly string[]): string[] =>
  lines.length > 0 ? ['', styleText('bold', heading), ...indented(lines)] : [];

/** A message may quote a server's own output, which must not steer the terminal or break a row. */
export const oneLine = (text = ''): string =>
  unpainted(text)
    .replaceAll(/[\p{Cc}\s]+/gu, ' ')
    .trim();

export function paintPhase(phase: string): string {
  if (/^(Running|Succeed|Completed|Finished|serving)$/.test(phase)) return styleText('green', phase);
  return styleText(/Fail|Abnormal|Aborted/.test(phase) ? 'red' : 'yellow', phase);
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** In the largest unit of which there are at least two. */
export function ageOf(since: string | undefined, now = Date.now()): string {
  if (!since) return '';
  const seconds = Math.max(0, (now - Date.parse(since)) / 1000);
  const [unit, size] = Object.entries({ d: 86_400, h: 3600, m: 60 }).find(([, size]) => seconds >= 2 * size) ?? [
    's',
    1,
  ];
  return `${Math.floor(seconds / size)}${unit}`;
}

/** Quoted, if a shell would otherwise read it as more than text. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`;
}
