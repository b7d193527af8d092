// Reads YAML as Kubernetes does, and remembers the line of every field. Pure.
import {
  Composer,
  type CST,
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  type Tags,
  visit,
} from 'yaml';
import { messageOf } from '../api/problems.ts';
import { MAX_DEPTH, TOO_DEEP, withinStack } from '../config/limits.ts';
import type { Source } from './manifest-files.ts';

export interface Manifest {
  readonly file: string;
  readonly value: unknown;
  /** The line of the field that a problem opens with, or of the nearest one around it that is there. */
  readonly lineOf: (problem: string) => number;
}

export interface Parsed {
  readonly manifests: readonly Manifest[];
  /** Each opens with its file and line. */
  readonly errors: readonly string[];
}

/** In one document. */
export const MAX_ALIASES = 100;

/** Kubernetes reads YAML 1.1, but leaves dates and times as text. */
const withoutTimes = (tags: Tags): Tags =>
  tags.filter((tag) => typeof tag === 'string' || (tag.format !== 'TIME' && !tag.tag.endsWith(':timestamp')));

class Fault extends Error {
  readonly offset: number;

  constructor(offset: number, message: string) {
    super(message);
    this.offset = offset;
  }
}

export function parseSource({ file, text }: Source): Parsed {
  const lineCounter = new LineCounter();
  const lineAt = (offset: number) => Math.max(1, lineCounter.linePos(offset).line);
  // The library's own search for repeated keys takes quadratic time.
  const options = { version: '1.1', customTags: withoutTimes, uniqueKeys: false } as const;
  const errors: string[] = [];
  const attempt = <T>(offset: number, read: () => T[]): T[] => {
    try {
      return withinStack(read);
    } catch (error) {
      errors.push(`${file}:${lineAt(error instanceof Fault ? error.offset : offset)}: ${messageOf(error)}`);
      return [];
    }
  };
  const manifests = attempt(0, () => [...new Composer(options).compose(tokensOf(text, lineCounter))]).flatMap(
    (document) =>
      attempt(startOf(document.contents), () =>
        objectsIn(valueOf(document)).map(({ path, value }) => ({
          file,
          value,
          lineOf: (problem: string) => lineAt(offsetOf(document.contents, path + problem)),
        })),
      ),
  );
  return { manifests, errors };
}

/** Stops at the first level that is too deep, where the library would read on to the end. */
function* tokensOf(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  // YAML allows a lone CR as a line end, and the library does not.
  for (const lexeme of new Lexer().lex(text.replaceAll(/\r\n?/g, '\n'))) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_DEPTH) throw new Fault(parser.offset, TOO_DEEP);
  }
  yield* parser.end();
}

const startOf = (node: unknown): number => (isNode(node) && node.range?.[0]) || 0;

function valueOf(document: Document): unknown {
  const [error] = document.errors;
  if (error) throw new Fault(error.pos[0], error.message);
  let aliases = 0;
  visit(document, {
    Alias(_, alias) {
      if (++aliases > MAX_ALIASES) throw new Fault(startOf(alias), `a document may use at most ${MAX_ALIASES} aliases`);
    },
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (!isScalar(key))
          throw new Fault(startOf(key), 'a key must be text; is this a template that was not rendered?');
        if (seen.has(key.value)) throw new Fault(startOf(key), `the key "${key.source}" is given twice`);
        seen.add(key.value);
      }
    },
  });
  // The API server drops a field that is null. In a ZookeeperCluster it keeps these two, where null turns TLS off.
  const kept: unknown[] = document.get('kind') === 'ZookeeperCluster' ? ['tls', 'serverSecretClass'] : [];
  const reviver = (key: unknown, value: unknown) => value ?? (kept.includes(key) ? null : undefined);
  return document.toJS({ maxAliasCount: MAX_ALIASES + 1, reviver });
}

/** A document holds one object, none, or the List that `kubectl get -o yaml` prints. */
function objectsIn(value: unknown): { path: string; value: unknown }[] {
  if (value === undefined) return [];
  const { kind, items } = value as { kind?: unknown; items?: unknown };
  if (kind !== 'List' || !Array.isArray(items)) return [{ path: '', value }];
  return Array.from(items, (item: unknown, index) => ({ path: `items[${index}].`, value: item }));
}

/** A key may hold dots, as a label's does, so the path is matched against the keys that are there. */
function offsetOf(node: unknown, path: string, nearest = startOf(node)): number {
  if (isSeq(node)) {
    const [step = '', index] = /^\[(\d+)\]\.?/.exec(path) ?? [];
    const item = node.items[Number(index)];
    return item ? offsetOf(item, path.slice(step.length)) : nearest;
  }
  for (const { key, value } of isMap(node) ? node.items : []) {
    const name = (isScalar(key) && key.source) || '';
    const rest = path.slice(name.length);
    if (path.startsWith(name) && /^[.[:]/.test(rest)) return offsetOf(value, rest.replace(/^\./, ''), startOf(key));
  }
  return nearest;
}
