// Reads YAML within limits, which the library has none of, for configuration files, schemas and manifests.
import { Composer, type CST, type Document, isNode, isScalar, Lexer, Parser, type ToJSOptions, visit } from 'yaml';
import { ConfigError, errorAt } from '../error.ts';
import { checkCount, MAX_DEPTH, TOO_DEEP } from '../limits.ts';

/** For a manifest or a schema. A line such as `  key: value` has eight. */
export const MAX_TOKENS = 1_000_000;
/** In one document. */
export const MAX_ALIASES = 100;

type Options = NonNullable<ConstructorParameters<typeof Composer>[0]>;

export class YamlFault extends ConfigError {
  readonly offset: number;

  constructor(offset: number, message: string) {
    super(message);
    this.offset = offset;
  }
}

export const startOf = (node: unknown): number => (isNode(node) && node.range?.[0]) || 0;

/** Stops at the first token that is too deep or too many, where the library would read on to the end. */
function* tokensOf(text: string, mostTokens: number, onLine?: (offset: number) => void): Generator<CST.Token> {
  const parser = new Parser(onLine);
  let count = 0;
  // YAML ends a line at a lone CR and the library does not. One character for another keeps the offsets true.
  for (const lexeme of new Lexer().lex(text.replaceAll(/\r(?!\n)/g, '\n'))) {
    yield* parser.next(lexeme);
    checkCount('the file', ++count, 'YAML tokens', mostTokens);
    // The stack also holds the document and a scalar.
    if (parser.stack.length > MAX_DEPTH + 2) throw new YamlFault(parser.offset, TOO_DEEP);
  }
  yield* parser.end();
}

export function documentsOf(text: string, options: Options, mostTokens = MAX_TOKENS): Generator<Document.Parsed, void> {
  // The library's search for repeated keys takes quadratic time.
  const composer = new Composer({ ...options, uniqueKeys: false });
  options.lineCounter?.addNewLine(0);
  return composer.compose(tokensOf(text, mostTokens, options.lineCounter?.addNewLine));
}

export function checkSyntax(text: string, { errors: [error] }: Document): void {
  if (!error) return;
  // It comes with text that is copied from a web page, and the library reports only what follows from it.
  const start = text.lastIndexOf('\n', error.pos[0]) + 1;
  const isPasted = /^[ -]*\u00A0|^[^#\n]*:\u00A0/.test(text.slice(start, error.pos[1] + 1));
  const problem = isPasted ? 'this line has a no-break space; type a plain one' : error.message;
  throw new YamlFault(error.pos[0], `not valid YAML: ${problem}`);
}

/** Reads the one document of a file, or none, and puts the line on whatever is wrong with it. */
export function readDocument<T>(
  text: string,
  options: Options,
  read: (document?: Document.Parsed) => T,
  mostTokens?: number,
): T {
  try {
    const [document, second] = documentsOf(text, options, mostTokens);
    if (document) checkSyntax(text, document);
    if (second) throw new YamlFault(second.range[0], 'a second document starts here; keep one');
    return read(document);
  } catch (error) {
    throw error instanceof YamlFault ? errorAt(text, error.offset, error.message) : error;
  }
}

/** A document as plain values, with its aliases expanded. */
export function dataOf(document: Document, revive: NonNullable<ToJSOptions['reviver']> = (_, value) => value): unknown {
  let aliases = 0;
  visit(document, {
    Alias(_, alias) {
      if (++aliases > MAX_ALIASES)
        throw new YamlFault(startOf(alias), `a document may use at most ${MAX_ALIASES} aliases`);
    },
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (!isScalar(key))
          throw new YamlFault(startOf(key), 'a key must be text; is this a template that was not rendered?');
        if (seen.has(key.value)) throw new YamlFault(startOf(key), `the key "${key.source}" is given twice`);
        seen.add(key.value);
      }
    },
  });
  let values = 0;
  return document.toJS({
    maxAliasCount: MAX_ALIASES + 1,
    reviver(key, value) {
      checkCount('a document, with its aliases expanded,', ++values, 'values', MAX_TOKENS);
      return revive(key, value);
    },
  });
}
