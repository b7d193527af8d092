import { expect, test } from 'vitest';
import { stampOf } from './holding.ts';
import { expiryOf } from './standing.ts';
import { succeed } from './succession.ts';

const offerOf = (root, name, overdueAt = 1) => ({
  leaf: { cert: name, key: name, root, fingerprint: name, edition: name, overdueAt },
  roots: [root],
});

/** Three components of two members each. A member has in force whatever it last loaded. */
function cluster(reloads) {
  const components = [0, 1, 2].map((index) => {
    const offer = offerOf('old', `old-${index}`);
    const held = succeed(undefined, offer, { loaded: () => true, others: [], now: 0 });
    return { offer, held, members: [held, held] };
  });
  const reconcile = (component, now = 0) => {
    component.held = succeed(component.held, component.offer, {
      loaded: (held) => component.members.every((member) => stampOf(member, reloads) === stampOf(held, reloads)),
      others: components.filter((other) => other !== component).map(({ held }) => held),
      now,
    });
  };
  return { components, reconcile, members: () => components.flatMap(({ members }) => members) };
}

test.each([true, false])(
  'in any order of events, a change of CA has no member refuse another (reloads: %s)',
  (reloads) => {
    for (let seed = 1; seed <= 100; seed++) {
      let state = seed;
      const below = (bound) => (state = (state * 48_271) % 2_147_483_647) % bound;
      const { components, reconcile, members } = cluster(reloads);
      const refusals = [];
      for (let turn = 0; turn < 500; turn++) {
        const index = below(3);
        const component = components[index];
        if (turn < 100 && below(10) === 0) component.offer = offerOf(['old', 'new'][below(2)], `${index}-${turn}`);
        if (turn === 100) components.forEach((one, at) => (one.offer = offerOf('last', `last-${at}`)));
        if (below(2)) reconcile(component);
        else component.members[below(2)] = component.held;
        if (!members().every(({ leaf }) => members().every(({ trust }) => trust.includes(leaf.root))))
          refusals.push(turn);
      }
      expect({ seed, refusals }).toEqual({ seed, refusals: [] });
      expect(members().map(({ trust }) => trust.join())).toEqual(Array(6).fill('last'));
    }
  },
);

test('a renewal under the same root waits for nobody', () => {
  const { components, reconcile } = cluster(true);
  components[0].offer = offerOf('old', 'renewed');
  reconcile(components[0]);
  expect(components[0].held).toMatchObject({ leaf: { cert: 'renewed' }, former: [{ fingerprint: 'old-0' }] });
});

test('a member that loads nothing holds a new CA back, but only until the old certificate is overdue', () => {
  const { components, reconcile } = cluster(true);
  components[0].offer = offerOf('new', 'new');
  for (let turn = 0; turn < 3; turn++) components.forEach((one) => reconcile(one));
  expect(components[0].held.leaf.root).toBe('old');
  reconcile(components[0], 1);
  expect(components[0].held.leaf.root).toBe('new');
});

test('a running pod that has not loaded its renewal is named before its certificate ends', () => {
  const held = { leaf: { notAfter: 9000 }, former: [{ overdueAt: 1000, notAfter: 2000 }] };
  const status = { phase: 'Running', podIP: '10.0.0.1', containerStatuses: [{ state: { running: {} } }] };
  const behind = [{ metadata: { name: 'db-0' }, status }];
  expect(expiryOf(held, [], 1500)).toEqual({ notAfter: 9000 });
  expect(expiryOf(held, behind, 500)).toEqual({ notAfter: 2000 });
  expect(expiryOf(held, behind, 1500).warning).toContain('db-0 may still serve');
});
