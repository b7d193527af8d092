import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ensembleOf, hasQuorum, viewOf } from './ensemble.ts';
import { planHandOver, planMembership, planStop } from './membership.ts';
import { parseStatus } from './probe.ts';
import { formatServer, parseConfig, serverOf, votes, wantedServers } from './servers.ts';
import { zookeeper } from './zookeeper.ts';

const member = (id, fate = 'stay', ordinal = id) => ({
  name: `zk-${id}`,
  id,
  ordinal,
  fate,
  host: `zk-${id}.zk-headless`,
});
const groupOf = (members, parameters = {}) => ({ members, parameters, founding: false, accounts: {} });
const voterIds = (servers) =>
  servers
    .filter(votes)
    .map(({ id }) => id)
    .toSorted((a, b) => a - b);
const listed = (voters, observers = []) => [
  ...voters.map((id) => serverOf(member(id), 'participant')),
  ...observers.map((id) => serverOf(member(id), 'observer')),
];

function reportsOf(group, servers, { leader = 0, down = [], zxid = 9n } = {}) {
  const modeOf = (id) =>
    id === leader
      ? 'leader'
      : servers.find((server) => server.id === id)?.type === 'observer'
        ? 'observer'
        : 'follower';
  const up = group.members.filter(({ id }) => !down.includes(id));
  return new Map(
    up.map(({ name, id }) => [
      name,
      { steady: true, zxid, mode: modeOf(id), config: id === leader ? { version: 5n, servers } : undefined },
    ]),
  );
}
const ensemble = (group, servers, state) => ensembleOf(group, reportsOf(group, servers, state));

describe('who votes', () => {
  const voters = (members, parameters) => voterIds(wantedServers(groupOf(members, parameters)));

  test('ordinals 0 to 2 vote, whatever their place in the list', () => {
    expect(voters([7, 2, 4, 0, 1].map((id) => member(id)))).toEqual([0, 1, 2]);
  });
  test('the lowest observer takes the seat of a voter that is offline', () => {
    expect(voters([member(0), member(1, 'leave'), member(2), member(4), member(3)])).toEqual([0, 2, 3]);
  });
  test("an instance template's members vote by their own ordinals", () => {
    expect(voters([member(0), member(1), member(128, 'stay', 0), member(129, 'stay', 3)])).toEqual([0, 1, 128]);
  });
  test('the number of voters is one setting, with no ceiling at six', () => {
    expect(
      voters(
        [0, 1, 2, 3, 4, 5, 6, 7, 8].map((id) => member(id)),
        { voters: '7' },
      ),
    ).toEqual([0, 1, 2, 3, 4, 5, 6]);
  });
  test('the rendered file agrees, and also leads to members that are leaving', () => {
    const files = zookeeper.generate(groupOf([member(0, 'leave'), member(1), member(2), member(3), member(4)]));
    const { servers } = parseConfig(`${files['zookeeper-dynamic-config']['zoo.cfg.dynamic']}version=0`);
    expect(voterIds(servers)).toEqual([0, 1, 2, 3]);
    expect(servers).toHaveLength(5);
  });
});

describe('reading the membership', () => {
  test('a bare client port equals 0.0.0.0 and that port, and a missing type is a participant', () => {
    expect(parseConfig('server.1=h:2888:3888;2181\nversion=a')).toEqual(
      parseConfig('server.1=h:2888:3888:participant;0.0.0.0:2181\nversion=a'),
    );
  });
  test.each([
    '',
    'version=1',
    'server.1=h:2888:3888;2181',
    'server.1=h:2888:3888;2181\nserver.2=???\nversion=1',
    'Insufficient permission',
  ])('%j is no membership at all', (text) => expect(parseConfig(text)).toBeUndefined());
  test('an answer to srvr that is not understood is an error, not a server that is down', () => {
    expect(parseStatus('This ZooKeeper instance is not currently serving requests\n').mode).toBeUndefined();
    expect(parseStatus('Zxid: 0x100000002\nMode: leader\n')).toMatchObject({ mode: 'leader', zxid: 0x100000002n });
    expect(() => parseStatus('')).toThrow('not understood');
  });
});

describe('whether a member has left', () => {
  const group = groupOf([member(0), member(1), member(2), member(3, 'leave')]);
  const counted = (reports) => viewOf(group, reports).members.get('zk-3').counted;

  test('it has, once a leader with a quorum no longer lists it', () => {
    expect(counted(reportsOf(group, listed([0, 1, 2])))).toBe(false);
    expect(counted(reportsOf(group, listed([0, 1, 2], [3])))).toBe(true);
  });
  test('it is unknown without a leader, a readable membership, a quorum, or a write since the change', () => {
    expect(counted(reportsOf(group, listed([0, 1, 2]), { down: [0] }))).toBeUndefined();
    expect(counted(new Map([['zk-0', { mode: 'leader', zxid: 9n }]]))).toBeUndefined();
    expect(counted(reportsOf(group, listed([0, 1, 2]), { down: [1, 2] }))).toBeUndefined();
    expect(counted(reportsOf(group, listed([0, 1, 2]), { zxid: 5n }))).toBeUndefined();
  });
  test('of two that claim to lead, the later epoch does', () => {
    const view = viewOf(
      group,
      new Map([
        ['zk-0', { mode: 'leader', zxid: 0x1000000ffn }],
        ['zk-1', { mode: 'leader', zxid: 0x200000000n }],
      ]),
    );
    expect([view.leader, view.members.get('zk-0').role]).toEqual(['zk-1', undefined]);
  });
});

describe('changing the membership', () => {
  const three = [member(0), member(1), member(2)];

  test('an observer is added before it runs, and a voter only once it has caught up', () => {
    expect(
      planMembership(ensemble(groupOf([...three, member(3)]), listed([0, 1, 2]), { down: [3] })).servers,
    ).toHaveLength(4);
    expect(planMembership(ensemble(groupOf(three), listed([0, 1]), { down: [2] }))).toMatchObject({ kind: 'wait' });
  });
  test('the right id with the wrong type or address is not success', () => {
    expect(voterIds(planMembership(ensemble(groupOf(three), listed([0, 1], [2]))).servers)).toEqual([0, 1, 2]);
    const moved = listed([0, 1, 2]).with(2, { ...serverOf(member(2), 'participant'), host: 'old.zk-headless' });
    expect(planMembership(ensemble(groupOf(three), moved)).servers.map(formatServer)).toEqual(
      listed([0, 1, 2]).map(formatServer),
    );
  });
  test('a shrink that would leave no quorum is held, with the reason', () => {
    const plan = planMembership(
      ensemble(groupOf([member(0), member(1), member(2, 'leave')]), listed([0, 1, 2]), { down: [1] }),
    );
    expect(plan).toEqual({
      kind: 'wait',
      message: 'zk-2 keeps its vote until zk-1 is back; the others would have no quorum',
    });
  });
  test('a server that someone added by hand is left alone', () => {
    const foreign = { ...serverOf(member(9), 'observer'), host: 'elsewhere.example' };
    expect(planMembership(ensemble(groupOf(three), [...listed([0, 1, 2]), foreign])).kind).toBe('done');
  });
  test('a voter is not stopped while another is down, and a lone voter is never rebuilt', () => {
    expect(planStop(ensemble(groupOf(three), listed([0, 1, 2]), { down: [1] }), three[2]).kind).toBe('wait');
    expect(planStop(ensemble(groupOf([member(0)]), listed([0])), member(0, 'rebuild')).kind).toBe('wait');
  });
  test('the follower of a pair gives up its vote before it restarts', () => {
    const pair = ensemble(groupOf([member(0), member(1, 'restart')]), listed([0, 1]));
    expect(planStop(pair, member(1, 'restart')).kind).toBe('wait');
    expect(voterIds(planMembership(pair).servers)).toEqual([0]);
  });
  test('a hand-over keeps every vote, unless a candidate is named', () => {
    const healthy = ensemble(groupOf(three), listed([0, 1, 2]));
    expect(voterIds(planHandOver(healthy).servers)).toEqual([0, 1, 2]);
    expect(voterIds(planHandOver(healthy, three[2]).servers)).toEqual([0, 2]);
  });
  test("an heir never needs the old leader's vote", () => {
    const portOfLeader = ({ servers }) => servers.find(({ id }) => id === 0).quorumPort;
    const narrowing = planHandOver(ensemble(groupOf(three), listed([0, 1, 2])), three[2]);
    const seconded = planHandOver(ensemble(groupOf(three), narrowing.servers), three[2]);
    expect([portOfLeader(narrowing), portOfLeader(seconded)]).toEqual([2888, 2889]);
    expect(voterIds(seconded.servers)).toEqual([0, 1, 2]);
    const alone = planHandOver(ensemble(groupOf(three), narrowing.servers, { down: [1] }));
    expect(voterIds(alone.servers)).toEqual([2]);
  });

  test('any ensemble reaches any other in steps that each have a quorum', async () => {
    const ids = fc.uniqueArray(fc.integer({ min: 0, max: 8 }), { minLength: 1 });
    const seats = fc.integer({ min: 1, max: 7 });
    await fc.assert(
      fc.property(ids, seats, ids, seats, fc.nat(), (before, seatsBefore, after, seatsAfter, pick) => {
        let servers = wantedServers(
          groupOf(
            before.map((id) => member(id)),
            { voters: String(seatsBefore) },
          ),
        );
        let leader = voterIds(servers)[pick % voterIds(servers).length];
        const members = [...new Set([...before, ...after])].map((id) =>
          member(id, after.includes(id) ? 'stay' : 'leave'),
        );
        const group = groupOf(members, { voters: String(seatsAfter) });
        for (let steps = 0; ; steps++) {
          const now = ensemble(group, servers, { leader });
          const plan = planMembership(now);
          if (plan.kind === 'done') break;
          expect([plan.kind, steps < 40]).toEqual(['reconfigure', true]);
          expect(hasQuorum(now, plan.servers)).toBe(true);
          expect(Math.abs(voterIds(plan.servers).length - voterIds(servers).length)).toBeLessThanOrEqual(1);
          servers = plan.servers;
          if (!voterIds(servers).includes(leader)) leader = voterIds(servers)[0];
        }
        expect(servers.map(formatServer).toSorted()).toEqual(wantedServers(group).map(formatServer).toSorted());
      }),
      { seed: 2027, numRuns: 500 },
    );
  });
});
