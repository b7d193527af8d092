// When a schedule is due. Pure.
import { Cron } from 'croner';
import { messageOf } from '../../api/problems.ts';

const cronOf = (expression: string) => new Cron(expression.trim(), { utcOffset: 0 });

export function cronProblem(expression: string): string | undefined {
  const advice = 'write five fields, such as "0 18 * * *", or a name such as @daily';
  if (!/^(@[a-z]+|[^\s@]+(\s+\S+){4})$/.test(expression.trim())) return `"${expression}" is not supported; ${advice}`;
  try {
    return cronOf(expression).nextRun() ? undefined : `"${expression}" never comes round`;
  } catch (error) {
    return `${messageOf(error).replace(/^CronPattern: /, '')}; ${advice}`;
  }
}

export const nextAfter = (expression: string, time: number): number =>
  cronOf(expression).nextRun(new Date(time))?.getTime() ?? Infinity;

/** The latest time after `since` that has come. Of many that were missed, only that one is made up for. */
export function lastDue(expression: string, since: number, now: number): number | undefined {
  // Looking ever further back keeps a long absence from costing a step for each minute of it.
  for (let reach = 60_000; ; reach *= 2) {
    const from = Math.max(since, now - reach);
    let due: number | undefined;
    for (let next = nextAfter(expression, from); next <= now; next = nextAfter(expression, next)) due = next;
    if (due !== undefined || from === since) return due;
  }
}
