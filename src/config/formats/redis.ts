// redis.conf, valkey.conf and sentinel.conf: a directive and its arguments on each line.
import { ConfigError, errorAt, quoted } from '../error.ts';
import { checkItems, type Document } from './document.ts';
import { type Line, lineDocument, visibleLines } from './lines.ts';
import { quoteWord, splitWords } from './redis-words.ts';
import { eraseLines, replace, type Span } from './splice.ts';

/** Directives that repeat, once for each subject. The subject is part of the key. */
const BY_SUBJECT = new Set([
  'client-output-buffer-limit',
  'include',
  'loadmodule',
  'rename-command',
  'sentinel',
  'user',
]);
/** Directives whose value is a list of words. Any other value is one string, quoted as needed. */
const LISTS = new Set([
  ...BY_SUBJECT,
  'bind',
  'latency-tracking-info-percentiles',
  'oom-score-adj-values',
  'rdma-bind',
  'replicaof',
  'save',
  'shutdown-on-sigint',
  'shutdown-on-sigterm',
  'slaveof',
]);

export function parseRedis(text: string): Document {
  checkItems(text, /^#.*|[^ \t\r\n]+/gm, 'words');
  const lists = new Set(LISTS);
  const lines = visibleLines(text).flatMap(({ content, start, end }) => {
    if (content.startsWith('#')) return [];
    const words = splitWords(content);
    if (!words) throw errorAt(text, start, 'the quotes do not balance');
    const { key, length, values } = splitDirective(words.map((word) => word.text));
    // A module's directive is known to take a list only by the way that the file uses it.
    if (values.length > 1) lists.add(directiveOf(key));
    const keyEnd = words[length - 1]?.end ?? 0;
    const span = { start: start + (words[length]?.start ?? keyEnd), end: start + (words.at(-1)?.end ?? 0) };
    return [{ key, values, span, start, end }];
  });

  const takesList = (key: string): boolean => lists.has(directiveOf(key));
  const encode = (key: string, value: string): string => {
    if (!takesList(key)) return quoteWord(value);
    return value || (/^(include|loadmodule|user) /.test(key) ? '' : '""');
  };
  const rewrite = (key: string, span: Span, value: string) =>
    replace(span, (span.start === span.end ? ' ' : '') + encode(key, value));

  // `save` lines add up, so the last one stands for them all, and a new value takes the place of them all.
  const saves = lines.filter(({ key }) => key === 'save');
  const allSaves = saves
    .slice(saves.findLastIndex(({ values }) => values[0] === '') + 1)
    .flatMap(({ values }) => values);
  const settings = lines.map((line): Line => {
    const { key, values, span, start, end } = line;
    const isLastSave = line === saves.at(-1);
    return {
      key,
      value: takesList(key) ? joinWords(isLastSave ? allSaves : values) : (values[0] ?? ''),
      start,
      end,
      rewrite: (value) => [
        ...(isLastSave ? saves.slice(0, -1).map((earlier) => eraseLines(text, earlier)) : []),
        rewrite(key, span, value),
      ],
    };
  });

  return {
    ...lineDocument(text, settings, ([key, value]) => [key, encode(key, value)].filter(Boolean).join(' ')),
    spell: (key, value) => spell(key, value, takesList(key)),
  };
}

const directiveOf = (key: string): string => (key.split(' ', 1)[0] ?? '').toLowerCase();
const joinWords = (words: readonly string[]): string =>
  words.length === 1 && words[0] === '' ? '' : words.map(quoteWord).join(' ');

/** Divides a line's words into a key, which takes `length` of them, and values. */
function splitDirective(words: readonly string[]): { key: string; length: number; values: string[] } {
  const directive = (words[0] ?? '').toLowerCase();
  // `sentinel monitor NAME …` has a subject of two words, `sentinel announce-ip IP` of one.
  const wanted = directive === 'sentinel' && words.length > 3 ? 3 : BY_SUBJECT.has(directive) ? 2 : 1;
  const length = Math.min(wanted, words.length);
  return { key: [directive, ...words.slice(1, length)].map(quoteWord).join(' '), length, values: words.slice(length) };
}

/** The subject may come in the key or at the start of the value: both name the same line. */
function spell(key: string, value: string | null, takesList: boolean): readonly [string, string | null] {
  const keyWords = splitWords(key)?.map((word) => word.text);
  const directive = directiveOf(key);
  if (!keyWords || !/^\w[\w.-]*$/.test(directive) || (keyWords.length > 1 && !BY_SUBJECT.has(directive))) {
    throw new ConfigError(`${quoted(key)}: a key is the name of a directive; put its arguments in the value`);
  }
  if (!takesList) return [directive, value];
  const valueWords = /[\r\n]/.test(value ?? '') ? undefined : splitWords(value ?? '')?.map((word) => word.text);
  if (!valueWords) throw new ConfigError(`${key}: the value must be words on one line, with balanced quotes`);
  const words = [...keyWords, ...valueWords];
  if (words.length === 1 && BY_SUBJECT.has(directive)) {
    throw new ConfigError(`${key}: this directive repeats; say which one, as in "${directive} NAME"`);
  }
  if (value === null) return [[directive, ...keyWords.slice(1)].map(quoteWord).join(' '), null];
  const line = splitDirective(words);
  return [line.key, joinWords(line.values)];
}
