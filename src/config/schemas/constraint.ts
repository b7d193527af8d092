// What a schema says of a value, whichever language it was written in.
import { checkTime } from '../clock.ts';
import type { Pattern } from './pattern.ts';
import type { Unit } from './units.ts';

/** A whole number is a bigint even when it is taken as a float, so that comparisons are exact at any size. */
export type Scalar =
  | { readonly type: 'string'; readonly value: string }
  | { readonly type: 'int' | 'float'; readonly value: bigint | number }
  | { readonly type: 'bool'; readonly value: boolean }
  | { readonly type: 'null'; readonly value: null };

export type Value =
  | Scalar
  | { readonly type: 'list'; readonly value: readonly Value[] }
  | { readonly type: 'struct'; readonly value: ReadonlyMap<string, Value> };

export type Comparison = '<' | '<=' | '>' | '>=' | '!=';

export interface Field {
  readonly constraint: Constraint;
  readonly description?: string;
  readonly unit?: Unit;
}

export interface Struct {
  readonly kind: 'struct';
  readonly fields: ReadonlyMap<string, Field>;
  readonly patterns: readonly (Field & { readonly label: Constraint })[];
  /** Whether other names are allowed even where the struct is closed: CUE's `...`. */
  readonly open: boolean;
  /** What a name must meet that no field or pattern has: JSON Schema's `additionalProperties`. */
  readonly others?: Field;
}

export type Constraint =
  | { readonly kind: 'any' }
  | { readonly kind: 'type'; readonly type: 'string' | 'int' | 'float' | 'number' | 'bool' }
  | { readonly kind: 'literal'; readonly literal: Scalar }
  | { readonly kind: 'bound'; readonly comparison: Comparison; readonly limit: Scalar }
  | { readonly kind: 'pattern'; readonly pattern: Pattern; readonly negated: boolean }
  | { readonly kind: 'all'; readonly parts: readonly Constraint[] }
  | { readonly kind: 'either'; readonly parts: readonly Constraint[]; readonly preferred?: Constraint }
  | { readonly kind: 'list'; readonly items: readonly Constraint[]; readonly rest?: Constraint }
  | Struct
  /** Allows only the names that the structs inside declare, at every depth: a CUE definition. */
  | { readonly kind: 'closed'; readonly parts: readonly [Constraint] }
  /** Left to another validator. */
  | { readonly kind: 'external'; readonly accepts: (value: Value) => boolean; readonly summary: Summary };

export interface Summary {
  /** `string`, `integer`, `number`, `boolean`, `list`, `map` or `any`; several are joined by "or". */
  readonly type: string;
  /** In words, such as "an integer from 1 to 10". */
  readonly allowed: string;
  readonly default?: string;
}

export const ANY: Constraint = { kind: 'any' };
export const NOTHING: Constraint = { kind: 'either', parts: [] };

export function allOf(parts: readonly Constraint[]): Constraint {
  return parts.length > 1 ? { kind: 'all', parts } : (parts[0] ?? ANY);
}

/** The constraints that `all`, `either` and `closed` combine. */
export function leavesOf(constraint: Constraint): Constraint[] {
  if (!('parts' in constraint)) return [constraint];
  checkTime();
  return constraint.parts.flatMap(leavesOf);
}

export const structsOf = (constraint: Constraint): Struct[] =>
  leavesOf(constraint).filter((leaf) => leaf.kind === 'struct');

export function close(constraint: Constraint): Constraint {
  const nests = leavesOf(constraint).some(({ kind }) => kind === 'struct' || kind === 'list');
  return nests && constraint.kind !== 'closed' ? { kind: 'closed', parts: [constraint] } : constraint;
}
