import { expect, test } from 'vitest';
import { canGoUnsaid } from './backlog.ts';

const madeAgo = (seconds) => ({ metadata: { creationTimestamp: new Date(Date.now() - seconds * 1000).toISOString() } });
const [busy, idle] = [{ isBehind: () => true }, { isBehind: () => false }];

test('only a busy operator keeps quiet about a new object that is being created', () => {
  expect(canGoUnsaid(busy, madeAgo(1), { phase: 'Creating' })).toBe(true);
  expect(canGoUnsaid(idle, madeAgo(1), { phase: 'Creating' })).toBe(false);
});

test.each([
  ['an outcome', madeAgo(1), { phase: 'Running' }],
  ['a change to a running object', madeAgo(1), { phase: 'Updating' }],
  ['a refusal', madeAgo(1), { phase: 'Creating', mayBeRefused: true }],
  ['what follows an earlier report', { ...madeAgo(1), status: { phase: 'Creating' } }, { phase: 'Creating' }],
  ['a creation that drags on', madeAgo(61), { phase: 'Creating' }],
])('%s is reported whatever the backlog', (_, object, news) => {
  expect(canGoUnsaid(busy, object, news)).toBe(false);
});
