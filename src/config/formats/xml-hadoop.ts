// Hadoop-style XML, such as hbase-site.xml: a <configuration> of <property> entries, each keyed by its <name>.
import type { XmlElement } from '@rgrove/parse-xml';
import type { Document, Entry, Setting } from './document.ts';
import { erase } from './splice.ts';
import { appendChildren, attributesOf, childrenOf, escapeXml, textSetting, type XmlFile } from './xml-element.ts';

const childNamed = (element: XmlElement, name: string): XmlElement | undefined =>
  childrenOf(element).findLast((child) => child.name === name);

/** Logback also has <configuration> and <property>, but among other elements and without <name>. */
export function isHadoop(root: XmlElement): boolean {
  if (root.name !== 'configuration') return false;
  const children = childrenOf(root);
  return (
    children.some((child) => child.name === 'property' && childNamed(child, 'name')) ||
    children.every(({ name }) => name === 'property' || name.endsWith(':include'))
  );
}

export function hadoopDocument(file: XmlFile, root: XmlElement): Document {
  const properties = childrenOf(root).flatMap((element) => {
    const name = childNamed(element, 'name');
    const key = name ? textSetting(file, name, '').value : element.attributes['name'];
    if (element.name !== 'property' || !key) return [];
    const final = (childNamed(element, 'final')?.text.trim() ?? element.attributes['final']) === 'true';
    return [{ ...valueOf(file, element, key), final, element }];
  });
  const render = ([key, value]: Entry): string[] => [
    '<property>',
    `${file.step}<name>${escapeXml(file, key, key)}</name>`,
    `${file.step}<value>${escapeXml(file, key, value)}</value>`,
    '</property>',
  ];
  return {
    settings: properties,
    add: (entries) => [appendChildren(file, root, entries.flatMap(render))],
    remove: (keys) => properties.filter(({ key }) => keys.has(key)).map(({ element }) => erase(file.text, element)),
  };
}

/** The value is an element, an attribute, or missing. */
function valueOf(file: XmlFile, property: XmlElement, key: string): Setting {
  const element = childNamed(property, 'value');
  if (element) return textSetting(file, element, key);
  return (
    attributesOf(file, property, () => key).find(({ name }) => name === 'value') ?? {
      key,
      value: '',
      rewrite: (value) => [appendChildren(file, property, [`<value>${escapeXml(file, key, value)}</value>`])],
    }
  );
}
