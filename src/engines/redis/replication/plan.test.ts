import { describe, expect, test } from 'vitest';
import { at, orphan, primary, replicaOf, sceneOf, server, started } from '../../../../test/support/redis-reports.ts';
import { memberViewOf, memoryOf } from './picture.ts';
import {
  linkSettings,
  ownSettings,
  planHandOver,
  planRoles,
  planStop,
  restBeforeHandOver,
  whatIsAwaited,
} from './plan.ts';

const summary = ({ kind, member, members = [] }) =>
  [kind, ...[member ?? members].flat().map(({ name }) => name)].join(' ');
const pictureOf = (servers, more = {}) => sceneOf({ servers, ...more }).picture;
const next = (servers, more?) => summary(planRoles(pictureOf(servers, more)));
const viewOf = (picture, ordinal) => memberViewOf(picture, picture.group.members[ordinal]);
const crashed = (offset, time = 1000) => started(at(offset, { exact: false, time }));
const healthy = [primary(), replicaOf(0), replicaOf(0)];
const calm = { watches: [{}, {}, {}] };

describe('an election', () => {
  test('founds a group on its first member only', () => {
    const group = { founding: true, memory: {} };
    expect(next([started(), undefined], { group })).toBe('promote db-0');
    expect(next([undefined, started()], { group })).toBe('wait');
  });
  test('keeps the last primary when nobody is ahead of it', () =>
    expect(next([started(at(9)), started(at(9)), started(at(5))])).toBe('promote db-0'));
  test.each([
    ['is empty', started()],
    ['has a note but no keys', { ...started(at(99)), hasKeys: false }],
    ['is behind', started(at(4))],
    ['is of the history before', started(at(99, { history: 'before', parent: 'first' }))],
    ['is of an unrelated, older history', started(at(99, { history: 'x', parent: 'y', time: 900 }))],
  ])('passes over a last primary that %s, for the replica that is furthest', (_, last) =>
    expect(next([last, started(at(5)), started(at(7))])).toBe('promote db-2'),
  );
  test('does not take notes from one crash for evidence against the last primary, unless they are far apart', () => {
    expect(next([crashed(5), crashed(7, 1003)])).toBe('promote db-0');
    expect(next([crashed(5), crashed(7, 1100)])).toBe('promote db-1');
  });
  test('prefers a successor to an old primary that went on taking writes', () => {
    const successor = started(at(5, { history: 'next', parent: 'now', time: 900 }));
    expect(next([started(at(99)), successor])).toBe('promote db-1');
  });
  test('never replaces a primary that does not answer', () => {
    expect(next([undefined, orphan(at(9)), orphan(at(9))], calm)).toBe('wait');
    expect(next([undefined, orphan(at(9))])).toBe('wait');
  });
  test('waits for a member that is absent or loading and may have newer data', () => {
    expect(next([crashed(5), started(at(5)), undefined])).toBe('wait');
    expect(next([started(), orphan(at(5)), undefined])).toBe('wait');
    expect(next([crashed(5), { ...started(), loading: true }])).toBe('wait');
  });
  test('goes on without an absent member when the last primary vouches for it', () => {
    expect(next([started(at(5)), undefined], calm)).toBe('promote db-0');
    expect(next([crashed(5), orphan(at(7)), undefined], calm)).toBe('promote db-1');
  });
  test('takes no such word while Sentinel may have failed over unheard, or has', () => {
    expect(next([started(at(5)), undefined], { watches: [{}, undefined, undefined] })).toBe('wait');
    expect(next([started(at(5)), undefined], { watches: [{ epoch: 2, primary: '10.9.9.9 6379' }, {}, {}] })).toBe(
      'wait',
    );
  });
  test('stays out of a failover', () =>
    expect(next([started(), orphan(at(5))], { watches: [{ failingOver: true }, {}, {}] })).toBe('wait'));
  test('finishes a hand-over that was cut short at any point', () => {
    const steppedDown = { ...started(at(9)), settings: {} };
    const heir = primary({ position: at(Infinity, { history: 'next', parent: 'now' }) });
    expect(next([steppedDown, orphan(at(9))])).toBe('promote db-0');
    expect(next([steppedDown, heir])).toBe('promote db-1');
    expect(next([replicaOf(1), heir])).toBe('promote db-1');
  });
});

describe('of two primaries', () => {
  const both = [primary(), primary(), replicaOf(1)];
  const newer = { epoch: 2, primary: server(1) };

  test('the one named in the highest epoch leads, whatever order the reports come in', () => {
    for (const watches of [
      [newer, {}, {}],
      [{}, {}, newer],
    ]) {
      const picture = pictureOf(both, { watches });
      expect([0, 1].map((ordinal) => viewOf(picture, ordinal).role)).toEqual([undefined, 'primary']);
      expect(memoryOf(picture)).toMatchObject({ primary: 'db-1', epoch: '2' });
    }
  });
  test('the replica that Sentinel has just promoted leads before it is announced', () => {
    const picture = pictureOf(both, { watches: [{ failingOver: true, chosen: server(1) }, {}, {}] });
    expect([picture.leader.name, picture.epoch]).toEqual(['db-1', 2]);
  });
  test('with the old one and a Sentinel gone, the new one leads, and a restarted replica is sent to it', () => {
    const picture = pictureOf([undefined, primary(), started(at(5))], { watches: [undefined, newer, newer] });
    expect([viewOf(picture, 1).role, summary(planRoles(picture))]).toEqual(['primary', 'follow db-2']);
  });
  test('a Sentinel that is behind does not bring the old one back', () => {
    const group = { memory: { primary: 'db-1', epoch: '2', history: 'now' } };
    expect(pictureOf(both, { group, ...calm }).leader.name).toBe('db-1');
  });
  test('the other is demoted only while a majority of Sentinels is heard and at rest', () => {
    expect(next(both, { watches: [newer, newer, undefined] })).toBe('follow db-0');
    expect(next(both, { watches: [{}, undefined, undefined] })).toBe('done');
    expect(next(both, { watches: [{ failingOver: true }, {}, {}] })).toBe('done');
  });
});

describe('a replica', () => {
  const own = (picture, ordinal) => ownSettings(picture, picture.group.members[ordinal]);

  test('that has just started is linked without waiting for Sentinel', () =>
    expect(next([primary(), started()], { watches: [undefined] })).toBe('follow db-1'));
  test('may be promoted only once it has caught up', () => {
    const copying = { ...started(), upstream: server(0) };
    const picture = pictureOf([primary(), copying, { ...copying, linked: true }]);
    expect([1, 2].map((ordinal) => own(picture, ordinal)['replica-priority'])).toEqual(['0', '100']);
  });
  test('takes its copy past the disk only if the primary is empty and the user has not chosen', () => {
    const loading = (hasKeys, reading, parameters = {}) => {
      const joiner = { ...started(), settings: { 'repl-diskless-load': reading } };
      const picture = pictureOf([primary({ hasKeys }), joiner], { group: { parameters } });
      return linkSettings(picture, picture.group.members[1])['repl-diskless-load'];
    };
    expect(loading(false, 'disabled')).toBe('on-empty-db');
    expect(loading(true, 'disabled')).toBeUndefined();
    expect(loading(false, 'swapdb')).toBeUndefined();
    expect(loading(false, 'disabled', { 'repl-diskless-load': 'disabled' })).toBeUndefined();
  });
  test('is needed for writes from the time that two follow, until fewer than two are wanted', () => {
    const needed = (servers, more?) => own(pictureOf(servers, more), 0)['min-replicas-to-write'];
    const group = { memory: memoryOf(pictureOf(healthy)) };
    expect(needed([primary(), replicaOf(0), started()])).toBe('0');
    expect(needed([primary(), undefined, undefined], { group })).toBe('1');
    expect(needed(healthy, { group, leaving: [2] })).toBe('0');
  });
  test('is awaited until every Sentinel knows it', () => {
    expect(whatIsAwaited(pictureOf(healthy, calm)).kind).toBe('done');
    expect(whatIsAwaited(pictureOf(healthy, { watches: [{}, { replicas: [server(1)] }, {}] })).message).toMatch(/s-1/);
  });
});

describe('a member that leaves', () => {
  const barred = replicaOf(0, { settings: { 'replica-priority': '0' } });

  test('hands over first if it leads, to one that stays', () => {
    expect(next(healthy, { leaving: [0, 1] })).toBe('hand-over db-2');
    expect(viewOf(pictureOf(healthy, { leaving: [0, 1] }), 1).counted).toBe(true);
  });
  test('goes once Sentinel cannot promote it, and not while there is no primary', () => {
    const counted = (servers) => viewOf(pictureOf(servers, { leaving: [1] }), 1).counted;
    expect([healthy, [primary(), barred], [undefined, barred]].map(counted)).toEqual([true, false, true]);
  });
});

test('a hand-over waits for its candidate to catch up, and is done at once for a lone server', () => {
  const picture = pictureOf([primary(), replicaOf(0), started()]);
  expect(summary(planHandOver(picture))).toBe('hand-over db-1');
  expect(summary(planHandOver(picture, picture.group.members[2]))).toBe('wait');
  expect(summary(planHandOver(pictureOf([primary()])))).toBe('done');
});

test('a member is rebuilt only if another has the data', () => {
  const rebuild = (servers) => planStop(pictureOf(servers), { name: 'db-0', fate: 'rebuild' }).kind;
  expect([[primary()], [undefined, started()], [undefined, started(at(1))]].map(rebuild)).toEqual([
    'wait',
    'wait',
    'done',
  ]);
});

test('only a primary that is being deleted, with time to spare, waits for the proxies before it hands over', () => {
  const now = Date.parse('2027-01-01T00:00:00Z');
  const restOf = (deletionTimestamp) => restBeforeHandOver({ pod: { metadata: { deletionTimestamp } } }, now);
  expect(restOf('2027-01-01T00:01:00Z')).toBeGreaterThan(1000);
  expect([undefined, '2027-01-01T00:00:02Z'].map(restOf)).toEqual([0, 0]);
});

test('a Sentinel that has yet to hear a replica is waited for', () => {
  const awaited = (heard) => whatIsAwaited(pictureOf(healthy, { watches: [{ runIds: heard }, {}, {}] })).kind;
  expect([{}, { [server(1)]: '' }].map(awaited)).toEqual(['done', 'wait']);
});
