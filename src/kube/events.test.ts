import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { createRecorder } from './events.ts';
import { createLogger } from './log.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const object = (uid) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'a', namespace: 'apps', uid } });

function recorder(create = vi.fn(async () => {})) {
  return { create, ...createRecorder({ create }, createLogger('silent')) };
}

test('the same event is written again only after ten minutes, or for a new object of the same name', async () => {
  const { create, record } = recorder();
  const count = async (uid, thenWaitMs) => {
    record(object(uid), 'Normal', 'Tested', 'again');
    await vi.advanceTimersByTimeAsync(thenWaitMs);
    return create.mock.calls.length;
  };
  expect([await count('1', 540_000), await count('1', 0), await count('2', 61_000), await count('1', 0)]).toEqual([
    1, 1, 2, 3,
  ]);
});

test('a flood is cut off, and failures do not stop later events', async () => {
  const { create, record } = recorder(vi.fn(() => Promise.reject(new Error('no'))));
  for (let i = 0; i < 5000; i++) record(object('1'), 'Warning', 'Tested', String(i));
  await vi.advanceTimersByTimeAsync(1);
  expect(create).toHaveBeenCalledTimes(1000);
  record(object('1'), 'Warning', 'Tested', 'later');
  await vi.advanceTimersByTimeAsync(1);
  expect(create).toHaveBeenCalledTimes(1001);
});
