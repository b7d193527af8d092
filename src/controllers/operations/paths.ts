// Reads and replaces one field of an object. An entry of a list goes by its name, as its index may change.
import { isEmpty } from '../digest.ts';

type Fields = Readonly<Record<string, unknown>>;

/** The fields that are lists, for when one has to be made. */
const LISTS = new Set(['componentSpecs', 'services', 'updates']);

const nameOf = (entry: Fields): unknown => entry.name ?? entry.key;

function childOf(node: unknown, step: string): unknown {
  if (Array.isArray(node)) return (node as Fields[]).findLast((entry) => nameOf(entry) === step);
  return typeof node === 'object' && node !== null && Object.hasOwn(node, step) ? (node as Fields)[step] : undefined;
}

export function valueAt(root: unknown, path: readonly string[]): unknown {
  return path.reduce(childOf, root);
}

/** A copy with `value` at `path`. Undefined removes the field, and with it any map or list that is left empty. */
export function withValue(node: unknown, [step, ...rest]: readonly string[], value: unknown): unknown {
  if (step === undefined) return value;
  const present = childOf(node, step);
  if (present === undefined && value === undefined) return node;
  const blank = Array.isArray(node) ? { name: step } : LISTS.has(step) ? [] : {};
  const child = withValue(present ?? blank, rest, value);
  const changed = Array.isArray(node)
    ? withEntry(node as Fields[], step, child)
    : withField(node as Fields, step, child);
  return value === undefined && isEmpty(changed) ? undefined : changed;
}

function withField(fields: Fields, name: string, value: unknown): Fields {
  const { [name]: _, ...others } = fields;
  return value === undefined ? others : { ...fields, [name]: value };
}

function withEntry(entries: readonly Fields[], name: string, entry: unknown): unknown[] {
  const index = entries.findIndex((candidate) => nameOf(candidate) === name);
  const others: unknown[] = entries.filter((candidate) => nameOf(candidate) !== name);
  return entry === undefined ? others : others.toSpliced(index < 0 ? others.length : index, 0, entry);
}
