// INI files such as my.cnf. Engines disagree on escapes, so a value is the text as written, quotes included.
import { ConfigError, errorAt, quoted } from '../error.ts';
import { checkKeysSize, MAX_KEY_LENGTH } from '../limits.ts';
import type { Document, Entry } from './document.ts';
import { checkLines, type Line, lineDocument, visibleLines } from './lines.ts';
import { linesAfter, linesAt, newlineOf, replace, type Span, type Splice, trimSpan } from './splice.ts';
import { ancestors } from './tree.ts';

const QUOTED = /^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')/;
const REMARK = /[ \t][#;]/;

export function parseIni(text: string, only?: string): Document {
  checkLines(text);
  const settings: Line[] = [];
  /** Where the last line of each section ends. Keys above the first header are in the section ''. */
  const sectionEnds = new Map<string, number>();
  let section = '';
  let separator = '=';
  let keysSize = 0;
  for (const { content, start, end } of visibleLines(text)) {
    // MySQL's `!include` lines are no more settings than comments are.
    if (/^[#;!]/.test(content)) continue;
    if (content.startsWith('[')) section = sectionName(text, content, start);
    else if (only === undefined || section === only) {
      const parts = splitLine(text, { start, end });
      const name = text.slice(start, parts.nameEnd);
      const between = text.slice(parts.nameEnd, parts.value.start);
      const key = only === undefined && section ? `${section}.${name}` : name;
      checkKeysSize((keysSize += key.length));
      const value = text.slice(parts.value.start, parts.value.end);
      if (value && /^ ?= ?$/.test(between)) separator = between;
      const rewrite = (next: string): Splice[] => [replace(parts.value, (between ? '' : '=') + checked(key, next))];
      settings.push({ key, value, start, end, rewrite });
    }
    sectionEnds.set(section, end);
  }

  const render = ([name, value]: Entry): string => {
    if (/^[[#;!\s]|[=#;]|\s$|^$/.test(name)) throw new ConfigError(`${quoted(name)}: an INI file cannot hold this key`);
    return name + separator + checked(name, value);
  };
  const add = (entries: readonly Entry[]): Splice[] => {
    const newline = newlineOf(text);
    const bySection = Map.groupBy(entries, ([key]) => only ?? sectionOf(key, sectionEnds));
    // Old sections first, so that a new header at the end of the file comes below their new keys.
    const rank = (name: string): number => (name === '' || sectionEnds.has(name) ? 0 : 1);
    return [...bySection]
      .sort(([a], [b]) => rank(a) - rank(b))
      .map(([name, members]) => {
        const prefix = only === undefined && name ? name.length + 1 : 0;
        const lines = members.map(([key, value]) => render([key.slice(prefix), value]));
        const end = sectionEnds.get(name);
        if (end !== undefined) return linesAfter(text, end, lines, newline);
        if (name === '') return linesAt(text, 0, lines, newline);
        if (/[\]\p{Cc}]/u.test(name)) throw new ConfigError(`${quoted(name)}: an INI file cannot hold this section`);
        return linesAt(text, text.length, [`[${name}]`, ...lines], newline);
      });
  };
  return { ...lineDocument(text, settings, render), add };
}

function sectionName(text: string, header: string, offset: number): string {
  const close = header.indexOf(']');
  if (close < 0) throw errorAt(text, offset, `the section header ${quoted(header)} has no closing ]`);
  if (close > MAX_KEY_LENGTH) throw errorAt(text, offset, `a section's name is over ${MAX_KEY_LENGTH} characters`);
  return header.slice(1, close).trim();
}

/** Finds the name and the value in `name = value # remark`, or in a bare `name`. */
function splitLine(text: string, { start, end }: Span): { nameEnd: number; value: Span } {
  const stop = start + text.slice(start, end).search(/=|[ \t][#;]|$/);
  const nameEnd = trimSpan(text, { start, end: stop }).end;
  if (text[stop] !== '=') return { nameEnd, value: { start: nameEnd, end: nameEnd } };
  const rest = text.slice(stop + 1, end);
  const shielded = rest.length - rest.trimStart().replace(QUOTED, '').length;
  const from = QUOTED.test(rest.trimStart()) ? shielded : 0;
  const remark = rest.slice(from).search(REMARK);
  return { nameEnd, value: trimSpan(text, { start: stop + 1, end: remark < 0 ? end : stop + 1 + from + remark }) };
}

/** The longest section that the key starts with, or else a new one named by its first part. */
function sectionOf(key: string, sections: ReadonlyMap<string, number>): string {
  const candidates = ancestors(key);
  return candidates.find((name) => sections.has(name)) ?? candidates.at(-1) ?? '';
}

function checked(key: string, value: string): string {
  if (/[\r\n]/.test(value)) throw new ConfigError(`${key}: an INI value cannot hold a line break`);
  // MySQL starts a comment at any bare #. Other readers carry an open quote or a last backslash to the next line.
  if (value.replace(QUOTED, '') !== '' && /#|\s;|^[\s;"'`]|[\s\\]$/.test(value)) {
    throw new ConfigError(`${key}: ${quoted(value)} would not be read as one INI value; put it in quotes`);
  }
  return value;
}
