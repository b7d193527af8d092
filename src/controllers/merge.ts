// Lays a partial Kubernetes object over a whole one, much as `kubectl patch` does.
import { same } from './digest.ts';

type Mapping = Readonly<Record<string, unknown>>;

const isMapping = (value: unknown): value is Mapping =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** What tells the entries of a list apart: the first of these that an entry has. Any other list is replaced whole. */
const IDENTITIES = new Map([
  ['containers', ['name']],
  ['initContainers', ['name']],
  ['env', ['name']],
  ['volumes', ['name']],
  ['imagePullSecrets', ['name']],
  ['volumeMounts', ['mountPath']],
  ['ports', ['containerPort', 'port']],
  ['hostAliases', ['ip']],
]);

/** These hold one of several sources, so an entry that names another source replaces the first. */
const UNIONS = new Set(['env', 'volumes']);

/** Later layers win. Null, like absence, leaves a field as it is. */
export function merged<T>(base: T, ...layers: readonly unknown[]): T {
  return layers.reduce((result, layer) => mergeField('', result, layer), base) as T;
}

function mergeField(field: string, base: unknown, layer: unknown): unknown {
  if (layer === undefined || layer === null) return base;
  if (Array.isArray(base) && Array.isArray(layer) && IDENTITIES.has(field)) return mergeList(field, base, layer);
  if (!isMapping(layer)) return layer;
  const result = new Map(Object.entries(isMapping(base) ? base : {}));
  for (const [key, value] of Object.entries(layer)) result.set(key, mergeField(key, result.get(key), value));
  return Object.fromEntries([...result].filter(([, value]) => value !== undefined));
}

function mergeList(field: string, base: readonly unknown[], layer: readonly unknown[]): unknown[] {
  const identityOf = (entry: unknown) =>
    (isMapping(entry) &&
      IDENTITIES.get(field)
        ?.map((key) => entry[key])
        .find(Boolean)) ||
    entry;
  const keysOf = (entry: unknown) => Object.keys(entry ?? {}).toSorted();
  const result = new Map(base.map((entry) => [identityOf(entry), entry]));
  for (const entry of layer) {
    const earlier = result.get(identityOf(entry));
    const replaces = UNIONS.has(field) && (field === 'env' || !same(keysOf(earlier), keysOf(entry)));
    result.set(identityOf(entry), replaces ? entry : mergeField('', earlier, entry));
  }
  return [...result.values()];
}
