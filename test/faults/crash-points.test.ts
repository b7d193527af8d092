// Whatever befalls the operator during a change, the end is that of an undisturbed run, and no more is deleted on the way.
// The method is that of Sun et al., "Automatic Reliability Testing for Cluster Management Controllers" (OSDI 2022).
import * as fc from 'fast-check';
import { beforeAll, describe, expect, test } from 'vitest';
import { replicated, sharded } from './model.ts';
import { IS_LONG, SEED, useWorld } from './world.ts';

const startTrial = useWorld();
const variables = (values) => replicated({ configs: [{ name: 'config', variables: values }] });
const switchover = [{ componentName: 'main', instanceName: 'db-main-0' }];
const reconfigures = [{ componentName: 'main', parameters: [{ key: 'limit', value: '5' }] }];

const SCENARIOS = {
  create: { change: (trial) => trial.apply(replicated()) },
  'scale out': { from: replicated(), change: (trial) => trial.apply(replicated({ replicas: 5 })) },
  'scale in': { from: replicated(), change: (trial) => trial.apply(replicated({ replicas: 1 })) },
  switchover: { from: replicated(), change: (trial) => trial.requests.make({ type: 'Switchover', switchover }) },
  'live parameter': {
    from: replicated(),
    change: (trial) => trial.requests.make({ type: 'Reconfiguring', reconfigures }),
  },
  'static parameter': { from: replicated(), change: (trial) => trial.apply(variables({ threads: '2' })) },
  'shard removal': { from: sharded(3), change: (trial) => trial.apply(sharded(2)) },
  delete: { from: replicated(), change: (trial) => trial.remove() },
};

const outcomeOf = async (trial) => ({
  state: await trial.state(),
  deleted: trial.deleted(),
  harms: trial.harms(),
  elections: trial.elections(),
});

async function randoms(seed) {
  const values = await fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: 997 });
  let next = 0;
  return () => values[next++ % values.length] / 1000;
}

describe.each(Object.entries(SCENARIOS))('%s', (name, { from, change }) => {
  let undisturbed, writes;

  async function prepare() {
    const trial = await startTrial();
    if (from) await trial.apply(from).then(trial.settle);
    return trial;
  }

  async function expectSameEnd(trial, fault) {
    await trial.settle();
    await expect
      .poll(() => outcomeOf(trial), { message: `${fault}, with seed ${SEED}`, timeout: 10_000 })
      .toEqual(undisturbed);
  }

  beforeAll(async () => {
    await using trial = await prepare();
    const before = trial.operator.writes();
    await change(trial).then(trial.settle);
    writes = trial.operator.writes() - before;
    await trial.quiet();
    undisturbed = await outcomeOf(trial);
  });

  test('ends the same if the operator stops after any one of its writes', async () => {
    expect(undisturbed.harms).toEqual([]);
    const random = await randoms(SEED + name.length);
    const points = IS_LONG
      ? Array.from({ length: writes }).keys()
      : [0, 0.5].map((half) => Math.floor((half + random() / 2) * writes));
    for (const point of points) {
      await using trial = await prepare();
      const crashed = trial.operator.crashAfter(point);
      await change(trial);
      // The number of writes varies a little, as they race.
      await Promise.race([crashed, trial.settle()]);
      await trial.restart();
      await expectSameEnd(trial, `a crash after ${point} of ${writes} writes`);
    }
  });

  test('ends the same with caches that lag and watches that drop', async () => {
    for (let round = 0; round < (IS_LONG ? 10 : 1); round++) {
      await using trial = await prepare();
      await trial.restart({ lagMs: 60, dropRate: 0.03, random: await randoms(SEED + round) });
      await change(trial);
      await expectSameEnd(trial, `lag in round ${round}`);
    }
  });
});

test.each([
  ['members', replicated({ replicas: 2 }), replicated({ replicas: 1 })],
  ['shards', sharded(3), sharded(2)],
])('an operator that starts from a past with fewer %s deletes none of the present ones', async (_, more, fewer) => {
  await using trial = await startTrial();
  await trial.apply(more).then(trial.settle);
  const { metadata } = await trial.apply(fewer);
  await trial.settle();
  const pasts = [metadata.resourceVersion, await trial.resourceVersion()];
  await trial.apply(more).then(trial.settle);
  await trial.quiet();
  const present = await outcomeOf(trial);
  for (const listsAt of pasts) {
    await trial.restart({ listsAt, lagMs: 200, random: await randoms(SEED) });
    await trial.quiet(1000);
    await trial.settle();
    const { state, deleted, harms } = await outcomeOf(trial);
    const ofData = (names) =>
      names.filter((name) => /^(Pod|Persistent|Secret|Component) ?/.test(name) && !name.startsWith('PodD'));
    expect([state, ofData(deleted), harms]).toEqual([present.state, ofData(present.deleted), []]);
  }
});
