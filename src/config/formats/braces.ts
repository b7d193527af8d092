// Adds and removes members between braces, with their commas: JSON objects, YAML flow maps and TOML inline tables.
import { erase, indentAt, insert, matchAt, replace, skip, type Span, type Splice } from './splice.ts';

export interface Member extends Span {
  readonly key: string;
}

export interface Braces {
  readonly text: string;
  readonly newline: string;
  /** The offset of `{`. */
  readonly open: number;
  readonly members: readonly Member[];
}

// No member is followed by the comment sign of another format, so one pattern serves all three.
const FILLER = /(?:\s+|(?:#|\/\/)[^\r\n]*|\/\*[^]*?\*\/)*/y;
const REST_OF_LINE = /[ \t]*(,[ \t]*)?(?:(?:#|\/\/)[^\r\n]*)?(?=[\r\n])/y;

export function addMembers({ text, newline, open, members }: Braces, added: readonly string[]): Splice[] {
  const last = members.at(-1);
  if (!last) return [insert(open + 1, added.join(', '))];
  const indent = indentAt(text, last.start);
  const rest = matchAt(REST_OF_LINE, text, last.end);
  if (indent === undefined || !rest || (!rest[1] && commaAfter(text, last))) {
    return [insert(last.end, `, ${added.join(', ')}`)];
  }
  const lines = added.map((member) => newline + indent + member).join(',');
  const lineEnd = last.end + rest[0].length;
  return rest[1] ? [insert(lineEnd, `${lines},`)] : [insert(last.end, ','), insert(lineEnd, lines)];
}

export function removeMembers({ text, members }: Braces, keys: ReadonlySet<string>): Splice[] {
  const splices = members
    .filter(({ key }) => keys.has(key))
    .flatMap((member) => {
      const comma = commaAfter(text, member);
      if (comma?.start === member.end) return [erase(text, { start: member.start, end: comma.end })];
      return comma ? [erase(text, member), replace(comma, '')] : [erase(text, member)];
    });
  const last = members.at(-1);
  const lastKept = members.findLast(({ key }) => !keys.has(key));
  const dangling = last && lastKept && !commaAfter(text, last) && commaAfter(text, lastKept);
  return dangling ? [...splices, replace(dangling, '')] : splices;
}

/** The comma that follows a member, with the blanks up to a next member on the same line. */
function commaAfter(text: string, member: Span): Span | undefined {
  const start = skip(FILLER, text, member.end);
  return text[start] === ',' ? { start, end: skip(/,(?:[ \t]+(?![\s#/]))?/y, text, start) } : undefined;
}
