// How invalid input is reported: one line for each problem, opening with the field that it concerns.
import type * as z from 'zod';

export type Checked<T> =
  | { readonly ok: true; readonly value: T }
  | { readonly ok: false; readonly problems: readonly string[] };

export const valid = <T>(value: T): Checked<T> => ({ ok: true, value });
export const invalid = (...problems: string[]): Checked<never> => ({ ok: false, problems });

export function check<T>(schema: z.ZodType<T>, input: unknown): Checked<T> {
  const result = schema.safeParse(input, { error: (issue) => (issue.input === undefined ? 'is required' : undefined) });
  if (result.success) return valid(result.data);
  return invalid(
    ...result.error.issues.map(({ path, message }) => (path.length > 0 ? `${pathOf(path)}: ${message}` : message)),
  );
}

/** For an object from the API server. Its status is the operator's, perhaps another version's, and is no user's mistake. */
export const checkSpec = <T>(schema: z.ZodType<T>, object: object): Checked<T> =>
  check(schema, { ...object, status: undefined });

/** What `attempt` throws, if anything, as a problem with `field`. */
export function thrownBy(field: string, attempt: () => unknown): string[] {
  try {
    attempt();
    return [];
  } catch (error) {
    return [`${field}: ${messageOf(error)}`];
  }
}

function pathOf(path: readonly PropertyKey[]): string {
  return path
    .map((part) => (typeof part === 'number' ? `[${part}]` : `.${String(part)}`))
    .join('')
    .slice(1);
}

/** `a`, `a or b`, `a, b or c`. */
export function listOf(items: readonly string[], conjunction: 'or' | 'and' = 'or'): string {
  if (items.length > 12) return `${items.slice(0, 10).join(', ')} ${conjunction} ${items.length - 10} more`;
  return items.length < 2 ? items.join('') : `${items.slice(0, -1).join(', ')} ${conjunction} ${items.at(-1)}`;
}

/** `a, b and c`. */
export function listOfNames(named: readonly { readonly name: string }[]): string {
  const names = named.map(({ name }) => name);
  return listOf(names, 'and');
}

/** The end of a message about a name that was not found. */
export function choices(offered: readonly string[]): string {
  return offered.length > 0 ? `choose ${listOf(offered)}` : 'there is none to choose from';
}

/** Problems as one message that is short enough for a status or an event. */
export function summarise(problems: readonly string[]): string {
  const more = problems.length > 5 ? [`and ${problems.length - 5} more`] : [];
  return [...problems.slice(0, 5).map((problem) => problem.slice(0, 600)), ...more].join('. ');
}

/** For a caller that has no status to put problems in. */
export function expectValid<T>(checked: Checked<T>): T {
  if (!checked.ok) throw new Error(summarise(checked.problems));
  return checked.value;
}

export function messageOf(error: unknown): string {
  // A host with several addresses fails with one error for each, and no message of its own.
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}
