// YAML files of one document. Scalars are read as written, so 0755 and 64-bit integers are exact; aliases are not expanded.
import { isAlias, isMap, isScalar, isSeq, type Pair, type ParsedNode, type YAMLMap } from 'yaml';
import { errorAt } from '../error.ts';
import { addMembers, type Member, removeMembers } from './braces.ts';
import type { Document } from './document.ts';
import { eraseLines, indentAt, insert, linesAfter, linesAt, newlineOf, replace, trimSpan } from './splice.ts';
import { emptyOutline, isJsonScalar, type Path, ROOT, treeDocument } from './tree.ts';
import { readDocument } from './yaml-documents.ts';
import { blockLines, flowMembers, renderScalar } from './yaml-render.ts';

type Item = Pair<ParsedNode, ParsedNode | null>;

/** Fewer than a manifest may have, since the operator reads these files, and an edit reads one three times. */
const MAX_TOKENS = 400_000;

export function parseYaml(text: string): Document {
  const outline = emptyOutline(text);
  const newline = newlineOf(text);
  const anchors = new Set<string>();

  /** `introEnd` is where the map's own `key:` ends; the root has none. */
  function visitMap(map: YAMLMap.Parsed, path: Path, introEnd?: number): void {
    const indent = indentAt(text, map.range[0]) ?? '';
    const members = map.items.map((item) => visitItem(item, path, map.flow ? undefined : indent));
    const flat = map.items.some(({ key }) => textOf(key).includes('.'));
    if (map.flow) {
      const braces = { text, newline, open: map.range[0], members };
      outline.groups.set(path.key, { flat, add: (branch) => addMembers(braces, flowMembers(branch)) });
      outline.removers.push((keys) => removeMembers(braces, keys));
      return;
    }
    const end = endOf(map);
    outline.groups.set(path.key, {
      flat,
      add: (branch) => [linesAfter(text, end, blockLines(branch, indent), newline)],
    });
    outline.removers.push((keys) => {
      const splices = members.filter(({ key }) => keys.has(key)).map((member) => eraseLines(text, member));
      // With nothing below it, `key:` would turn from a map into null.
      return introEnd !== undefined && splices.length === members.length
        ? [insert(introEnd, ' {}'), ...splices]
        : splices;
    });
  }

  /** `indent` is that of a block map, and undefined in a flow map. */
  function visitItem(item: Item, parent: Path, indent: string | undefined): Member {
    const { key, value: node } = item;
    const start = key.range[0];
    if (!isScalar(key)) throw errorAt(text, start, 'a key must be a scalar');
    const path = outline.descend(parent, textOf(key), start);
    const introEnd = introEndOf(item);
    const end = endOfItem(item);
    noteAnchor(node);
    if (isMap(node)) visitMap(node, path, introEnd);
    else {
      const isEmpty = end === introEnd;
      const inPlace = node && !isEmpty && (!isSeq(node) || node.flow);
      const render = (value: string): string =>
        renderScalar(value, indent === undefined, isScalar(node) ? node.type : undefined);
      outline.settings.push({
        key: path.key,
        value: isSeq(node) ? asJson(node, path) : textOf(node),
        rewrite: (value) => [
          inPlace
            ? replace({ start: node.range[0], end }, render(value))
            : replace({ start: introEnd, end }, ` ${render(value)}`),
        ],
      });
      if (isEmpty && indent !== undefined) {
        outline.groups.set(path.key, {
          add: (branch) => [linesAfter(text, end, blockLines(branch, `${indent}  `), newline)],
        });
      }
    }
    return { key: path.key, start, end };
  }

  /** Refusing an alias without its anchor is what stops an edit from removing an anchor that is in use. */
  function noteAnchor(node: ParsedNode | null): void {
    if (isAlias(node) && !anchors.has(node.source)) throw errorAt(text, node.range[0], `*${node.source} has no anchor`);
    if (node?.anchor) anchors.add(node.anchor);
  }

  function asJson(node: ParsedNode | null, path: Path): string {
    noteAnchor(node);
    if (!isSeq(node) && !isMap(node)) {
      const value = textOf(node);
      const isBare = isScalar(node) && node.type === 'PLAIN' && (isJsonScalar(value) || value === 'null');
      return isBare ? value : JSON.stringify(value);
    }
    const inner = outline.descend(path, '', node.range[0]);
    if (isSeq(node)) return `[${node.items.map((item) => asJson(item, inner)).join(',')}]`;
    return `{${node.items.map(({ key, value }) => `${JSON.stringify(textOf(key))}:${asJson(value, inner)}`).join(',')}}`;
  }

  /** Where a node's own text ends. The library's ranges run on over comments and line breaks. */
  function endOf(node: ParsedNode): number {
    const lastItem = isMap(node) && !node.flow ? node.items.at(-1) : undefined;
    if (lastItem) return endOfItem(lastItem);
    const lastElement = isSeq(node) && !node.flow ? node.items.at(-1) : undefined;
    return lastElement ? endOf(lastElement) : trimSpan(text, { start: node.range[0], end: node.range[1] }).end;
  }

  function endOfItem(item: Item): number {
    return item.value && item.value.range[0] < item.value.range[1] ? endOf(item.value) : introEndOf(item);
  }

  const options = { schema: 'failsafe', keepSourceTokens: true };
  const root = readDocument(text, options, (document) => document?.contents ?? null, MAX_TOKENS);
  noteAnchor(root);
  if (isMap(root)) visitMap(root, ROOT);
  else if (root && root.range[0] < root.range[1]) throw errorAt(text, root.range[0], 'the top level must be a map');
  else outline.groups.set('', { add: (branch) => [linesAt(text, text.length, blockLines(branch, ''), newline)] });
  return treeDocument(outline);
}

function textOf(node: ParsedNode | null): string {
  if (isAlias(node)) return `*${node.source}`;
  return isScalar(node) ? node.source : '';
}

/** Where `key:` ends, with any anchor or tag that follows it. */
function introEndOf({ key, srcToken }: Item): number {
  const token = srcToken?.sep?.findLast(({ type }) => type === 'map-value-ind' || type === 'anchor' || type === 'tag');
  return token ? token.offset + token.source.length : key.range[1];
}
