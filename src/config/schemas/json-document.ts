// A JSON Schema as a document: its older spellings, and the references within it.
import { unescape } from 'node:querystring';
import { checkTime } from '../clock.ts';
import { ConfigError, quoted } from '../error.ts';
import { checkSize, MAX_DEPTH, TOO_DEEP } from '../limits.ts';
import { compilePattern } from './pattern.ts';

export type Json = Readonly<Record<string, unknown>>;

export const isObject = (value: unknown): value is Json =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
export const entriesOf = (value: unknown): [string, unknown][] => (isObject(value) ? Object.entries(value) : []);

/** Ajv compiles a subschema into one function, which must stay small. */
const MAX_SUBSCHEMAS_EACH = 1000;
const MAX_SUBSCHEMAS = 1_000_000;
const DATA = new Set(['const', 'default', 'enum', 'examples']);

export function checkDepth(depth: number, where: string): void {
  if (depth > MAX_DEPTH) throw new ConfigError(`${quoted(where)}: ${TOO_DEEP}, or a $ref leads back to itself`);
}

/** Kubernetes and draft 4 write `minimum: 0, exclusiveMinimum: true` where later drafts write `exclusiveMinimum: 0`. */
export function normalised(schema: Json): Json {
  const text = JSON.stringify(schema);
  checkSize('the schema', text.length);
  const copy: unknown = JSON.parse(text, function (this: Json, key, value: unknown) {
    if (typeof value !== 'boolean' || !/^exclusiveM(in|ax)imum$/.test(key)) return value;
    return value ? this[key.replace('exclusiveM', 'm')] : undefined;
  });
  return isObject(copy) ? copy : {};
}

export function targetOf(root: Json, reference: string): unknown {
  if (!/^#(\/|$)/.test(reference))
    throw new ConfigError(`$ref ${quoted(reference)}: only "#/…", within the schema, is followed`);
  const names = reference
    .split('/')
    .slice(1)
    .map((name) => unescape(name).replaceAll('~1', '/').replaceAll('~0', '~'));
  const target = names.reduce<unknown>(
    (node, name) => (node instanceof Object ? Reflect.get(node, name) : undefined),
    root,
  );
  if (!isObject(target) && typeof target !== 'boolean')
    throw new ConfigError(`$ref ${quoted(reference)} leads to no schema`);
  return target;
}

/**
 * Returns a function that makes a subschema stand alone, with its references copied in and its patterns checked.
 * Given a reference, Ajv would compile the whole document to judge one value.
 */
export function inliner(root: Json): (schema: Json, where: string) => Json {
  let total = 0;
  return (schema, where) => {
    const limit = Math.min(total + MAX_SUBSCHEMAS_EACH, MAX_SUBSCHEMAS);

    function copy(node: unknown, depth: number): unknown {
      if (Array.isArray(node)) return node.map((item) => copy(item, depth));
      return isObject(node) ? copyObject(node, depth + 1) : node;
    }

    function copyObject(node: Json, depth: number): Json {
      checkDepth(depth, where);
      checkTime();
      if (++total > limit)
        throw new ConfigError(
          `${where}: references expand past ${MAX_SUBSCHEMAS_EACH} subschemas for one key, or a million in all`,
        );
      const { $ref, pattern, patternProperties } = node;
      if (typeof pattern === 'string') compilePattern(pattern);
      for (const [source] of entriesOf(patternProperties)) compilePattern(source);
      const keywords = Object.entries(node).filter(([key]) => !key.startsWith('$'));
      const own = Object.fromEntries(keywords.map(([key, value]) => [key, DATA.has(key) ? value : copy(value, depth)]));
      return typeof $ref === 'string' ? { allOf: [own, copy(targetOf(root, $ref), depth)] } : own;
    }

    return copyObject(schema, 0);
  };
}
