// Reads the API server's refusal of a pod that a ResourceQuota has no room for.
import type { Pod } from '../../api/core.ts';
import { amountOf } from '../../api/quantity.ts';
import { type ApiError, isApiError } from '../../kube/errors.ts';

export function isOverQuota(error: unknown): error is ApiError {
  return isApiError(error, 403) && error.message.includes('exceeded quota');
}

/** Whether there will be room once `old` has gone. The message lists `requested`, `used` and `limited` amounts. */
export function fitsOnceReplaced(message: string, old: Pod | undefined): boolean {
  const [requested, used, limited] = ['requested', 'used', 'limited'].map((heading) => {
    const pairs = new RegExp(`${heading}: (\\S+)`).exec(message)?.[1]?.split(',').filter(Boolean) ?? [];
    return new Map(pairs.map((pair) => pair.split('=')).map(([name = '', amount = '']) => [name, amountOf(amount)]));
  });
  return [...(requested ?? [])].every(([name, amount]) => {
    const [, side = 'requests', resource] = /^(?:(requests|limits)\.)?(cpu|memory)$/.exec(name) ?? [];
    const held = old?.spec?.containers.map(({ resources }) =>
      amountOf(resources?.[side as 'requests' | 'limits']?.[resource ?? ''] ?? 0),
    );
    const freed = resource ? (held ?? []).reduce((sum, one) => sum + one, 0) : amount;
    return (used?.get(name) ?? 0) - freed + amount <= (limited?.get(name) ?? 0);
  });
}
