// Sprig's regular expressions, which run in linear time as Go's do, and its version constraints.
import { RE2JS } from 're2js';
import semver from 'semver';
import { checkTime } from '../../clock.ts';
import { ConfigError, quoted } from '../../error.ts';
import { checkResult, costing, count, lengthOf, takes, type TemplateFunction, text } from './signature.ts';

const MAX_PATTERN_LENGTH = 1024;

interface Match {
  readonly start: number;
  readonly end: number;
  readonly group: (name: string | number) => string;
}

function compile(pattern: string): RE2JS {
  if (pattern.length > MAX_PATTERN_LENGTH)
    throw new ConfigError(`a pattern has at most ${MAX_PATTERN_LENGTH} characters`);
  return RE2JS.compile(pattern);
}

/** A match is valid only until the next is asked for. Go skips an empty one that touches the one before. */
function* matchesOf(pattern: string, subject: string): Generator<Match> {
  const compiled = compile(pattern);
  const matcher = compiled.matcher(subject);
  const exists = (name: string | number) =>
    typeof name === 'number' ? name <= compiled.groupCount() : Object.hasOwn(compiled.namedGroups(), name);
  const group = (name: string | number) => (exists(name) ? (matcher.group(name) ?? '') : '');
  for (let last = -1; matcher.find(); last = matcher.end()) {
    // Each search takes linear time, but may read to the end, as `a*b|a` does in a run of `a`.
    checkTime();
    if (matcher.end() > last) yield { start: matcher.start(), end: matcher.end(), group };
  }
}

function replaceAll(pattern: string, subject: string, replacementOf: (match: Match) => string): string {
  let [result, at] = ['', 0];
  for (const match of matchesOf(pattern, subject)) {
    result += subject.slice(at, match.start) + replacementOf(match);
    checkResult(result.length);
    at = match.end;
  }
  return result + subject.slice(at);
}

const expand = (replacement: string, { group }: Match): string =>
  replacement.replaceAll(/\$(?:\$|(\w+)|\{(\w+)\})/g, (_, bare?: string, braced?: string) => {
    const name = bare ?? braced;
    return name === undefined ? '$' : group(/^\d+$/.test(name) ? Number(name) : name);
  });

function split(pattern: string, subject: string, most: number): string[] {
  const parts: string[] = [];
  let [at, lastStart] = [0, -1];
  for (const { start, end } of matchesOf(pattern, subject)) {
    if (most > 0 && parts.length === most - 1) break;
    if (end > 0) parts.push(subject.slice(at, start));
    [at, lastStart] = [end, start];
  }
  return most === 0 ? [] : lastStart === subject.length ? parts : [...parts, subject.slice(at)];
}

/** Matching takes a step of each state of the pattern for each character, and expanding one for each match. */
export const matching = (run: TemplateFunction): TemplateFunction =>
  costing((pattern, subject, replacement) => {
    const states = compile(text(pattern)).programSize() + lengthOf(replacement);
    return 20 + (states * (lengthOf(subject) + 8)) / 4;
  }, run);

/** Constraints as Sprig reads them: commas join too, `!=` excludes, and one that names a pre-release admits any. */
function satisfies(constraint: string, given: string): boolean {
  const version = /^v?\d/.test(given) && semver.coerce(given, { includePrerelease: true });
  if (!version) throw new ConfigError(`${quoted(given)} is not a semantic version`);
  if (constraint.length > MAX_PATTERN_LENGTH)
    throw new ConfigError(`a constraint has at most ${MAX_PATTERN_LENGTH} characters`);
  const options = { loose: true, includePrerelease: /\d-\w/.test(constraint) };
  return constraint.split('||').some((alternative) => {
    const [range = '', ...excluded] = alternative.replaceAll(',', ' ').split('!=');
    const ranges = excluded.map((part) => part.trim().split(' '));
    const included = [range, ...ranges.flatMap((words) => words.slice(1))].join(' ');
    if (!semver.validRange(included, options))
      throw new ConfigError(`${quoted(constraint)} is not a version constraint`);
    return (
      semver.satisfies(version, included, options) &&
      !ranges.some(([one = '']) => semver.satisfies(version, one, options))
    );
  });
}

export const patternFunctions = {
  regexMatch: matching(takes([text, text], (pattern, subject) => !matchesOf(pattern, subject).next().done)),
  regexFind: matching(
    takes([text, text], (pattern, subject) => {
      for (const match of matchesOf(pattern, subject)) return match.group(0);
      return '';
    }),
  ),
  regexFindAll: matching(
    takes([text, text, count], (pattern, subject, most) =>
      Array.from(matchesOf(pattern, subject), ({ group }) => group(0)).slice(0, most < 0 ? undefined : most),
    ),
  ),
  regexReplaceAll: matching(
    takes([text, text, text], (pattern, subject, replacement) =>
      replaceAll(pattern, subject, (match) => expand(replacement, match)),
    ),
  ),
  regexReplaceAllLiteral: matching(
    takes([text, text, text], (pattern, subject, replacement) => replaceAll(pattern, subject, () => replacement)),
  ),
  regexSplit: matching(takes([text, text, count], split)),
  regexQuoteMeta: takes([text], (subject) => subject.replaceAll(/[\\.+*?()|[\]{}^$]/g, '\\$&')),
  semverCompare: costing((constraint) => 20 + 10 * lengthOf(constraint), takes([text, text], satisfies)),
};
