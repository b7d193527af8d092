// TOML files. A new key joins the deepest table on its path, as a dotted key if need be.
import { type AST, ParseError, parseTOML } from 'toml-eslint-parser';
import { ConfigError, errorAt } from '../error.ts';
import { TOO_DEEP } from '../limits.ts';
import { addMembers, type Member, removeMembers } from './braces.ts';
import { checkItems, type Document } from './document.ts';
import { eraseLines, indentAt, linesAfter, linesAt, newlineOf, replace, type Span } from './splice.ts';
import { asLiteral, type Branch, doubleQuoted, emptyOutline, type Path, ROOT, treeDocument } from './tree.ts';

/** Fewer than in other formats, since the library's tree takes kilobytes for each. */
const MAX_ITEMS = 50_000;

export function parseToml(text: string): Document {
  checkItems(text, /[=,.[]/g, 'of the signs = , . and [', MAX_ITEMS);
  const outline = emptyOutline(text);
  const newline = newlineOf(text);

  function visitTable(pairs: readonly AST.TOMLKeyValue[], path: Path, header?: AST.TOMLKey): void {
    const members = pairs.map((pair) => visitPair(pair, path));
    const last = members.at(-1);
    const end = last?.end ?? header?.range[1];
    const indent = (last && indentAt(text, last.start)) ?? '';
    outline.groups.set(path.key, {
      add: (branch) => {
        const lines = renderPairs(branch).map((line) => indent + line);
        return [end === undefined ? linesAt(text, 0, lines, newline) : linesAfter(text, end, lines, newline)];
      },
    });
    outline.removers.push((keys) => members.filter(({ key }) => keys.has(key)).map((pair) => eraseLines(text, pair)));
  }

  function visitPair(pair: AST.TOMLKeyValue, parent: Path): Member {
    const path = namesOf(pair.key).reduce((above, name) => outline.descend(above, name, pair.range[0]), parent);
    const node = pair.value;
    if (node.type === 'TOMLInlineTable') {
      const braces = { text, newline, open: node.range[0], members: node.body.map((each) => visitPair(each, path)) };
      outline.groups.set(path.key, { add: (branch) => addMembers(braces, renderPairs(branch)) });
      outline.removers.push((keys) => removeMembers(braces, keys));
    } else {
      const value = node.type === 'TOMLValue' ? scalarText(node) : asJson(node, path);
      outline.settings.push({
        key: path.key,
        value,
        rewrite: (next) => [replace(spanOf(node), renderLike(node, next))],
      });
    }
    return { key: path.key, ...spanOf(pair) };
  }

  function scalarText(node: AST.TOMLValue): string {
    if (node.kind === 'string') return node.value;
    return node.kind === 'integer' ? String(node.bigint) : text.slice(...node.range).replaceAll('_', '');
  }

  function asJson(node: AST.TOMLContentNode, path: Path): string {
    if (node.type === 'TOMLValue') {
      const value = scalarText(node);
      return (node.kind === 'string' ? undefined : asLiteral(value)) ?? JSON.stringify(value);
    }
    const inner = outline.descend(path, '', node.range[0]);
    if (node.type === 'TOMLArray') return `[${node.elements.map((element) => asJson(element, inner)).join(',')}]`;
    return `{${node.body.map(({ key, value }) => `${JSON.stringify(namesOf(key).join('.'))}:${asJson(value, inner)}`).join(',')}}`;
  }

  const { body } = parse(text).body[0];
  visitTable(
    body.filter((node) => node.type === 'TOMLKeyValue'),
    ROOT,
  );
  for (const table of body.filter((node) => node.type === 'TOMLTable')) {
    const path = table.resolvedKey.reduce<Path>(
      (above, part) =>
        typeof part === 'number'
          ? { ...above, key: `${above.key}[${part}]` }
          : outline.descend(above, part, table.range[0]),
      ROOT,
    );
    visitTable(table.body, path, table.key);
  }
  return treeDocument(outline);
}

function parse(text: string): AST.TOMLProgram {
  try {
    return parseTOML(text);
  } catch (error) {
    // The library passes each character of a value as an argument, so a long one exhausts the stack as nesting does.
    if (error instanceof RangeError) throw new ConfigError(`${TOO_DEEP}, or a value past that of 100,000 characters`);
    throw error instanceof ParseError ? errorAt(text, error.index, `not valid TOML: ${error.message}`) : error;
  }
}

const spanOf = ({ range: [start, end] }: AST.TOMLNode): Span => ({ start, end });
const namesOf = (key: AST.TOMLKey): string[] =>
  key.keys.map((part) => (part.type === 'TOMLBare' ? part.name : part.value));

function renderPairs(branch: Branch, prefix = ''): string[] {
  return [...branch].flatMap(([name, value]) => {
    const key = prefix + (/^[\w-]+$/.test(name) ? name : doubleQuoted(name));
    return typeof value === 'string' ? [`${key} = ${render(value)}`] : renderPairs(value, `${key}.`);
  });
}

const render = (value: string): string => asLiteral(value) ?? doubleQuoted(value);

/** A string stays a string and a date stays a date, since the engine expects that type. */
function renderLike(old: AST.TOMLContentNode, value: string): string {
  if (old.type !== 'TOMLValue') return render(value);
  if (old.kind === 'string')
    return old.style === 'literal' && !/['\p{Cc}]/u.test(value) ? `'${value}'` : doubleQuoted(value);
  return 'datetime' in old && /^\d[\d:.TZ +-]+$/.test(value) ? value : render(value);
}
