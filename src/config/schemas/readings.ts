// A configuration value is text, and a schema speaks of types. This lists the typed values that a text can stand for.
import { type Node, type ParseError, parseTree } from 'jsonc-parser';
import { ConfigError } from '../error.ts';
import { MAX_DEPTH, TOO_DEEP, withinStack } from '../limits.ts';
import type { Value } from './constraint.ts';
import type { Unit } from './units.ts';

const INTEGER = /^[+-]?\d{1,400}$/;
const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;

export function readingsOf(written: string, exact: boolean, unit?: Unit): Value[] {
  // postgresql.conf and my.cnf keep their quotes in the value, and the engine takes them off.
  const text = exact ? written : (/^(['"])([^]*)\1$/.exec(written)?.[2] ?? written);
  const readings: Value[] = [{ type: 'string', value: text }];
  const integer = INTEGER.test(text) ? BigInt(text) : unit?.convert(text);
  if (integer !== undefined) readings.push({ type: 'int', value: integer }, { type: 'float', value: integer });
  else if (DECIMAL.test(text) && Number.isFinite(Number(text))) readings.push({ type: 'float', value: Number(text) });
  if ((exact ? /^(?:true|false)$/ : /^(?:true|false|1|0)$/i).test(text))
    readings.push({ type: 'bool', value: /^[t1]/i.test(text) });
  if (text === 'null') readings.push({ type: 'null', value: null });
  return text.startsWith('[') ? [...readings, ...asList(text)] : readings;
}

function asList(text: string): Value[] {
  const errors: ParseError[] = [];
  try {
    const root = withinStack(() => parseTree(text, errors, { disallowComments: true }));
    return root && errors.length === 0 ? [fromJson(root, text, 0)] : [];
  } catch (error) {
    // Nested past the limit, it is no list; it may still do as a string.
    if (error instanceof ConfigError) return [];
    throw error;
  }
}

function fromJson(node: Node, text: string, depth: number): Value {
  if (depth > MAX_DEPTH) throw new ConfigError(TOO_DEEP);
  const source = text.slice(node.offset, node.offset + node.length);
  const children = node.children ?? [];
  switch (node.type) {
    case 'array':
      return { type: 'list', value: children.map((child) => fromJson(child, text, depth + 1)) };
    case 'object': {
      const members = children.flatMap(({ children: [name, value] = [] }) =>
        name && value ? [[String(name.value), fromJson(value, text, depth + 1)] as const] : [],
      );
      return { type: 'struct', value: new Map(members) };
    }
    case 'number':
      return INTEGER.test(source) ? { type: 'int', value: BigInt(source) } : { type: 'float', value: Number(source) };
    case 'boolean':
      return { type: 'bool', value: source === 'true' };
    case 'string':
      return { type: 'string', value: String(node.value) };
    default:
      return { type: 'null', value: null };
  }
}
