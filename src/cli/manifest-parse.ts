// Reads YAML as Kubernetes does, and remembers the line of every field. Pure.
import { type Document, isMap, isScalar, isSeq, LineCounter, type Tags } from 'yaml';
import { messageOf } from '../api/problems.ts';
import { checkSyntax, dataOf, documentsOf, startOf, YamlFault } from '../config/formats/yaml-documents.ts';
import { withinStack } from '../config/limits.ts';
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

/** Kubernetes reads YAML 1.1, but leaves dates and times as text. */
const withoutTimes = (tags: Tags): Tags =>
  tags.filter((tag) => typeof tag === 'string' || (tag.format !== 'TIME' && !tag.tag.endsWith(':timestamp')));

export function parseSource({ file, text: written }: Source): Parsed {
  const text = written.replaceAll(/\r\n?/g, '\n');
  const lineCounter = new LineCounter();
  const lineAt = (offset: number) => Math.max(1, lineCounter.linePos(offset).line);
  const manifests: Manifest[] = [];
  const errors: string[] = [];
  function attempt(offset: number, read: () => void): void {
    try {
      withinStack(read);
    } catch (error) {
      errors.push(`${file}:${lineAt(error instanceof YamlFault ? error.offset : offset)}: ${messageOf(error)}`);
    }
  }
  function readObjects(document: Document): void {
    checkSyntax(text, document);
    const { contents } = document;
    for (const { path, value } of objectsIn(valueOf(document)))
      manifests.push({ file, value, lineOf: (problem) => lineAt(offsetOf(contents, path + problem)) });
  }
  attempt(0, () => {
    for (const document of documentsOf(text, { version: '1.1', customTags: withoutTimes, lineCounter }))
      attempt(startOf(document.contents), () => readObjects(document));
  });
  return { manifests, errors };
}

function valueOf(document: Document): unknown {
  // The API server drops a field that is null. In a ZookeeperCluster it keeps these two, where null turns TLS off.
  const kept: unknown[] = document.get('kind') === 'ZookeeperCluster' ? ['tls', 'serverSecretClass'] : [];
  return dataOf(document, (key, value) => value ?? (kept.includes(key) ? null : undefined));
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
