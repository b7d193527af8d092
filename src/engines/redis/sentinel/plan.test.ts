import { expect, test } from 'vitest';
import { primary, replicaOf, sceneOf, sentinel, server } from '../../../../test/support/redis-reports.ts';
import { planBriefings, planUpkeep } from './plan.ts';

const servers = [primary({ replicas: [server(1), server(2)] }), replicaOf(0), replicaOf(0)];

function briefings(watches, more = {}) {
  const { sentinels, picture } = sceneOf({ servers, watches, ...more });
  return planBriefings(sentinels.group, sentinels.reports, picture);
}

const summary = (plans) =>
  plans.map(({ member, commands }) =>
    [member.name, ...commands.map(([name, verb]) => (name === 'PUBLISH' ? 'hello' : verb))].join(' '),
  );

test('Sentinels that know everything are told nothing', () => expect(briefings([{}, {}, {}])).toEqual([]));

test('a new Sentinel is given the primary, its epoch and its peers at once', () => {
  const plans = briefings([null, {}, {}]);
  expect(summary(plans)).toEqual(['s-0 MONITOR SET hello hello']);
  expect(plans[0].commands[2][2]).toBe('10.0.1.1,26379,id1,1,db,10.0.0.0,6379,1');
});

test('a Sentinel of an older epoch is moved on without forgetting anyone', () =>
  expect(summary(briefings([{ epoch: 0, primary: server(1) }, {}, {}]))).toEqual(['s-0 SET hello hello']));

test('a lone Sentinel is left with no peer', () =>
  expect(summary(briefings([null]))).toEqual(['s-0 MONITOR SET hello RESET']));

test('only one Sentinel at a time forgets a ghost replica', () => {
  const haunted = { replicas: [server(1), server(2), server(9)] };
  expect(summary(briefings([haunted, haunted, haunted]))).toEqual(['s-0 REMOVE MONITOR SET hello hello']);
});

test('a Sentinel that last heard an earlier process of a replica starts afresh', () => {
  const restarted = { servers: servers.with(1, replicaOf(0, { runId: 'new' })) };
  const watches = ['new', 'old', ''].map((heard) => ({ runIds: { [server(1)]: heard } }));
  expect(summary(briefings(watches, restarted))).toEqual(['s-1 REMOVE MONITOR SET hello hello']);
});

test('a voter that has left is forgotten, and one that is only silent is not', () => {
  expect(briefings([{}, {}, undefined])).toEqual([]);
  const peers = { id1: sentinel(1), id2: sentinel(2), gone: sentinel(9) };
  expect(summary(briefings([{ peers }, {}, {}]))).toEqual(['s-0 REMOVE MONITOR SET hello hello']);
});

test('the quorum is a majority of the Sentinels that should exist, answering or not', () => {
  const [{ commands }] = briefings([{}, undefined, undefined, undefined, undefined]);
  expect(commands).toEqual([['SENTINEL', 'SET', 'db', 'quorum', '3']]);
});

test('nothing is forgotten during a failover, or by a Sentinel that cannot see the primary', () => {
  expect(briefings([{ replicas: [] }, { failingOver: true }, {}])).toEqual([]);
  expect(briefings([{ replicas: [], primaryIsDown: true }, {}, {}])).toEqual([]);
});

test('a Sentinel that leaves stops watching', () => {
  const { sentinels } = sceneOf({ servers, watches: [{}, {}, {}], leavingSentinels: [2] });
  expect(summary(planUpkeep(sentinels.group, sentinels.reports))).toEqual(['s-2 REMOVE']);
});
