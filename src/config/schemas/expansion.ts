// Bounds how far a schema's references expand. Ten definitions that each use the next ten times stand for 10^10 constraints.
import { ConfigError } from '../error.ts';
import { MAX_DEPTH, TOO_DEEP } from '../limits.ts';
import type { Constraint } from './constraint.ts';

const MAX_CONSTRAINTS = 1_000_000;
/** A level of nesting as written is at most a choice, a conjunction, a closing and a struct. */
const MAX_HEIGHT = 4 * MAX_DEPTH;

interface Extent {
  readonly size: number;
  readonly height: number;
}

/** Returns a function that passes a constraint through if it is within the limits. It measures each one once. */
export function expansionGuard(): (constraint: Constraint) => Constraint {
  const extents = new Map<Constraint, Extent>();

  function measure(constraint: Constraint): Extent {
    const known = extents.get(constraint);
    if (known) return known;
    const inner = childrenOf(constraint).map(measure);
    const size = inner.reduce((sum, each) => sum + each.size, 1);
    const height = inner.reduce((most, each) => Math.max(most, each.height + 1), 0);
    if (height > MAX_HEIGHT) throw new ConfigError(TOO_DEEP);
    if (size > MAX_CONSTRAINTS) throw new ConfigError('the schema expands past the limit of a million constraints');
    if (inner.length > 0) extents.set(constraint, { size, height });
    return { size, height };
  }

  return (constraint) => {
    measure(constraint);
    return constraint;
  };
}

function childrenOf(constraint: Constraint): readonly Constraint[] {
  if ('parts' in constraint) return constraint.parts;
  if (constraint.kind === 'list') return constraint.rest ? [...constraint.items, constraint.rest] : constraint.items;
  if (constraint.kind !== 'struct') return [];
  const { fields, patterns, others } = constraint;
  const members = [...fields.values(), ...patterns, ...(others ? [others] : [])];
  return [...members.map((member) => member.constraint), ...patterns.map(({ label }) => label)];
}
