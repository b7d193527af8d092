// What the formats with one setting to a line have in common.
import { checkItems, type Document, type Entry, type Setting } from './document.ts';
import { eraseLines, linesAt, newlineOf, type Span } from './splice.ts';

export interface Line extends Setting, Span {}

export const checkLines = (text: string): void => checkItems(text, /[^\r\n]+/g, 'lines');

/** The lines that are not blank, each from its first visible character. */
export function visibleLines(text: string): (Span & { readonly content: string })[] {
  return [...text.matchAll(/[^ \t\f\r\n][^\r\n]*/g)].map(({ 0: content, index }) => ({
    content,
    start: index,
    end: index + content.length,
  }));
}

/** A file of lines, whose new keys go at the end. */
export function lineDocument(text: string, settings: readonly Line[], render: (entry: Entry) => string): Document {
  return {
    settings,
    add: (entries) => [linesAt(text, text.length, entries.map(render), newlineOf(text))],
    remove: (keys) => settings.filter(({ key }) => keys.has(key)).map((line) => eraseLines(text, line)),
  };
}
