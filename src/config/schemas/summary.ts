// Puts a constraint into words, for messages and for `explain-config`.
import { checkTime } from '../clock.ts';
import type { Comparison, Constraint, Scalar, Summary } from './constraint.ts';
import { accepts } from './match.ts';

const TYPES = { string: 'string', int: 'integer', float: 'number', number: 'number', bool: 'boolean', null: 'null' };
const COMPARISONS: Record<Comparison, string> = {
  '<': 'below',
  '<=': 'at most',
  '>': 'above',
  '>=': 'at least',
  '!=': 'not',
};
const NOUNS: Record<string, string> = {
  integer: 'an integer',
  boolean: 'true or false',
  any: 'any value',
  null: 'null',
};

export function summarise(constraint: Constraint): Summary {
  return {
    type: typesOf(constraint).join(' or ') || 'any',
    allowed: inWords(constraint),
    default: defaultOf(constraint),
  };
}

export const nounFor = (type: string): string => NOUNS[type] ?? `a ${type}`;

export function joinChoices(choices: readonly string[]): string {
  const distinct = [...new Set(choices)];
  return distinct.length > 1
    ? `${distinct.slice(0, -1).join(', ')} or ${distinct.at(-1)}`
    : (distinct[0] ?? 'no value');
}

const show = ({ value }: Scalar): string => (typeof value === 'string' ? JSON.stringify(value) : String(value));

/** Empty if any type will do. */
function typesOf(constraint: Constraint): string[] {
  switch (constraint.kind) {
    case 'any':
      return [];
    case 'type':
      return [TYPES[constraint.type]];
    case 'literal':
      return [TYPES[constraint.literal.type]];
    case 'bound':
      return constraint.limit.type === 'null' ? [] : [TYPES[constraint.limit.type].replace('integer', 'number')];
    case 'pattern':
      return ['string'];
    case 'list':
      return ['list'];
    case 'struct':
      return ['map'];
    case 'external':
      return [constraint.summary.type];
    case 'either': {
      const types = new Set(constraint.parts.flatMap(typesOf));
      if (types.has('number')) types.delete('integer');
      return [...types];
    }
    case 'all':
    case 'closed': {
      const known = constraint.parts.map(typesOf).filter((types) => types.length > 0);
      return known.find((types) => types.join() !== 'number') ?? known[0] ?? [];
    }
  }
}

/** References can repeat a long list of choices more often than memory holds. */
const MAX_CHARACTERS = 2000;

function inWords(constraint: Constraint): string {
  checkTime();
  const words = inAllWords(constraint);
  return words.length > MAX_CHARACTERS ? `${words.slice(0, MAX_CHARACTERS)}...` : words;
}

function inAllWords(constraint: Constraint): string {
  switch (constraint.kind) {
    case 'literal':
      return show(constraint.literal);
    case 'external':
      return constraint.summary.allowed;
    case 'closed':
      return inWords(constraint.parts[0]);
    case 'list':
      return constraint.rest && constraint.items.length === 0
        ? `a JSON list, each item ${inWords(constraint.rest)}`
        : `[${constraint.items.map(inWords).join(', ')}${constraint.rest ? ', ...' : ''}]`;
    case 'either': {
      // A default is written as one more choice, and adds nothing if another choice covers it.
      const { parts, preferred } = constraint;
      const others = parts.filter((part) => part !== preferred);
      const isCovered =
        (preferred?.kind === 'literal' && others.some((part) => accepts(part, preferred.literal))) ||
        (preferred?.kind === 'list' && others.some(({ kind }) => kind === 'list'));
      return joinChoices((isCovered ? others : parts).map(inWords));
    }
    default:
      return conjunctionInWords(constraint);
  }
}

const conjuncts = (constraint: Constraint): Constraint[] =>
  constraint.kind === 'all' ? constraint.parts.flatMap(conjuncts) : [constraint];

function conjunctionInWords(constraint: Constraint): string {
  const parts = conjuncts(constraint);
  const literal = parts.find((part) => part.kind === 'literal');
  if (literal) return inWords(literal);
  const nouns = parts.filter(({ kind }) => !['any', 'type', 'bound', 'pattern', 'struct'].includes(kind)).map(inWords);
  const noun = nouns.join(', and also ') || nounFor(typesOf(constraint)[0] ?? 'any');
  const bounds = parts
    .filter((part) => part.kind === 'bound')
    .map(({ comparison, limit }) => [comparison, show(limit)] as const);
  const patterns = parts
    .filter((part) => part.kind === 'pattern')
    .map(({ pattern, negated }) => `${negated ? 'not ' : ''}matching ${pattern.source}`);
  return qualify(noun, bounds, patterns);
}

/** "an integer" with its bounds and further clauses. */
export function qualify(
  noun: string,
  bounds: readonly (readonly [Comparison, string])[],
  clauses: readonly string[],
): string {
  // Of two bounds on one side, such as uint32's and the field's own, the later is the one that was meant to bind.
  const limits = new Map(bounds.filter(([comparison]) => comparison !== '!='));
  const [low, high] = [limits.get('>='), limits.get('<=')];
  const isRange = low !== undefined && high !== undefined && limits.size === 2;
  const rest = [...(isRange ? [] : limits), ...bounds.filter(([comparison]) => comparison === '!=')];
  const head = isRange ? `${noun} from ${low} to ${high}` : noun;
  return [head, ...rest.map(([comparison, limit]) => `${COMPARISONS[comparison]} ${limit}`), ...clauses].join(', ');
}

function defaultOf(constraint: Constraint): string | undefined {
  if (constraint.kind === 'external') return constraint.summary.default;
  if (constraint.kind === 'either' && constraint.preferred) {
    const { preferred } = constraint;
    return preferred.kind === 'literal' ? String(preferred.literal.value) : asJson(preferred);
  }
  return 'parts' in constraint ? constraint.parts.map(defaultOf).find((text) => text !== undefined) : undefined;
}

function asJson(constraint: Constraint): string | undefined {
  if (constraint.kind === 'literal') return show(constraint.literal);
  if (constraint.kind !== 'list') return undefined;
  const items = constraint.items.map(asJson);
  return items.includes(undefined) ? undefined : `[${items.join(',')}]`;
}
