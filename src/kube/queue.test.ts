import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { WorkQueue } from './queue.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
});

const wait = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const advance = (ms) => vi.advanceTimersByTimeAsync(ms);

function started(handle, options = {}) {
  const runs = [];
  const times = [];
  const queue = new WorkQueue({
    name: 'test',
    workers: 1,
    async handle(key) {
      times.push(performance.now());
      return handle(key, runs.push(key));
    },
    ...options,
  });
  queue.start();
  return { queue, runs, times };
}

test('nothing runs before start, and a key added many times runs once', async () => {
  const runs = [];
  const queue = new WorkQueue({ name: 'test', workers: 4, handle: async (key) => void runs.push(key) });
  for (const key of 'abab') queue.add(key);
  await advance(1000);
  expect(runs).toEqual([]);
  queue.start();
  await advance(1000);
  expect(runs).toEqual(['a', 'b']);
});

test('a key added while it runs waits for that run, then runs once more', async () => {
  const { queue, runs } = started(() => wait(100), { workers: 4 });
  queue.add('a');
  await advance(10);
  queue.add('a');
  queue.add('a');
  await advance(80);
  expect(runs).toEqual(['a']);
  await advance(1000);
  expect(runs).toEqual(['a', 'a']);
});

test('a handler that adds its own key does not run beside itself', async () => {
  const { queue, runs } = started((key) => wait(100, queue.add(key)), { workers: 4 });
  queue.add('a');
  await advance(90);
  expect(runs).toEqual(['a']);
});

test('no more keys run at once than there are workers', async () => {
  const { queue, runs } = started(() => wait(100), { workers: 2 });
  for (const key of 'abcde') queue.add(key);
  await advance(50);
  expect(runs).toEqual(['a', 'b']);
  await advance(100);
  expect(runs).toEqual(['a', 'b', 'c', 'd']);
});

test('the delay after a failure doubles up to a ceiling, and a success resets it', async () => {
  vi.spyOn(Math, 'random').mockReturnValue(0);
  const onError = vi.fn();
  const { queue, times } = started((_, run) => (run === 13 ? undefined : Promise.reject(new Error('no'))), { onError });
  const gaps = () => times.slice(1).map((time, i) => Math.floor((time - times[i]) / 10) * 10);
  queue.add('a');
  await advance(200_000);
  expect(gaps()).toEqual([50, 100, 200, 400, 800, 1600, 3200, 6400, 12_800, 25_600, 30_000, 30_000]);
  expect(onError).toHaveBeenCalledTimes(12);
  queue.add('a');
  await advance(60);
  expect(gaps().at(-1)).toBe(50);
});

test('keys that fail together do not retry together', async () => {
  const { queue, times } = started(() => Promise.reject(new Error('no')), { workers: 50 });
  for (let i = 0; i < 50; i++) queue.add(String(i));
  await advance(60);
  expect(new Set(times.slice(50)).size).toBeGreaterThan(1);
});

test('an add cuts a backoff short, and the retry is then dropped', async () => {
  const { queue, runs } = started((_, run) => (run === 1 ? Promise.reject(new Error('no')) : undefined));
  queue.add('a');
  await advance(5);
  queue.add('a');
  await advance(5);
  expect(runs).toHaveLength(2);
  await advance(60_000);
  expect(runs).toHaveLength(2);
});

test('a handler can ask to run again later', async () => {
  const { queue, runs } = started((_, run) => (run === 1 ? { requeueAfterMs: 500 } : undefined));
  queue.add('a');
  await advance(490);
  expect(runs).toHaveLength(1);
  await advance(60_000);
  expect(runs).toHaveLength(2);
});

test('the earliest of several delays counts, even if the key runs in between', async () => {
  const { queue, runs } = started(() => {});
  for (const ms of [300, 100, 200]) queue.addAfter('a', ms);
  queue.addAfter('far', 2 ** 40);
  queue.add('a');
  await advance(110);
  expect(runs).toEqual(['a', 'a']);
  await advance(60_000);
  expect(runs).toEqual(['a', 'a']);
});

test('a small group does not wait behind a large one', async () => {
  const { queue, runs } = started(() => wait(10), { groupOf: (key) => key.split('/')[0] });
  for (let i = 0; i < 2000; i++) queue.add(`large/${i}`);
  queue.add('small/0');
  queue.add('small/1');
  await advance(100);
  expect(runs.slice(0, 6)).toEqual(['large/0', 'small/0', 'large/1', 'small/1', 'large/2', 'large/3']);
});

test('handlers that never wait still let the event loop turn', async () => {
  vi.useRealTimers();
  const { queue, runs } = started((key, run) => {
    if (run < 1e6) queue.add(key);
  });
  queue.add('a');
  await wait(1);
  await queue.stop();
  expect(runs.length).toBeLessThan(1e6);
});

test('stop waits for running work, starts no more, and leaves no timer', async () => {
  const { queue, runs } = started(() => wait(100).then(() => ({ requeueAfterMs: 5000 })));
  queue.add('a');
  queue.add('b');
  queue.addAfter('c', 5000);
  await advance(10);
  const stopped = vi.fn();
  void queue.stop().then(stopped);
  await advance(80);
  expect(stopped).not.toHaveBeenCalled();
  await advance(20);
  expect(stopped).toHaveBeenCalled();
  expect([runs, vi.getTimerCount()]).toEqual([['a'], 0]);
});
