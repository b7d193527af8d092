import { describe, expect, test } from 'vitest';
import { planHandOver, viewOfMasters } from './masters.ts';
import { planRegions, planStop, viewOfRegionServers } from './regions.ts';

const RUNNING = { metadata: {}, status: { containerStatuses: [{ state: { running: {} } }] } };
const DELETED = { ...RUNNING, metadata: { deletionTimestamp: 'now' } };

const memberOf = (name, { fate = 'stay', pod = RUNNING }) => ({ name, host: `${name}.headless`, fate, pod });
const sceneOf = (members, reportOf, peers = []) => {
  const entries = Object.entries<{ silent?: boolean }>(members);
  return [
    { members: entries.map(([name, member]) => memberOf(name, member)), peers },
    new Map(entries.flatMap(([name, member]) => (member.silent ? [] : [[name, reportOf(name, member)]]))),
  ];
};
const masters = (members) => sceneOf(members, (_, { role, follows, live }) => ({ role, follows, live }));
const serverOf = (name, startedAt = 2) => ({ host: `${name}.headless`, port: 16020, startedAt });

function regionServers(members, { draining = [], balancerOn = true, live = Object.keys(members), master = true } = {}) {
  const [group, reports] = masters({ m: { role: 'active', live: live.map((name) => `${name}.headless`) } });
  const roster = master ? { draining, balancerOn } : undefined;
  const reportOf = (name, { regions = 4, isNew }) => ({ server: serverOf(name), regions, isNew, roster });
  return sceneOf(members, reportOf, master ? [{ engine: 'hbase-master', heard: { group, reports } }] : []);
}
const countedOf = (scene, name) => viewOfRegionServers(...scene).members.get(name).counted;

describe('a region server that leaves', () => {
  test('is drained together with the others that leave', () => {
    const plan = planRegions(...regionServers({ a: {}, b: { fate: 'leave' }, c: { fate: 'leave', regions: 0 } }));
    expect(plan).toMatchObject({ kind: 'drain', message: 'Moving the regions off b and c' });
  });

  test('is let go only once it is both empty and closed to new regions', () => {
    const scene = (regions, draining) => regionServers({ a: {}, b: { fate: 'leave', regions } }, { draining });
    expect(countedOf(scene(1, [serverOf('b')]), 'b')).toBe(true);
    expect(countedOf(scene(0, []), 'b')).toBe(true);
    expect(countedOf(scene(0, [serverOf('b', 1)]), 'b')).toBe(true);
    expect(countedOf(scene(0, [serverOf('b')]), 'b')).toBe(false);
  });

  test('is kept while it is silent, unless the master has given it up', () => {
    const members = { a: {}, b: { fate: 'leave', silent: true } };
    expect(countedOf(regionServers(members), 'b')).toBe(true);
    expect(countedOf(regionServers(members, { master: false }), 'b')).toBeUndefined();
    expect(countedOf(regionServers(members, { live: ['a'] }), 'b')).toBe(false);
  });

  test('keeps its regions while no other could take them', () => {
    expect(planRegions(...regionServers({ a: { silent: true }, b: { fate: 'leave' } }))).toEqual({
      kind: 'wait',
      message: 'Waiting for a region server that can take the regions of b',
    });
  });

  test('stays closed until the master has seen it end', () => {
    const draining = [serverOf('b')];
    expect(planRegions(...regionServers({ a: {} }, { draining, live: ['a', 'b'] })).kind).toBe('done');
    expect(planRegions(...regionServers({ a: {} }, { draining })).kind).toBe('undrain');
  });
});

describe('a region server that restarts', () => {
  const b = { name: 'b' };

  test('may stop once it is drained, and waits for a master to drain it', () => {
    expect(planStop(...regionServers({ a: {}, b: {} }), b).kind).toBe('drain');
    expect(planStop(...regionServers({ a: {}, b: {} }, { master: false }), b).kind).toBe('wait');
    expect(planStop(...regionServers({ a: {}, b: { regions: 0 } }, { draining: [serverOf('b')] }), b).kind).toBe(
      'done',
    );
  });

  test('may stop at once if it is the only one', () => {
    expect(planStop(...regionServers({ b: {} }), b).kind).toBe('done');
  });

  test('is drained if its pod is deleted', () => {
    expect(planRegions(...regionServers({ a: {}, b: { pod: DELETED } })).kind).toBe('drain');
  });

  test('is opened again if the restart is called off, and not before', () => {
    const scene = (fate) =>
      regionServers({ a: {}, b: { fate, regions: 0, isNew: true } }, { draining: [serverOf('b')] });
    expect(planRegions(...scene('restart')).kind).toBe('done');
    expect(planRegions(...scene('stay'))).toMatchObject({ kind: 'undrain', servers: [serverOf('b')] });
  });

  test('is given regions once, if there are some to spare and the balancer is on', () => {
    const kindOf = (regions, isNew, options?) =>
      planRegions(...regionServers({ a: { regions }, b: { regions: 0, isNew } }, options)).kind;
    expect(kindOf(4, true)).toBe('balance');
    expect([kindOf(4, false), kindOf(1, true), kindOf(4, true, { balancerOn: false })]).toEqual([
      'done',
      'done',
      'done',
    ]);
  });
});

describe('masters', () => {
  const [active, standby] = [{ role: 'active' }, { role: 'standby', follows: 'a.headless' }];
  const stopped = (members, candidate?) => planHandOver(...masters(members), candidate).masters.map(({ name }) => name);

  test('of two that say they are active, the one that the standbys follow is', () => {
    const view = viewOfMasters(...masters({ old: active, a: active, b: standby }));
    expect(view.leader).toBe('a');
    expect(view.members.get('old')).toMatchObject({ role: undefined, serving: false });
  });

  test('the standbys that must not win are stopped before the active one', () => {
    expect(stopped({ a: active, b: standby, c: standby })).toEqual(['a']);
    expect(stopped({ a: active, b: standby, c: standby }, { name: 'c' })).toEqual(['b', 'a']);
    expect(stopped({ a: { ...active, fate: 'leave' }, b: standby, c: { ...standby, fate: 'leave' } })).toEqual([
      'c',
      'a',
    ]);
  });

  test('the active one hands over before its pod is replaced, unless that is being deleted already', () => {
    expect(stopped({ a: { ...active, fate: 'restart' }, b: standby })).toEqual(['a']);
    expect(planHandOver(...masters({ a: { ...active, pod: DELETED }, b: standby })).kind).toBe('done');
  });

  test('the active one is not stopped for a successor that is not ready', () => {
    const scene = masters({ a: active, b: standby, c: { silent: true } });
    expect(planHandOver(...scene, { name: 'c' })).toEqual({ kind: 'wait', message: 'Waiting for c to stand by' });
  });

  test('none is let go while it is unknown which is active', () => {
    const counted = (members) => viewOfMasters(...masters(members)).members.get('b').counted;
    expect([counted({ a: {}, b: standby }), counted({ a: active, b: standby })]).toEqual([undefined, false]);
  });
});
