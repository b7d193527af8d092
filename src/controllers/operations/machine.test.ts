import { describe, expect, test } from 'vitest';
import {
  addTwo,
  crashing,
  moreCpu,
  phasesOf,
  plainWorld,
  requestTo,
  shardedWorld,
  worldOf,
} from '../../../test/support/request-scenes.ts';

const { restart, scale, upgrade, switchOver, reconfigure, expand } = requestTo;

describe('running', () => {
  test('the target is stored before the Cluster changes, and written once however often the steps repeat', () => {
    const world = worldOf();
    const request = world.add(addTwo());
    world.step(request);
    const stored = request.status;
    expect(stored).toMatchObject({ phase: 'Creating', edits: [{ from: 3, to: 5 }] });
    expect(world.spec().replicas).toBe(3);
    world.settle();
    request.status = stored;
    world.settle();
    expect(world.spec().replicas).toBe(5);
    expect(world.cluster.metadata.generation).toBe(2);
  });

  test('a status from before the edit does not pass for its result', () => {
    const world = worldOf();
    const request = world.run(restart());
    expect(request.status).toMatchObject({ phase: 'Running', progress: '0/3' });
    world.report('Updating', (index) => ({ upToDate: index === 2 })).settle();
    expect(request.status).toMatchObject({ phase: 'Running', progress: '1/3' });
    world.report('Updating').settle();
    expect(request.status).toMatchObject({ phase: 'Running', progress: '3/3' });
    world.report().settle();
    expect(request.status.phase).toBe('Succeed');
    expect(request.status.conditions.map(({ type }) => type)).toEqual([
      'WaitForProgressing',
      'Validated',
      'Restarting',
      'Succeed',
    ]);
  });

  test("another's edit of the same field ends the request, and stays", () => {
    const world = worldOf();
    const request = world.run(addTwo());
    world.spec().labels = { unrelated: 'edit' };
    world.settle();
    expect(request.status.phase).toBe('Running');
    world.spec().replicas = 3;
    world.settle();
    expect(request.status).toMatchObject({ phase: 'Aborted', message: expect.stringContaining('set to 3 by someone') });
    expect(world.spec().replicas).toBe(3);
  });

  test('an edit that lands between the check and the write is not overwritten', () => {
    const world = worldOf();
    world.step(world.add(addTwo()));
    world.spec().replicas = 7;
    world.settle();
    expect([phasesOf(world), world.spec().replicas]).toEqual([['Aborted'], 7]);
  });

  test('a changed member that stays failed fails the request in its own words', () => {
    const world = worldOf();
    const request = world.run(moreCpu());
    crashing(world, 2).settle();
    world.report('Updating', (index) => (index === 2 ? { serving: false } : { upToDate: false })).settle(15);
    expect(request.status.phase).toBe('Running');
    crashing(world, 2).settle(5);
    expect(request.status).toMatchObject({ phase: 'Failed', message: 'db-zk-2 exited with code 1: no such option' });
  });

  function withCasualty(world, reason, memberOf = () => ({})) {
    world.report('Failed', (index) => ({ serving: index !== 1, ...memberOf(index) }), { 'Pod/db-zk-1': 'exited' });
    world.component.status.conditions.push({ type: 'Healthy', status: 'False', reason });
    world.pods[1].metadata.creationTimestamp = '2029-12-31T00:00:00Z';
    world.settle();
  }

  test('a member that was already down holds up no request that leaves it alone', () => {
    const world = worldOf();
    const request = world.run(addTwo());
    withCasualty(world, 'NothingLeftToDo');
    expect(request.status).toMatchObject({ phase: 'Succeed', progress: '2/2' });
  });

  test.each(['Failed', 'Waiting'])('a member that was already down excuses no unfinished membership: %s', (reason) => {
    const world = worldOf();
    const request = world.run(addTwo());
    withCasualty(world, reason);
    expect(request.status).toMatchObject({ phase: 'Running', progress: '2/2' });
  });

  test('a switchover does not wait with the engine for a member that was already down', () => {
    const world = worldOf();
    const request = world.run(switchOver({}));
    withCasualty(world, 'Waiting', (index) => ({ role: index === 2 ? 'leader' : 'follower' }));
    expect(request.status.phase).toBe('Succeed');
  });

  test('a resize that StrictInPlace holds back fails, and does not wait for its deadline', () => {
    const world = worldOf({ podUpdatePolicy: 'StrictInPlace' });
    const request = world.run(moreCpu());
    world.report('Running', () => ({ upToDate: false })).settle();
    world.settle(20);
    expect(request.status).toMatchObject({ phase: 'Failed', message: expect.stringContaining('StrictInPlace') });
  });

  test.each([
    [undefined, 3600],
    [0, 3600],
    [5, 5],
  ])('timeoutSeconds %s aborts after %d s, and undoes nothing', (timeoutSeconds, seconds) => {
    const world = worldOf();
    const request = world.run(addTwo({ timeoutSeconds }));
    expect(world.step(request).wakeAt).toBe(world.now + seconds * 1000);
    world.settle(seconds);
    expect([phasesOf(world), world.spec().replicas]).toEqual([['Aborted'], 5]);
  });

  test('the status lists at most 32 members, and the unfinished ones by preference', () => {
    const world = worldOf({ replicas: 60 });
    const request = world.run(restart());
    world.report('Updating', (index) => ({ upToDate: index < 59 })).settle();
    const { progressDetails } = request.status.components.zk;
    expect([request.status.progress, progressDetails.length]).toEqual(['59/60', 32]);
    expect(progressDetails.at(-1).objectKey).toBe('Pod/db-zk-59');
  });

  test('a request is deleted after the time to live of its own kind of end', () => {
    const world = worldOf();
    const kept = world.run(restart({ cancel: true, ttlSecondsAfterSucceed: 5 }));
    const brief = world.run(restart({ cancel: true, ttlSecondsAfterUnsuccessfulCompletion: 5 }));
    expect(world.step(brief)).toEqual({ wakeAt: world.now + 5000 });
    world.settle(5);
    expect([world.step(kept), world.step(brief)]).toEqual([{}, { expired: true }]);
  });
});

describe('cancelling', () => {
  function cancel(world, request) {
    request.spec.cancel = true;
    world.settle();
    return request.status;
  }

  test.each([
    ['a scale-out', addTwo()],
    ['a resize', moreCpu()],
    ['a stop', { type: 'Stop' }],
    ['an upgrade that no member serves with', upgrade({ serviceVersion: '3.9.5' })],
    ['an expansion that no claim has taken up', expand('data', '3Gi')],
  ])('%s goes back, and ends when the members have', (_, spec) => {
    const world = worldOf();
    const before = structuredClone(world.cluster.spec);
    const request = world.run(spec);
    expect(cancel(world, request).phase).toBe('Cancelling');
    expect(world.cluster.spec).toEqual(before);
    world.report().claims.forEach((claim) => (claim.status = { capacity: { storage: '2Gi' } }));
    world.settle();
    expect(request.status.phase).toBe('Cancelled');
  });

  test('a request that has stored its edits but not written them never writes them', () => {
    const world = worldOf();
    const request = world.add(restart());
    world.step(request);
    expect(cancel(world, request).phase).toBe('Cancelled');
    expect(world.cluster.metadata.generation).toBe(1);
  });

  test.each([
    [restart(), 'cannot be taken back'],
    [upgrade({ serviceVersion: '3.9.5' }), 'has served with the new version'],
  ])('$type stays once a member has it, and says so', (spec, words) => {
    const world = worldOf();
    const request = world.run(spec);
    world.report('Updating', (index) => ({ upToDate: index === 2 }));
    expect(cancel(world, request)).toMatchObject({ phase: 'Cancelled', message: expect.stringContaining(words) });
    expect(world.cluster.metadata.generation).toBe(2);
  });

  test('an upgrade stays once a member has served with it, though that member is down now', () => {
    const world = worldOf();
    const request = world.run(upgrade({ serviceVersion: '3.9.5' }));
    world.report('Updating', (index) => ({ upToDate: index === 2 })).settle();
    crashing(world, 2).settle();
    expect(cancel(world, request).phase).toBe('Cancelled');
    expect(world.spec().serviceVersion).toBe('3.9.5');
  });

  test('going back names the members whose volumes did not survive', () => {
    const world = worldOf();
    const request = world.run(scale({ scaleIn: { replicaChanges: 2 } }));
    cancel(world, request);
    world.report().claims[2].metadata.creationTimestamp = '2030-01-01T00:00:09Z';
    world.settle();
    expect(request.status.message).toBe(
      'The spec is as it was before the request, but db-zk-2 came back on new volumes',
    );
  });

  test.each([
    ['stays', plainWorld, 5],
    ['goes back where the others have its data', worldOf, 3],
  ])('a scale-out whose new member has served %s', (_, make, replicas) => {
    const world = make();
    const request = world.run(addTwo());
    world.report('Updating', (index) => ({ serving: index < 4 })).settle();
    cancel(world, request);
    expect(world.spec().replicas).toBe(replicas);
  });
});

describe('a switchover', () => {
  const ledBy = (ordinal) => (index) => ({ role: index === ordinal ? 'leader' : 'follower' });

  test('is withdrawn as soon as leadership has moved, and succeeds once the group has settled', () => {
    const world = worldOf();
    const request = world.run(switchOver({}));
    expect(world.step(request).withdraws).toEqual([]);
    expect(world.report('Updating', ledBy(1)).step(request).withdraws).toEqual(['db-zk']);
    expect(request.status.phase).toBe('Running');
    world.report('Running', ledBy(1)).settle();
    expect(request.status.phase).toBe('Succeed');
  });

  test('of several shards is withdrawn from each as it moves', () => {
    const world = shardedWorld();
    const switchover = ['000', '001'].map((id) => ({ componentName: 'zk', instanceName: `db-zk-${id}-0` }));
    const request = world.run({ type: 'Switchover', switchover });
    world.report('Updating', (index, shard) => (shard === 0 ? { role: ['secondary', 'primary'][index] } : {}));
    expect(world.step(request).withdraws).toEqual(['db-zk-000']);
  });

  test('is not repeated when a later election undoes it', () => {
    const world = worldOf();
    const request = world.run(switchOver({}));
    delete world.component.metadata.annotations['keelson.dev/switchover'];
    world.report('Updating', ledBy(-1)).settle();
    expect(request.status.phase).toBe('Running');
    world.report('Running', ledBy(0)).settle();
    expect(request.status.phase).toBe('Failed');
    expect(world.component.metadata.annotations).not.toHaveProperty(['keelson.dev/switchover']);
  });
});

test('parameters that the engine refuses are taken out again before the request fails', () => {
  const world = worldOf();
  world.overrides.spec.desired = { assignments: { syncLimit: '6' } };
  const request = world.run(reconfigure({ key: 'syncLimit', value: '7' }, { key: 'server.9', value: 'x' }));
  world.overrides.status = { observedGeneration: 2, phase: 'FailedAndPause', message: 'db-zk-2 exited' };
  world.settle();
  expect(world.overrides.spec.desired).toEqual({ assignments: { syncLimit: '6' } });
  expect(request.status.phase).toBe('Running');
  world.overrides.status = { observedGeneration: 3, phase: 'Finished' };
  world.settle();
  expect(request.status).toMatchObject({ phase: 'Failed', message: expect.stringMatching(/^db-zk-2 exited/) });
});

test('parameters that run out of time are taken out again', () => {
  const world = worldOf();
  const request = world.run({ ...reconfigure({ key: 'syncLimit', value: '7' }), timeoutSeconds: 120 });
  world.settle(120);
  expect(world.overrides.spec.desired?.assignments).toBeUndefined();
  world.overrides.status = { observedGeneration: 3, phase: 'Finished' };
  world.settle();
  expect(request.status).toMatchObject({ phase: 'Failed', message: expect.stringMatching(/^Timed out after 120 s/) });
});

test('parameters are refused beside a failing member, and when forced are not blamed for it', () => {
  const world = crashing(worldOf(), 1);
  world.pods[1].metadata.creationTimestamp = '2029-12-31T00:00:00Z';
  const spec = reconfigure({ key: 'voters', value: '1' });
  expect(world.run(spec).status).toMatchObject({
    phase: 'Failed',
    message: expect.stringContaining('db-zk-1 is down'),
  });
  const forced = world.run({ ...spec, force: true });
  world.overrides.status = { observedGeneration: 2, phase: 'Upgrading' };
  world.settle();
  world.settle(60);
  expect(world.overrides.spec.desired.assignments).toEqual({ voters: '1' });
  expect(forced.status.phase).toBe('Running');
});

describe('the parameters of a sharding', () => {
  const spec = reconfigure({ key: 'databases', value: '4' });
  const valuesOf = (world) => world.allOverrides.map((overrides) => overrides.spec.desired?.assignments?.databases);
  function judge(world, phase) {
    for (const overrides of world.allOverrides)
      overrides.status = { observedGeneration: overrides.metadata.generation, phase };
    world.settle();
  }

  test('reach the other shards only once the first runs them', () => {
    const world = shardedWorld();
    const request = world.run(spec);
    judge(world, 'Upgrading');
    expect([request.status.phase, valuesOf(world)]).toEqual(['Running', ['4', undefined, undefined]]);
    judge(world, 'Finished');
    expect([request.status.phase, valuesOf(world)]).toEqual(['Running', ['4', '4', '4']]);
    judge(world, 'Finished');
    expect(request.status).toMatchObject({ phase: 'Succeed', progress: '6/6' });
  });

  test.each([
    ['Failed', (world) => judge(world, 'FailedAndPause')],
    ['Cancelled', (world) => Object.assign(world.requests[0].spec, { cancel: true })],
  ])('never reach the others if the trial ends as %s', (phase, interrupt) => {
    const world = shardedWorld();
    const request = world.run(spec);
    interrupt(world);
    judge(world, 'Finished');
    judge(world, 'Finished');
    expect([request.status.phase, valuesOf(world)]).toEqual([phase, [undefined, undefined, undefined]]);
    expect(world.allOverrides.map(({ metadata }) => metadata.generation)).toEqual([3, 1, 1]);
  });

  test('can be set where the shards differ, and each goes back to its own', () => {
    const world = shardedWorld();
    world.allOverrides[1].spec.desired = { assignments: { databases: '2' } };
    const request = world.run(spec);
    judge(world, 'Finished');
    expect(valuesOf(world)).toEqual(['4', '4', '4']);
    request.spec.cancel = true;
    world.settle();
    expect(valuesOf(world)).toEqual([undefined, '2', undefined]);
  });
});
