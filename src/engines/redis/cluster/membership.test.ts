import { describe, expect, test } from 'vitest';
import { fresh, replicaOf, type Sketch, sketchShard } from '../../../../test/support/redis-cluster-reports.ts';
import { type Plan, planHandOver, planMembership, planStop } from './membership.ts';
import { stateOf, viewOf } from './shard.ts';

const owner: Sketch = { slots: [[0, 99]], hasKeys: true };
const memory = { primary: 's-0', primaryId: 's-0' };

function shard(...sketches: Sketch[]) {
  const { group, reports } = sketchShard('s', sketches, { memory });
  return stateOf(group, reports);
}
const gist = (plan: Plan) => ('node' in plan ? `${plan.kind} ${plan.node.member.name}` : plan.kind);
const next = (...sketches: Sketch[]) => gist(planMembership(shard(...sketches)));

test('a new shard admits its first member once all have answered, and the others follow it', () => {
  const [first, second] = [
    { ...fresh, id: 'x' },
    { ...fresh, id: 'y' },
  ];
  expect(next(first, { silent: 'down' })).toBe('wait');
  expect(next(first, second)).toBe('admit s-0');
  expect(next({ id: 'x' }, second)).toBe('join s-1');
  expect(next({ id: 'x' }, { ...second, follows: 'x' })).toBe('admit s-1');
  expect(next(owner, replicaOf('s-0'))).toBe('done');
});

test("a replica that still tries its primary's old address is told the new one", () => {
  expect(next(owner, replicaOf('s-0', { link: 'never', source: 'old:6379' }))).toBe('join s-1');
});

describe('a primary that has restarted', () => {
  const back = { ...owner, held: true };

  const at = (offset: number, history = 'h', time = 100) => ({ history, parent: '', offset, time, exact: true });
  const lost = (...where: Parameters<typeof at>) =>
    replicaOf('s-0', { link: 'lost', hasKeys: true, position: at(...where) });
  const noted = { ...back, position: { ...at(9), exact: false } };

  test('yields to the furthest replica that kept running', () => {
    expect(next(back, lost(5), lost(9), replicaOf('s-0', { link: 'never', hasKeys: true }))).toBe('promote s-2');
    expect(next(noted, lost(9))).toBe('promote s-1');
  });

  test('never yields to a replica that is behind its files, or empty', () => {
    expect(next(noted, lost(8))).toBe('admit s-0');
    expect(next(noted, lost(500, 'earlier', 10))).toBe('admit s-0');
    expect(next(noted, { ...lost(9), hasKeys: false })).toBe('admit s-0');
  });

  test('yields, if it is empty, to any replica with keys, however far behind', () => {
    expect(next({ ...noted, hasKeys: false }, { ...lost(9), hasKeys: false }, lost(1))).toBe('promote s-2');
  });

  test('waits for a replica that has not yet noticed, and so has not said how far it got', () => {
    expect(next(noted, replicaOf('s-0', { hasKeys: true }))).toBe('wait');
  });

  test('leads again after a full stop, unless it is empty and a replica is not', () => {
    const restarted = replicaOf('s-0', { link: 'never', hasKeys: true });
    expect(next(back, restarted)).toBe('admit s-0');
    expect(next({ ...back, hasKeys: false }, restarted)).toBe('promote s-1');
  });

  test('waits for a silent replica only if that could have newer data', () => {
    expect(next(back, { silent: 'ready' })).toBe('wait');
    expect(next({ ...back, hasKeys: false }, { silent: 'down' })).toBe('wait');
    expect(next(back, { silent: 'down' })).toBe('admit s-0');
  });

  test('does not displace its successor, whatever it still claims', () => {
    const state = shard({ ...back, epoch: 9 }, owner);
    expect(viewOf(state).leader).toBe('s-1');
    expect(gist(planMembership(state))).toBe('wait');
  });
});

describe('a primary that has lost its volume', () => {
  const blank = { ...fresh, id: 'new' };

  test('is replaced by its replica, even one whose link has not yet timed out, and then joins it', () => {
    expect(next(blank, replicaOf('s-0', { link: 'never', hasKeys: true }))).toBe('promote s-1');
    expect(next(blank, replicaOf('s-0'), { silent: 'down' })).toBe('promote s-1');
    expect(next(blank, owner)).toBe('join s-0');
  });

  test('is not admitted while a replica is silent, nor replaced by one that never had the data', () => {
    expect(next(blank, { silent: 'down' })).toBe('wait');
    expect(next(blank, replicaOf('s-0', { link: 'never' }))).toBe('wait');
  });
});

test('the election is left to the cluster while the primary is merely silent', () => {
  expect(next({ silent: 'ready' }, replicaOf('s-0', { link: 'lost' }), fresh)).toBe('wait');
});

test('members that have followed their last slot into another shard are reset, never promoted there', () => {
  expect(next(replicaOf('other', { hasKeys: true }), replicaOf('other', { hasKeys: true }))).toBe('reset s-0');
  expect(next({}, replicaOf('other', { hasKeys: true }))).toBe('reset s-1');
});

test('a primary that is leaving hands over first, and counts until it has', () => {
  const before = shard(replicaOf('s-1'), { ...owner, fate: 'leave' });
  expect(gist(planMembership(before))).toBe('handOver s-0');
  expect(viewOf(before).members.get('s-1')?.counted).toBe(true);
  expect(viewOf(shard(owner, replicaOf('s-0', { fate: 'leave' }))).members.get('s-1')?.counted).toBe(false);
  expect(viewOf(shard({ silent: 'down' }, replicaOf('s-0', { fate: 'leave' }))).members.get('s-1')?.counted).toBe(true);
});

test('a hand-over goes to the candidate, and only when it is in step', () => {
  const state = shard(owner, replicaOf('s-0'), replicaOf('s-0'), replicaOf('s-0', { link: 'lost' }));
  const [, , second, third] = state.group.members;
  expect([undefined, second, third].map((candidate) => gist(planHandOver(state, candidate)))).toEqual([
    'handOver s-1',
    'handOver s-2',
    'wait',
  ]);
  expect(gist(planHandOver(shard(owner)))).toBe('done');
});

test('the only copy of the data may be restarted, but never rebuilt', () => {
  const stop = (...sketches: Sketch[]) => gist(planStop(shard(...sketches), shard(...sketches).group.members[0]!));
  expect(stop({ ...owner, fate: 'restart' })).toBe('done');
  expect(stop({ ...owner, fate: 'rebuild' })).toBe('wait');
  expect(stop({ silent: 'down', fate: 'rebuild' }, replicaOf('s-0', { link: 'never' }))).toBe('wait');
  expect(stop({ silent: 'down', fate: 'rebuild' }, replicaOf('s-0', { link: 'never', hasKeys: true }))).toBe('done');
});
