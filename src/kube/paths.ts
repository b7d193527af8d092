// The REST paths of objects and collections.
import type { Kind, Ref } from '../api/kind.ts';

export type Query = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

/** Without a namespace, the collection spans all of them. */
export function collectionPath({ apiVersion, plural, namespaced }: Kind, namespace?: string): string {
  const root = apiVersion.includes('/') ? '/apis' : '/api';
  const scope = namespaced && namespace !== undefined ? `/namespaces/${segment(namespace, 'namespace')}` : '';
  return `${root}/${apiVersion}${scope}/${plural}`;
}

export function objectPath(kind: Kind, { name, namespace }: Required<Ref>, subresource?: string): string {
  return `${collectionPath(kind, namespace)}/${segment(name, kind.kind)}${subresource ? `/${subresource}` : ''}`;
}

export function withQuery(path: string, query: Query = {}): string {
  const parameters = new URLSearchParams();
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) parameters.append(name, String(value));
  }
  return parameters.size > 0 ? `${path}?${parameters.toString()}` : path;
}

/** A name must not reach another path: a delete with an empty name would delete the whole collection. */
function segment(name: string, what: string): string {
  if (!name || name === '.' || name === '..' || /[/%]/.test(name)) {
    throw new Error(`${JSON.stringify(name)} is not a valid name for a ${what}`);
  }
  return encodeURIComponent(name);
}
