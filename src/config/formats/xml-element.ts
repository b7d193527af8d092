// Reads and splices the parts of one XML element: its text, its attributes and its children.
import { XmlCdata, XmlElement, XmlText } from '@rgrove/parse-xml';
import { ConfigError } from '../error.ts';
import type { Setting } from './document.ts';
import { indentAt, insert, matchAt, replace, skip, type Span, type Splice, trimSpan } from './splice.ts';

export interface XmlFile {
  readonly text: string;
  readonly newline: string;
  /** One level of indentation. */
  readonly step: string;
  /** If the file declares another encoding, new text keeps to ASCII. */
  readonly isUtf8: boolean;
}

// The parser has accepted the file, so these patterns meet only well-formed tags.
const ATTRIBUTE = /\s+([^\s=/>]+)\s*=\s*("[^"]*"|'[^']*')/y;
const NOT_XML = /[^\t\n\r\u0020-\uFFFD]/;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&apos;' };

export const childrenOf = (element: XmlElement): XmlElement[] =>
  element.children.filter((node) => node instanceof XmlElement);

export function escapeXml(file: XmlFile, key: string, value: string, special = /[&<>\r\n]|^[ \t]|[ \t]$/g): string {
  if (NOT_XML.test(value)) throw new ConfigError(`${key}: XML cannot hold control characters`);
  const reference = (character: string): string => ENTITIES[character] ?? `&#${character.codePointAt(0)};`;
  const escaped = value.replaceAll(special, reference);
  return file.isUtf8 ? escaped : escaped.replaceAll(/\P{ASCII}/gu, reference);
}

export const escapeAttribute = (file: XmlFile, key: string, value: string): string =>
  escapeXml(file, key, value, /[&<"'\t\r\n]/g);

/** The text of an element without child elements. Comments and the white space around the text are left alone. */
export function textSetting(file: XmlFile, element: XmlElement, key: string): Setting {
  const pieces = element.children
    .filter((node) => node instanceof XmlText)
    .map((node) => ({ node, span: trimSpan(file.text, node) }))
    .filter(({ span }) => span.start < span.end);
  // White space that was written as a reference is part of the value, so the padding is measured in the source.
  const padding = (start: number, end: number): number => file.text.slice(start, end).replaceAll('\r\n', '\n').length;
  const texts = pieces.map(({ node, span }) =>
    node.text.slice(padding(node.start, span.start), node.text.length - padding(span.end, node.end)),
  );
  const rewrite = (value: string): Splice[] => {
    const escaped = escapeXml(file, key, value);
    const [first, ...others] = pieces;
    if (!first) return [appendContent(file, element, escaped)];
    const staysCdata = first.node instanceof XmlCdata && file.isUtf8 && !/\]\]>|\r/.test(value);
    return [
      replace(first.span, staysCdata ? `<![CDATA[${value}]]>` : escaped),
      ...others.map(({ span }) => replace(span, '')),
    ];
  };
  return { key, value: texts.join(''), rewrite };
}

export interface Attribute extends Setting, Span {
  readonly name: string;
}

export function attributesOf(file: XmlFile, element: XmlElement, keyOf: (name: string) => string): Attribute[] {
  const attributes: Attribute[] = [];
  for (let start = nameEnd(element); ;) {
    const [source, name = '', inQuotes = ''] = matchAt(ATTRIBUTE, file.text, start) ?? [];
    if (!source) return attributes;
    const key = keyOf(name);
    const end = start + source.length;
    const inner = { start: end - inQuotes.length + 1, end: end - 1 };
    const rewrite = (value: string): Splice[] => [replace(inner, escapeAttribute(file, key, value))];
    attributes.push({ name, key, value: element.attributes[name] ?? '', start, end, rewrite });
    start = end;
  }
}

export const nameEnd = (element: XmlElement): number => element.start + 1 + element.name.length;

/** Adds lines of markup as the element's last children, laid out as the file is. */
export function appendChildren(file: XmlFile, element: XmlElement, lines: readonly string[]): Splice {
  const { text, newline, step } = file;
  const last = childrenOf(element).at(-1);
  const outer = indentAt(text, element.start) ?? '';
  const indent = last ? indentAt(text, last.start) : outer + step;
  if (indent === undefined) return appendContent(file, element, lines.map((line) => line.trimStart()).join(''));
  const block = lines.map((line) => newline + indent + line).join('');
  if (isSelfClosing(text, element)) return appendContent(file, element, block + newline + outer);
  const close = closeTagStart(text, element);
  if (indentAt(text, close) === undefined) return insert(close, last ? block : block + newline + outer);
  return insert(skip(/[ \t]*/y, text, trimSpan(text, { start: element.start, end: close }).end), block);
}

function appendContent({ text }: XmlFile, element: XmlElement, content: string): Splice {
  if (!isSelfClosing(text, element)) return insert(closeTagStart(text, element), content);
  return replace({ start: element.end - 2, end: element.end }, `>${content}</${element.name}>`);
}

const isSelfClosing = (text: string, element: XmlElement): boolean => text.endsWith('/>', element.end);
const closeTagStart = (text: string, element: XmlElement): number => text.lastIndexOf('</', element.end - 1);
