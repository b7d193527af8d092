import { describe, expect, test } from 'vitest';
import { acquainted, replicaOf, type Sketch, sketchShard } from '../../../../test/support/redis-cluster-reports.ts';
import { wait } from '../../engine.ts';
import type { Shard } from '../../sharder.ts';
import { holdingsOf, type Plan, planLayout } from './layout.ts';
import { sizeOf } from './slots.ts';

const low: Sketch = { slots: [[0, 8191]] };
const high: Sketch = { slots: [[8192, 16_383]] };
const [a, b] = [sketchShard('a', [low]), sketchShard('b', [high])];
const leaving = (sketch: Sketch, fate: Shard['fate'] = 'leave') => sketchShard('c', [sketch], { fate });
const plan = (...shards: (typeof a)[]) => planLayout(acquainted(...shards));

function gist(step: Plan) {
  const transfers = step.kind === 'move' ? step.transfers : step.kind === 'settle' ? [step.transfer] : [];
  const moves = transfers.map(({ from, to, slots }) => `${sizeOf(slots)} ${from.member.name} > ${to.member.name}`);
  return [step.kind, ...moves].join(' ');
}

describe('slots are handed out', () => {
  const founder = (name: string, sketch: Sketch = {}) => sketchShard(name, [sketch], { founding: true });

  test('once every founding shard has a primary', () => {
    expect(gist(plan(founder('a'), founder('b')))).toBe('grant');
    expect(gist(plan(founder('a'), founder('b', { silent: 'down' })))).toBe('wait');
  });

  test('never to cover for a shard that is unreachable or has lost its data', () => {
    expect(plan(a, sketchShard('b', [{ silent: 'down' }]))).toMatchObject({ message: 'Waiting for a primary in b' });
    for (const emptied of [sketchShard('b', [{}]), founder('b')]) {
      expect(plan(a, emptied)).toMatchObject({ kind: 'wait', message: expect.stringContaining('8192 slots') });
    }
  });
});

test('nodes meet before any slot moves', () => {
  expect(gist(planLayout([a, b, sketchShard('c', [{}])]))).toBe('introduce');
});

test('the shards are at rest only once every member knows an owner for each slot', () => {
  const followed = (covered: boolean) => sketchShard('a', [low, replicaOf('a-0', { covered })]);
  expect(plan(followed(false), b)).toEqual(wait('Waiting for a to learn who owns each slot'));
  expect(gist(plan(followed(true), b))).toBe('done');
});

test('a new shard is filled once it serves and has a replica, from one shard at a time', () => {
  expect(gist(plan(a, b, sketchShard('c', [{}], { founding: true })))).toBe('wait');
  expect(gist(plan(a, b, sketchShard('c', [{}, { silent: 'down' }])))).toBe('wait');
  expect(gist(plan(a, b, sketchShard('c', [{}, replicaOf('c-0')])))).toBe('move 2730 a-0 > c-0');
});

describe('a shard receives keys', () => {
  const cutOff = replicaOf('a-0', { link: 'lost' });

  test('only while a replica is in step, whether or not it has slots already', () => {
    for (const replica of [cutOff, { silent: 'down' } as const]) {
      expect(plan(sketchShard('a', [low, replica]), leaving(high))).toEqual(wait('Waiting for a replica in a'));
    }
    expect(plan(sketchShard('a', [low, replicaOf('a-0'), cutOff]), leaving(high))).toMatchObject({
      transfers: [{ replicas: [{ member: { name: 'a-1' } }] }],
    });
  });

  test('without a replica if it is meant to have none', () => {
    expect(gist(plan(a, leaving(high)))).toBe('move 8192 c-0 > a-0');
    expect(gist(plan(sketchShard('a', [low, { ...cutOff, fate: 'leave' }]), leaving(high)))).toBe(
      'move 8192 c-0 > a-0',
    );
  });

  test('while another receiver waits for its replica', () => {
    const ailing = sketchShard('a', [{ slots: [[0, 99]] }, cutOff]);
    expect(gist(plan(ailing, b, leaving({ slots: [[100, 8191]] })))).toBe('wait');
    const small = sketchShard('b', [{ slots: [[100, 199]] }]);
    expect(gist(plan(ailing, small, leaving({ slots: [[200, 16_383]] })))).toBe('move 8092 c-0 > b-0');
  });

  test('and their old shard is kept until it has a replica again', () => {
    const shards = [sketchShard('a', [low, cutOff]), b, leaving({})];
    expect(holdingsOf(shards).get('c')).toEqual({ kind: 'unknown' });
    expect(plan(...shards)).toEqual(wait('Waiting for a replica in a'));
  });
});

test('a shard on hold is left alone', () => {
  expect(gist(plan(a, leaving(high, 'hold')))).toBe('done');
});

describe('a half-moved slot', () => {
  const out = (peer: string): Sketch => ({ open: [{ slot: 9000, way: 'out', peer }] });

  test('is moved on, also after an undo and when only one end knows of it', () => {
    const arriving = sketchShard('a', [{ ...low, open: [{ slot: 9000, way: 'in', peer: 'gone' }] }]);
    expect(gist(plan(arriving, b))).toBe('settle 1 b-0 > a-0');
    expect(gist(plan(a, leaving({ ...high, ...out('a-0') }, 'hold')))).toBe('settle 1 c-0 > a-0');
  });

  test('is settled as soon as both its ends serve, and the nodes are introduced meanwhile', () => {
    const arriving = sketchShard('a', [{ ...low, open: [{ slot: 9000, way: 'in', peer: 'gone' }] }]);
    expect(planLayout([arriving, b])).toMatchObject({ kind: 'settle', meanwhile: { nodes: { length: 2 } } });
    expect(gist(plan(arriving, b, sketchShard('c', [{ silent: 'down' }])))).toBe('settle 1 b-0 > a-0');
    for (const unfit of [{ held: true }, { healthy: false }]) {
      expect(gist(planLayout([arriving, sketchShard('b', [{ ...high, ...unfit }])]))).toBe('introduce');
    }
  });

  test('follows a failover at the receiving end', () => {
    const failedOver = sketchShard('a', [replicaOf('a-1'), low]);
    expect(gist(plan(failedOver, sketchShard('b', [{ ...high, ...out('a-0') }])))).toBe('settle 1 b-0 > a-1');
  });

  test('is looked for on every shard if its receiver is gone, and just closed if it has arrived', () => {
    const lost = plan(a, sketchShard('b', [{ ...high, ...out('gone') }]));
    expect(lost).toMatchObject({ kind: 'close', slots: [9000], suspects: { length: 2 } });
    expect(plan(sketchShard('a', [{ ...low, ...out('b-0') }]), b)).toMatchObject({ kind: 'close', suspects: [] });
  });

  test('that only a deposed primary claims goes to its successor', () => {
    const split = sketchShard('a', [{ held: true, slots: [[0, 0]] }, { slots: [[1, 8191]] }]);
    expect(gist(plan(split, b))).toBe('settle 1 a-0 > a-1');
  });
});

test('an atomic migration is left to run while it is wanted, and cancelled after an undo or a deadline', () => {
  const importing = sketchShard('a', [{ ...low, migrating: 'in' }]);
  const kinds = (['leave', 'stay', 'hold'] as const).map(
    (fate) => plan(importing, leaving({ ...high, migrating: 'out' }, fate)).kind,
  );
  expect(kinds).toEqual(['wait', 'cancel', 'cancel']);
});

describe('a shard holds nothing', () => {
  const heldBy = (...shards: (typeof a)[]) => holdingsOf(shards).get('c')?.kind;

  test('when it has no slots and no keys, and every slot is served elsewhere', () => {
    expect(heldBy(a, b, leaving({}))).toBe('nothing');
    expect(holdingsOf([a, leaving(high)]).get('c')).toEqual({ kind: 'data', amount: '8192 slots' });
    expect(heldBy(a, b, leaving({ hasKeys: true }))).toBe('data');
    expect(gist(plan(a, b, leaving({ hasKeys: true })))).toBe('reclaim');
  });

  test('not while anything is unheard, unserved or on its way', () => {
    expect(heldBy(a, b, leaving({ silent: 'down' }))).toBe('unknown');
    expect(heldBy(a, leaving({}))).toBe('unknown');
    expect(heldBy(a, sketchShard('b', [{ ...high, healthy: false }]), leaving({}))).toBe('unknown');
    expect(heldBy(a, b, leaving({ migrating: 'in' }))).toBe('unknown');
    expect(heldBy(a, b, leaving({ open: [{ slot: 1, way: 'in', peer: 'a-0' }] }))).toBe('unknown');
  });

  test('if it never started', () => {
    expect(heldBy(a, b, sketchShard('c', [{ silent: 'down' }], { fate: 'leave', founding: true }))).toBe('nothing');
  });
});

test('among 2,048 shards, only the slots of those that leave are moved, many at once', () => {
  const shards = Array.from({ length: 2048 }, (_, n) =>
    sketchShard(`s${n}`, [{ slots: [[8 * n, 8 * n + 7]] }, replicaOf(`s${n}-0`), replicaOf(`s${n}-0`)], {
      fate: n < 64 ? 'leave' : 'stay',
    }),
  );
  const step = plan(...shards);
  expect(step.kind === 'move' && step.transfers.map(({ slots }) => slots[0]![0] < 512)).toEqual(Array(32).fill(true));
  expect(holdingsOf(shards).size).toBe(64);
});
