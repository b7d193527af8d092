import { describe, expect, test } from 'vitest';
import { addTwo, crashing, moreCpu, phasesOf, requestTo, worldOf } from '../../../test/support/request-scenes.ts';

const { restart, scale, resize, upgrade, switchOver, reconfigure, expand } = requestTo;
const after = (names) => ({ annotations: { 'operations.kubeblocks.io/dependent-on-successful-ops': names } });

describe('the queue', () => {
  test.each([
    upgrade({ serviceVersion: '3.9' }),
    reconfigure({ key: 'syncLimit', value: '0' }),
    scale({ scaleIn: { replicaChanges: 6 } }),
    switchOver({ componentName: 'z' }),
  ])('a request that is bad whatever comes first fails at once, and alone: $type', (bad) => {
    const world = worldOf();
    [addTwo(), bad, moreCpu()].forEach((spec) => world.run(spec));
    expect(phasesOf(world)).toEqual(['Running', 'Failed', 'Pending']);
    world.report().settle();
    expect(phasesOf(world)).toEqual(['Succeed', 'Failed', 'Running']);
  });

  test.each([
    [addTwo(), scale({ scaleIn: { replicaChanges: 4 } })],
    [addTwo(), switchOver({ candidateName: 'db-zk-4' })],
    [
      scale({ scaleOut: { newInstances: [{ name: 'big' }] } }),
      resize({ instances: [{ name: 'big', limits: { cpu: 2 } }] }),
    ],
  ])('a request that those ahead may make good waits for its turn: %j, then %j', (first, second) => {
    const world = worldOf();
    [restart(), first, second].forEach((spec) => world.run(spec));
    expect(phasesOf(world)).toEqual(['Running', 'Pending', 'Pending']);
  });

  test('a request that is refused at its turn takes nobody with it', () => {
    const world = worldOf();
    [restart(), switchOver({ instanceName: 'db-zk-1' }), moreCpu()].forEach((spec) => world.run(spec));
    world.report().settle();
    expect(phasesOf(world)).toEqual(['Succeed', 'Failed', 'Running']);
  });

  test('a request outlives its time to live until its dependents start, and a queued one no longer needs it', () => {
    const world = worldOf();
    const first = world.run(restart({ ttlSecondsAfterSucceed: 5 }));
    world.run(addTwo());
    const dependent = world.run(moreCpu(), after('r0'));
    world.report().settle();
    world.settle(5);
    expect(world.step(first)).toEqual({});
    world.requests.shift();
    world.settle();
    world.report().settle();
    expect([dependent.status.phase, world.step(first)]).toEqual(['Running', { expired: true }]);
  });

  test('requests run one at a time, in the order in which they were made', () => {
    const world = worldOf();
    [addTwo(), addTwo(), restart()].forEach((spec) => world.add(spec));
    world.settle();
    expect(world.requests[2].status).toMatchObject({ phase: 'Pending', message: 'Queued behind r0 and r1' });
    world.report().settle();
    expect([phasesOf(world), world.spec().replicas]).toEqual([['Succeed', 'Running', 'Pending'], 7]);
  });

  test('a 21st fails', () => {
    const world = worldOf();
    for (let count = 0; count < 21; count++) world.run(restart());
    expect(phasesOf(world)).toEqual(['Running', ...Array(19).fill('Pending'), 'Failed']);
  });

  test('a failure cancels those that wait, but none that is made afterwards', () => {
    const world = worldOf();
    [moreCpu(), restart(), restart()].forEach((spec) => world.run(spec));
    crashing(world, 2).settle();
    world.settle(20);
    world.run(restart());
    expect(phasesOf(world)).toEqual(['Failed', 'Cancelled', 'Cancelled', 'Running']);
  });

  test('a cancelled request holds up nobody and takes nobody with it', () => {
    const world = worldOf();
    [restart(), addTwo(), moreCpu()].forEach((spec) => world.run(spec));
    world.requests[1].spec.cancel = true;
    world.report().settle();
    expect([phasesOf(world), world.spec().replicas]).toEqual([['Succeed', 'Cancelled', 'Running'], 3]);
  });

  test.each([
    [addTwo(), expand('data', '3Gi'), ['Running', 'Running']],
    [addTwo(), moreCpu({ force: true }), ['Running', 'Running']],
    [addTwo(), moreCpu({ force: true, enqueueOnForce: true }), ['Running', 'Pending']],
    [addTwo(), addTwo({ force: true }), ['Aborted', 'Running']],
    [restart(), { type: 'Stop', force: true }, ['Aborted', 'Running']],
    [{ type: 'Stop' }, { type: 'Start' }, ['Aborted', 'Running']],
    [restart(), { type: 'Start', force: true }, ['Running', 'Pending']],
  ])('%j, then %j', (first, second, phases) => {
    const world = worldOf();
    world.run(first);
    world.report('Updating', () => ({ upToDate: false })).run(second);
    expect(phasesOf(world)).toEqual(phases);
  });

  test('a wrong phase fails at once, or at preConditionDeadlineSeconds', () => {
    const world = worldOf().report('Creating');
    [0, 10, 60].forEach((seconds) => world.run(restart({ preConditionDeadlineSeconds: seconds })));
    expect(phasesOf(world)).toEqual(['Failed', 'Pending', 'Pending']);
    expect(world.requests[0].status.message).toContain('is Creating, and Restart needs it Running');
    world.settle(10);
    world.report().settle();
    expect(phasesOf(world)).toEqual(['Failed', 'Failed', 'Running']);
  });

  test('a request may depend on one that is made after it', () => {
    const world = worldOf();
    world.add(restart(), after('r1'));
    world.run(addTwo());
    expect(phasesOf(world)).toEqual(['Pending', 'Running']);
    world.report().settle();
    expect(phasesOf(world)).toEqual(['Running', 'Succeed']);
  });

  test('a dependency that is missing, circular or ends badly ends the request', () => {
    const world = worldOf();
    ['nothing', 'r2', ' r1 ,'].forEach((names) => world.add(restart(), after(names)));
    world.settle();
    expect(phasesOf(world)).toEqual(['Failed', 'Failed', 'Cancelled']);
  });
});
