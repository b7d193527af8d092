// How an object allows other namespaces to use it: by listing them in an annotation.
import type { KubeObject } from './kind.ts';
import { ANNOTATION } from './labels.ts';

export const listedIn = (object: KubeObject | undefined, annotation: string): string[] =>
  object?.metadata.annotations?.[annotation]?.split(',').map((entry) => entry.trim()) ?? [];

export function isSharedWith(
  object: KubeObject | undefined,
  namespace: string,
  annotation: string = ANNOTATION.sharedWith,
): boolean {
  return listedIn(object, annotation).some((allowed) => allowed === namespace || allowed === '*');
}
