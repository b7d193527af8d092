// XML files. Unless they are Hadoop's, a key is a path from the root: `a.b`, `a.b[1]` where <b> repeats, `a.b.@attribute`.
import {
  parseXml as parseDocument,
  XmlDeclaration,
  type XmlDocument,
  type XmlElement,
  XmlError,
} from '@rgrove/parse-xml';
import { ConfigError, quoted } from '../error.ts';
import { checkItems, type Document } from './document.ts';
import { erase, indentAt, insert, newlineOf, replace, type Splice } from './splice.ts';
import { type Branch, emptyOutline, type Group, type Path, ROOT, treeDocument } from './tree.ts';
import {
  appendChildren,
  attributesOf,
  childrenOf,
  escapeAttribute,
  escapeXml,
  nameEnd,
  textSetting,
  type XmlFile,
} from './xml-element.ts';
import { hadoopDocument, isHadoop } from './xml-hadoop.ts';

const NAME = /^[A-Za-z_][\w:-]*$/;

export function parseXml(text: string): Document {
  checkItems(text, /<(?!\/)|=\s*["']/g, 'elements and attributes');
  const { root, children } = parse(text);
  if (!root) throw new ConfigError('line 1: the file has no root element');
  const encoding = children.find((node) => node instanceof XmlDeclaration)?.encoding ?? 'UTF-8';
  const [first] = childrenOf(root);
  const step = (first && indentAt(text, first.start)) || '  ';
  const file = { text, newline: newlineOf(text), step, isUtf8: /^utf-?8$/i.test(encoding) };
  return isHadoop(root) ? hadoopDocument(file, root) : nestedDocument(file, root);
}

function parse(text: string): XmlDocument {
  try {
    // The parser reads no DTD and fetches nothing, so an entity of the file's own stays as its reference.
    return parseDocument(text, {
      includeOffsets: true,
      ignoreUndefinedEntities: true,
      preserveCdata: true,
      preserveComments: true,
      preserveXmlDeclaration: true,
    });
  } catch (error) {
    if (!(error instanceof XmlError)) throw error;
    throw new ConfigError(`line ${error.line}: not valid XML: ${error.message.replace(/ \(line \d+, [^]*/, '')}`);
  }
}

function nestedDocument(file: XmlFile, root: XmlElement): Document {
  const outline = emptyOutline(file.text);

  function visit(element: XmlElement, path: Path): void {
    const attributes = attributesOf(file, element, (name) => outline.descend(path, `@${name}`, element.start).key);
    const children = childrenOf(element);
    const own = children.length === 0 && element !== root ? textSetting(file, element, path.key) : undefined;
    if (own) outline.settings.push(own);
    for (const attribute of attributes) outline.settings.push({ ...attribute, owner: own?.key });
    outline.groups.set(path.key, { add: (branch) => addTo(element, path.key, branch, Boolean(own?.value)) });
    outline.removers.push((keys) => [
      ...(own && keys.has(path.key) ? [erase(file.text, element)] : []),
      ...attributes.filter(({ key }) => keys.has(key)).map((attribute) => replace(attribute, '')),
    ]);
    if (children.length === 0) return;
    for (const [name, siblings] of Map.groupBy(children, (child) => child.name)) {
      const shared = outline.descend(path, name, element.start);
      if (siblings.length > 1)
        outline.groups.set(shared.key, refusing(`${shared.key} repeats; choose one, such as ${shared.key}[0]`));
      siblings.forEach((child, index) =>
        visit(child, siblings.length > 1 ? { ...shared, key: `${shared.key}[${index}]` } : shared),
      );
    }
  }

  function addTo(element: XmlElement, key: string, branch: Branch, hasText: boolean): Splice[] {
    const { attributes, lines } = render(file, key, branch);
    if (hasText && lines.length > 0) throw new ConfigError(`${key} holds a value, so no element can go inside it`);
    const attributesEnd = attributesOf(file, element, String).at(-1)?.end ?? nameEnd(element);
    return [insert(attributesEnd, attributes), ...(lines.length > 0 ? [appendChildren(file, element, lines)] : [])];
  }

  outline.groups.set('', refusing(`every key in this file starts with its root element, "${root.name}."`));
  visit(root, outline.descend(ROOT, root.name, root.start));
  return treeDocument(outline);
}

function refusing(problem: string): Group {
  return {
    add: (branch) => {
      throw new ConfigError(`${[...branch.keys()].join(', ')}: ${problem}`);
    },
  };
}

function render(file: XmlFile, parent: string, branch: Branch): { attributes: string; lines: string[] } {
  let attributes = '';
  const lines = [...branch].flatMap(([part, value]) => {
    const key = `${parent}.${part}`;
    const name = typeof value === 'string' ? part.replace(/^@/, '') : part;
    if (!NAME.test(name)) throw new ConfigError(`${key}: ${quoted(name)} is not an XML name`);
    if (typeof value !== 'string') {
      const inner = render(file, key, value);
      return [`<${name}${inner.attributes}>`, ...inner.lines.map((line) => file.step + line), `</${name}>`];
    }
    if (name === part) return [`<${name}>${escapeXml(file, key, value)}</${name}>`];
    attributes += ` ${name}="${escapeAttribute(file, key, value)}"`;
    return [];
  });
  return { attributes, lines };
}
