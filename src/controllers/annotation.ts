// Reads a small JSON value from an annotation.
import type * as z from 'zod';
import type { KubeObject } from '../api/kind.ts';

/** Undefined if it is absent, or is not what the schema says. */
export function annotationOf<T>({ metadata }: KubeObject, key: string, schema: z.ZodType<T>): T | undefined {
  const text = metadata.annotations?.[key];
  try {
    return text === undefined ? undefined : schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
