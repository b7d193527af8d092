// JSON files, with comments and trailing commas allowed. Numbers stay text, so 64-bit integers are exact.
import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { errorAt } from '../error.ts';
import { addMembers, removeMembers } from './braces.ts';
import { checkItems, type Document } from './document.ts';
import { linesAt, newlineOf, replace, type Span } from './splice.ts';
import { asLiteral, type Branch, doubleQuoted, emptyOutline, type Path, ROOT, treeDocument } from './tree.ts';

export function parseJson(text: string): Document {
  checkItems(text, /[,[{]/g, 'commas and opening brackets');
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    const words = printParseErrorCode(errors[0].error).replaceAll(/\B[A-Z]/g, ' $&');
    throw errorAt(text, errors[0].offset, `not valid JSON: ${words.toLowerCase()}`);
  }
  if (root && root.type !== 'object') throw errorAt(text, root.offset, 'the top level must be an object');

  const outline = emptyOutline(text);
  const newline = newlineOf(text);

  function visitObject(object: Node, path: Path): void {
    const members = propertiesOf(object).map(({ name, node, start }) => {
      const child = outline.descend(path, name, start);
      if (node.type === 'object') visitObject(node, child);
      else visitValue(node, child);
      return { key: child.key, name, start, end: spanOf(node).end };
    });
    const braces = { text, newline, open: object.offset, members };
    const flat = members.some(({ name }) => name.includes('.'));
    outline.groups.set(path.key, { flat, add: (branch) => addMembers(braces, renderMembers(branch)) });
    outline.removers.push((keys) => removeMembers(braces, keys));
  }

  function visitValue(node: Node, path: Path): void {
    const isString = node.type === 'string';
    outline.settings.push({
      key: path.key,
      value: isString ? String(node.value) : compact(node, path),
      rewrite: (value) => [replace(spanOf(node), isString ? doubleQuoted(value) : render(value))],
    });
  }

  function compact(node: Node, path: Path): string {
    if (!node.children) return text.slice(node.offset, spanOf(node).end);
    const inner = node.type === 'property' ? path : outline.descend(path, '', node.offset);
    const parts = node.children.map((child) => compact(child, inner));
    if (node.type === 'property') return parts.join(':');
    return node.type === 'array' ? `[${parts.join(',')}]` : `{${parts.join(',')}}`;
  }

  if (root) visitObject(root, ROOT);
  else outline.groups.set('', { add: (branch) => [linesAt(text, text.length, [render(branch)], newline)] });
  return treeDocument(outline);
}

const spanOf = (node: Node): Span => ({ start: node.offset, end: node.offset + node.length });

function propertiesOf(object: Node): { name: string; node: Node; start: number }[] {
  return (object.children ?? []).flatMap(({ children: [name, node] = [], offset }) =>
    name && node ? [{ name: String(name.value), node, start: offset }] : [],
  );
}

function renderMembers(branch: Branch): string[] {
  return [...branch].map(([name, value]) => `${doubleQuoted(name)}: ${render(value)}`);
}

function render(value: string | Branch): string {
  return typeof value === 'string' ? (asLiteral(value) ?? doubleQuoted(value)) : `{${renderMembers(value).join(', ')}}`;
}
