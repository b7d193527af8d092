// Decides whether a value meets a constraint, and what a constraint asks of a member with a given name.
import { checkTime } from '../clock.ts';
import {
  ANY,
  close,
  type Comparison,
  type Constraint,
  type Field,
  allOf,
  NOTHING,
  type Scalar,
  type Struct,
  type Value,
} from './constraint.ts';

export interface Member extends Field {
  /** By its name, by a pattern, or not at all. */
  readonly declared: 'name' | 'pattern' | undefined;
  readonly open: boolean;
}

export function accepts(constraint: Constraint, value: Value, closed = false): boolean {
  checkTime();
  if (value.type === 'struct' && constraint.kind !== 'external' && constraint.kind !== 'either') {
    return acceptsStruct(closed ? close(constraint) : constraint, value.value);
  }
  switch (constraint.kind) {
    case 'any':
      return true;
    case 'type':
      return constraint.type === value.type || (constraint.type === 'number' && isNumber(value));
    case 'literal':
      return constraint.literal.type === value.type && order(value, constraint.literal) === 0;
    case 'bound':
      return meetsBound(value, constraint.comparison, constraint.limit);
    case 'pattern':
      return value.type === 'string' && constraint.pattern.test(value.value) !== constraint.negated;
    case 'all':
      return constraint.parts.every((part) => accepts(part, value, closed));
    case 'closed':
      return accepts(constraint.parts[0], value, true);
    case 'either':
      return constraint.parts.some((part) => accepts(part, value, closed));
    case 'list':
      return (
        value.type === 'list' &&
        value.value.length >= constraint.items.length &&
        value.value.every((item, index) => accepts(constraint.items[index] ?? constraint.rest ?? NOTHING, item, closed))
      );
    case 'struct':
      return false;
    case 'external':
      return constraint.accepts(value);
  }
}

function acceptsStruct(constraint: Constraint, members: ReadonlyMap<string, Value>): boolean {
  return (
    admitsStruct(constraint) &&
    [...members].every(([name, value]) => accepts(memberOf(constraint, name)?.constraint ?? NOTHING, value))
  );
}

function admitsStruct(constraint: Constraint): boolean {
  if (!('parts' in constraint)) return constraint.kind === 'struct' || constraint.kind === 'any';
  return constraint.kind === 'either' ? constraint.parts.some(admitsStruct) : constraint.parts.every(admitsStruct);
}

const isNumber = ({ type }: Value): boolean => type === 'int' || type === 'float';

/** Negative, zero or positive; NaN, which fails every comparison, if the two are of different sorts. */
function order(value: Value, other: Scalar): number {
  if (value.type !== other.type && !(isNumber(value) && isNumber(other))) return NaN;
  if (value.value === null || other.value === null) return 0;
  return value.value < other.value ? -1 : value.value > other.value ? 1 : 0;
}

function meetsBound(value: Value, comparison: Comparison, limit: Scalar): boolean {
  const sign = order(value, limit);
  if (comparison === '!=') return limit.type === 'null' ? sign !== 0 : Math.abs(sign) === 1;
  return (comparison.startsWith('<') ? sign < 0 : sign > 0) || (comparison.endsWith('=') && sign === 0);
}

/** Undefined if the constraint allows no member of that name. */
export function memberOf(constraint: Constraint, name: string): Member | undefined {
  checkTime();
  switch (constraint.kind) {
    case 'any':
      return { constraint: ANY, declared: undefined, open: false };
    case 'struct':
      return memberOfStruct(constraint, name);
    case 'closed': {
      const member = memberOf(constraint.parts[0], name);
      return member && (member.declared || member.open)
        ? { ...member, constraint: close(member.constraint) }
        : undefined;
    }
    case 'all':
    case 'either': {
      const members = constraint.parts.flatMap((part) => memberOf(part, name) ?? []);
      const isAll = constraint.kind === 'all';
      if (members.length < (isAll ? constraint.parts.length : 1)) return undefined;
      // `{[string]: int} | *{}` means a map of integers, not that anything goes because the empty default is open.
      const declaring = members.filter(({ declared }) => declared);
      return {
        ...(declaring.length > 0 ? mergeFields(declaring, isAll ? allOf : eitherOf) : { constraint: ANY }),
        declared: declaring.some(({ declared }) => declared === 'name') ? 'name' : declaring[0]?.declared,
        open: members.some(({ open }) => open),
      };
    }
    default:
      return undefined;
  }
}

/** Several declarations of one name as one. */
function mergeFields(fields: readonly Field[], combine = allOf): Field {
  return {
    constraint: combine(fields.map(({ constraint }) => constraint)),
    description: fields.find(({ description }) => description)?.description,
    unit: fields.find(({ unit }) => unit)?.unit,
  };
}

const eitherOf = (parts: readonly Constraint[]): Constraint =>
  parts.length === 1 && parts[0] ? parts[0] : { kind: 'either', parts };

function memberOfStruct({ fields, patterns, open, others }: Struct, name: string): Member | undefined {
  const named = fields.get(name);
  const matching = patterns.filter(({ label }) => accepts(label, { type: 'string', value: name }));
  if (named) return { ...mergeFields([named, ...matching]), declared: 'name', open };
  if (matching.length > 0) return { ...mergeFields(matching), declared: 'pattern', open };
  if (!others) return { constraint: ANY, declared: undefined, open };
  return others.constraint === NOTHING ? undefined : { ...others, declared: 'pattern', open };
}
