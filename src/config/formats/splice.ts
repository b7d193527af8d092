// Replacing spans of a text, and finding the lines around them. No search here reads further than it must.

export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface Splice extends Span {
  readonly text: string;
}

export const insert = (at: number, text: string): Splice => ({ start: at, end: at, text });
export const replace = ({ start, end }: Span, text: string): Splice => ({ start, end, text });

/** Insertions at one offset keep their order. Deletions may overlap. */
export function applySplices(text: string, splices: readonly Splice[]): string {
  const pieces: string[] = [];
  let cursor = 0;
  for (const splice of splices.toSorted((a, b) => a.start - b.start)) {
    pieces.push(text.slice(cursor, splice.start), splice.text);
    cursor = Math.max(cursor, splice.end);
  }
  return pieces.join('') + text.slice(cursor);
}

/** Matches a sticky pattern at one offset. */
export function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

/** The offset just past what a sticky pattern matches there. */
export function skip(pattern: RegExp, text: string, offset: number): number {
  return offset + (matchAt(pattern, text, offset)?.[0].length ?? 0);
}

export const newlineOf = (text: string): string => /\r\n?|\n/.exec(text)?.[0] ?? '\n';
export const lineEnd = (text: string, offset: number): number => skip(/[^\r\n]*/y, text, offset);

/** The blanks before `offset`, if nothing else precedes it on its line. */
export function indentAt(text: string, offset: number): string | undefined {
  let start = offset;
  while (text[start - 1] === ' ' || text[start - 1] === '\t') start--;
  return start === 0 || /[\r\n]/.test(text.charAt(start - 1)) ? text.slice(start, offset) : undefined;
}

/** Narrows a span past the white space at both of its ends. */
export function trimSpan(text: string, span: Span): Span {
  let { start, end } = span;
  while (start < end && /[ \t\r\n]/.test(text.charAt(end - 1))) end--;
  while (start < end && /[ \t\r\n]/.test(text.charAt(start))) start++;
  return { start, end };
}

/** Deletes a span, and its lines too if it has them to itself. */
export function erase(text: string, span: Span): Splice {
  const indent = indentAt(text, span.start);
  const rest = matchAt(/[ \t]*(\r\n?|\n|$)/y, text, span.end);
  if (indent === undefined || !rest) return replace(span, '');
  const start = span.start - indent.length;
  // A file that does not end in a line break still does not once its last line is gone.
  const breakBefore = rest[1] ? 0 : text.endsWith('\r\n', start) ? 2 : Math.min(start, 1);
  return { start: start - breakBefore, end: span.end + rest[0].length, text: '' };
}

/** Deletes a span with the rest of its last line, which is blank or a remark on it. */
export function eraseLines(text: string, span: Span): Splice {
  return erase(text, { start: span.start, end: lineEnd(text, span.end) });
}

/** Adds lines below the one that holds `offset`. */
export function linesAfter(text: string, offset: number, lines: readonly string[], newline: string): Splice {
  return insert(lineEnd(text, offset), lines.map((line) => newline + line).join(''));
}

/** Adds lines above the line that starts at `offset`, or below the last one if `offset` is the end of the text. */
export function linesAt(text: string, offset: number, lines: readonly string[], newline: string): Splice {
  if (indentAt(text, offset) !== '') return linesAfter(text, offset, lines, newline);
  return insert(offset, lines.map((line) => line + newline).join(''));
}
