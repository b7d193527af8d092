import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Mirror } from './mirror.ts';

const objectAt = (version, name = 'a', uid = name) => ({ metadata: { name, uid, resourceVersion: String(version) } });
const versions = (mirror) => [...mirror.objects.values()].map((object) => object.metadata.resourceVersion);

test('a write that the watch goes past without mentioning does not match it, and is dropped', () => {
  const mirror = new Mirror(() => {});
  mirror.remember(objectAt(10));
  mirror.observe({ type: 'BOOKMARK', object: objectAt(9) });
  expect(versions(mirror)).toEqual(['10']);
  mirror.observe({ type: 'BOOKMARK', object: objectAt(10) });
  expect(versions(mirror)).toEqual([]);
});

test('after etcd is restored to an earlier state, a fresh list wins', () => {
  const mirror = new Mirror(() => {});
  mirror.replace({ items: [objectAt(90)], resourceVersion: '100' });
  mirror.replace({ items: [objectAt(40)], resourceVersion: '50' });
  expect(versions(mirror)).toEqual(['40']);
});

const step = fc.record({
  action: fc.constantFrom('write', 'write', 'delete', 'answer', 'answer', 'watch', 'bookmark', 'list', 'relist'),
  name: fc.constantFrom('a', 'b'),
  pick: fc.nat(),
});

test('however writes, their answers, the watch and lists interleave, no object goes back or returns, and all catch up', async () => {
  const property = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
    const stored = new Map();
    const history = [];
    const answers = [];
    const newest = new Map();
    const deleted = new Set();
    let list;
    const mirror = new Mirror((current) => {
      if (!current) return;
      const { uid, resourceVersion } = current.metadata;
      expect(deleted).not.toContain(uid);
      expect(Number(resourceVersion)).toBeGreaterThan(newest.get(uid) ?? 0);
      newest.set(uid, Number(resourceVersion));
    });
    const watch = () => {
      const event = history[Number(mirror.position)];
      if (event) mirror.observe(event);
      if (event?.type === 'DELETED') deleted.add(event.object.metadata.uid);
      return event;
    };

    for (const { action, name, pick } of steps) {
      const old = stored.get(name);
      const object = objectAt(history.length + 1, name, old?.metadata.uid ?? `${name}${history.length}`);
      if (action === 'write') {
        stored.set(name, object);
        history.push({ type: old ? 'MODIFIED' : 'ADDED', object });
        answers.push(() => mirror.remember(object));
      } else if (action === 'delete' && old) {
        stored.delete(name);
        history.push({ type: 'DELETED', object });
        answers.push(() => {
          mirror.forget(old);
          deleted.add(old.metadata.uid);
        });
      } else if (action === 'answer') answers.splice(pick % answers.length, 1)[0]?.();
      else if (action === 'watch' && !list) watch();
      else if (action === 'bookmark') mirror.observe({ type: 'BOOKMARK', object: objectAt(mirror.position) });
      else if (action === 'list') list = { items: [...stored.values()], resourceVersion: String(history.length) };
      else if (action === 'relist' && list) {
        mirror.replace(list);
        list = undefined;
      }
    }
    while (watch());
    for (const answer of answers) answer();
    expect(mirror.objects).toEqual(stored);
  });
  await fc.assert(property, { seed: 1, numRuns: 3000 });
});
