// Fingerprints and comparisons of JSON values that ignore the order of keys.
import { hash } from 'node:crypto';

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? 'null';
  const keys = Object.keys(value)
    .filter((key) => value[key] !== undefined)
    .toSorted();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`).join(',')}}`;
}

/** Pods carry these, so a change to what is hashed, or how, would restart every database. */
export function digest(value: unknown): string {
  return hash('sha256', canonical(value)).slice(0, 12);
}

export function same(a: unknown, b: unknown): boolean {
  return canonical(a) === canonical(b);
}

export function isEmpty(value: unknown): boolean {
  return value === undefined || (isObject(value) && Object.values(value).every(isEmpty));
}

/** Whether `actual` has all that `wanted` asks for, whatever the API server or others have added. */
export function contains(actual: unknown, wanted: unknown): boolean {
  if (!isObject(wanted)) return wanted === undefined || actual === wanted;
  if (!isObject(actual)) return isEmpty(wanted);
  if (Array.isArray(wanted) && wanted.length !== actual.length) return false;
  return Object.entries(wanted).every(([key, value]) => contains(actual[key], value));
}
