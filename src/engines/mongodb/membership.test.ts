import { describe, expect, test } from 'vitest';
import { type Sketch, sketch } from '../../../test/support/mongodb-reports.ts';
import { planReplicaSet } from './driver.ts';
import { planHandOver, planStop, planStopWithoutPrimary } from './membership.ts';
import { replicaSetOf, viewOf } from './replica-set.ts';

const primary = { state: 'primary' } as const;
const leaver = { fate: 'leave' } as const;
const newcomer = { state: 'empty', votes: null } as const;
const plan = (...given: Parameters<typeof sketch>) => {
  const { group, reports } = sketch(...given);
  return planReplicaSet(group, reports, 'replica-set');
};
const setOf = (members: Sketch[]) => {
  const { group, reports } = sketch(members);
  return replicaSetOf(group, reports)!;
};

/** Carries plans out until one waits or is done, and fails on any that MongoDB would refuse or that loses the majority. */
function settle(start: Sketch[]) {
  let members = start;
  const steps: string[] = [];
  for (let next = plan(members); ; next = plan(members)) {
    if (next.kind === 'done' || next.kind === 'wait') return { steps, members, end: next };
    steps.push(next.message);
    expect(steps.length).toBeLessThan(60);
    if (next.kind === 'hand-over') {
      const { from, to } = next;
      members = members.map((one, id) => ({
        ...one,
        ...(id === to.id ? primary : id === from.id && { state: 'secondary' }),
      }));
      continue;
    }
    const seats = next.command.replSetReconfig.members;
    const after = members.map((one, id): Sketch => {
      const votes = seats.find(({ _id }) => _id === id)?.votes ?? null;
      return { ...one, votes, ...(one.state === 'empty' && votes !== null && { state: 'secondary' }) };
    });
    const hasVote = ({ votes = 1 }: Sketch) => votes === 1;
    const voters = after.filter(hasVote);
    expect(after.filter((one, id) => hasVote(one) !== hasVote(members[id])).length).toBeLessThanOrEqual(1);
    expect(voters.length).toBeLessThanOrEqual(7);
    expect(voters.some(({ state }) => state === 'primary')).toBe(true);
    expect(voters.filter(({ state }) => state !== 'down').length).toBeGreaterThan(voters.length / 2);
    members = after;
  }
}

describe('founding', () => {
  test('the first member founds the set alone, and nobody joins until that is on record', () => {
    expect(plan([newcomer, newcomer], {}, { founding: true }).command.replSetInitiate.members).toEqual([
      { _id: 0, host: 'db-0.headless:27017' },
    ]);
    expect(plan([primary, newcomer], {}, { founding: true }).kind).toBe('wait');
  });

  test('a set is never founded a second time, not even when every member is empty', () => {
    expect(plan([newcomer, { state: 'down' }, { state: 'down' }]).message).toMatch(/Waiting for a primary/);
    expect(plan([newcomer, newcomer, newcomer]).message).toMatch(/Every member has lost its data/);
    expect(plan([newcomer, {}], {}, { founding: true }).kind).toBe('wait');
  });
});

describe('membership and quorum', () => {
  test('pods are not deleted before they have left: 3 to 1 with a leaver down', () => {
    const { steps, end } = settle([primary, leaver, { ...leaver, state: 'down' }]);
    expect(steps).toEqual(['Taking db-2 out of the replica set', 'Taking db-1 out of the replica set']);
    expect(end.kind).toBe('done');
  });

  test('a leaver counts until a configuration without it is committed', () => {
    const counted = (members: Sketch[], committed: boolean) => {
      const { group, reports } = sketch(members, { committed });
      return viewOf(group, reports).members.get('db-1')?.counted;
    };
    expect(counted([primary, leaver], true)).toBe(true);
    expect(counted([primary, { ...leaver, votes: null }], false)).toBeUndefined();
    expect(counted([{}, { ...leaver, votes: null }], true)).toBeUndefined();
    expect(counted([primary, { ...leaver, votes: null }], true)).toBe(false);
  });

  test('3 to 1 is held while the survivor is the one that is down', () => {
    const { steps, end } = settle([{ state: 'down' }, { ...leaver, ...primary }, leaver]);
    expect(steps).toEqual([]);
    expect(end.message).toMatch(/Waiting for a secondary to catch up and take over from db-1/);
  });

  test('a primary that leaves hands over first', () => {
    expect(settle([{}, {}, {}, { ...leaver, ...primary }]).steps).toEqual([
      'Moving the primary from db-3 to db-0',
      'Taking db-3 out of the replica set',
    ]);
  });

  test('a join does not wait for the newcomer to be ready, and its vote waits for its data', () => {
    expect(plan([primary, {}, {}, newcomer, newcomer]).message).toBe('Adding db-3 and db-4');
    expect(plan([primary, {}, {}, { state: 'syncing', votes: 0 }]).message).toBe('Waiting for db-3 to copy the data');
  });

  test('a shrink without a majority is held', () => {
    const down = { ...leaver, state: 'down' } as const;
    expect(plan([{}, down, down])).toEqual({ kind: 'wait', message: expect.stringMatching(/takes a majority/) });
    expect(plan([primary, { state: 'down' }, leaver]).message).toBe(
      'Keeping db-2: the rest would have no majority without db-1',
    );
  });

  test('members of two instance templates that share an ordinal get their own ids', () => {
    const { group, reports } = sketch([primary, newcomer]);
    const members = [group.members[0], { ...group.members[1], ordinal: 0, id: 128 }];
    const { command } = planReplicaSet({ ...group, members }, reports, 'replica-set');
    expect(command.replSetReconfig.members.map(({ _id }) => _id)).toEqual([0, 128]);
  });

  test('nothing changes while the last change is uncommitted', () => {
    expect(plan([primary, leaver, newcomer], { committed: false }).kind).toBe('wait');
  });

  test('at most seven vote, and a freed vote goes to a member without one', () => {
    const { members } = settle([primary, ...Array<Sketch>(8).fill(newcomer)]);
    expect(members.map(({ votes }) => votes)).toEqual([1, 1, 1, 1, 1, 1, 1, 0, 0]);
    expect(settle(members.with(1, leaver)).members.map(({ votes }) => votes)).toEqual([1, null, 1, 1, 1, 1, 1, 1, 0]);
  });

  test('the vote of a member that is down goes to one that works and has none', () => {
    const { members } = settle([primary, { state: 'down' }, {}, {}, {}, {}, {}, { votes: 0 }]);
    expect(members.map(({ votes }) => votes)).toEqual([1, 0, 1, 1, 1, 1, 1, 1]);
  });

  test('a vote comes back with the priority that the member had, or with none if it is hidden', () => {
    const next = (member: Sketch, seat: object) => {
      const { members } = setOf([primary, {}, member]).config;
      const config = { version: 5, members: members.with(2, { ...members[2], ...seat }) };
      return plan([primary, {}, member], { config }).command.replSetReconfig.members[2];
    };
    const taken = next({ state: 'syncing' }, { priority: 3, tags: { zone: 'a' } });
    expect(taken).toMatchObject({ votes: 0, priority: 0 });
    const { votes, priority, tags } = next({}, taken);
    expect([votes, priority, tags]).toEqual([1, 3, { zone: 'a' }]);
    expect(next({ votes: 0 }, { hidden: true })).toMatchObject({ votes: 1, priority: 0 });
  });

  test('a replacement gets its vote before the leaver goes', () => {
    expect(settle([primary, leaver, {}, newcomer]).steps).toEqual([
      'Adding db-3',
      'Giving db-3 a vote',
      'Taking db-1 out of the replica set',
    ]);
  });

  test('a voter that has lost its data loses its vote until it has it again', () => {
    expect(plan([primary, {}, { state: 'syncing' }]).message).toBe('Taking the vote from db-2 until it has the data');
  });

  test('every mix of up to five members moves safely, and ends as wanted if none is down', () => {
    const kinds: Sketch[] = [{}, leaver, newcomer, { state: 'down' }, { ...leaver, state: 'down' }];
    const mixes = (count: number): Sketch[][] =>
      count === 0 ? [[]] : mixes(count - 1).flatMap((mix) => kinds.map((kind) => [...mix, kind]));
    for (const mix of [1, 2, 3, 4].flatMap(mixes)) {
      const down = mix.filter(({ state }) => state === 'down').length;
      if (down * 2 >= mix.filter((one) => one !== newcomer).length + 1 || mix.every(({ fate }) => fate)) continue;
      for (const first of [primary, { ...primary, ...leaver }]) {
        const { members, end } = settle([first, ...mix]);
        if (down > 0) continue;
        expect(end.kind).toBe('done');
        expect(members.map(({ votes = 1 }) => votes)).toEqual(members.map(({ fate }) => (fate ? null : 1)));
      }
    }
  });

  test('of two that claim to be primary, the later term leads', () => {
    const { group, reports } = sketch([primary, {}]);
    reports.set('db-1', sketch([{}, primary], { term: 2 }).reports.get('db-1')!);
    const { leader, members } = viewOf(group, reports);
    expect([leader, members.get('db-0')?.role]).toEqual(['db-1', undefined]);
  });
});

describe('switchover', () => {
  test('every rival of the candidate is barred', () => {
    const set = setOf([primary, {}, {}, { votes: 0 }]);
    expect(planHandOver(set, set.group.members[2])).toMatchObject({ to: { name: 'db-2' }, rivals: [{ name: 'db-1' }] });
  });

  test.each([
    [{ behind: true }, /db-1 to catch up/],
    [{ state: 'down' }, /db-1 to catch up/],
    [{ votes: 0 }, /cannot be elected/],
  ] as const)('a candidate like %o is waited for', (candidate, message) => {
    const set = setOf([primary, candidate, {}]);
    expect(planHandOver(set, set.group.members[1]).message).toMatch(message);
  });
});

describe('stopping a member', () => {
  const stop = (members: Sketch[]) => {
    const set = setOf(members);
    return planStop(set, set.group.members.at(-1)!);
  };

  test('a restart waits for the other voters to keep up', () => {
    expect(stop([primary, { behind: true }, { fate: 'restart' }]).message).toBe('Waiting for db-1 to catch up');
    expect(stop([primary, {}, { fate: 'restart' }]).kind).toBe('done');
  });

  test('a rebuild takes the vote first, and never the only copy', () => {
    expect(stop([primary, {}, { fate: 'rebuild' }]).kind).toBe('wait');
    const { members, end } = settle([primary, {}, { fate: 'rebuild' }]);
    expect([end.kind, stop(members).kind]).toEqual(['done', 'done']);
    expect(stop([{ ...primary, fate: 'rebuild' }]).message).toMatch(/only copy/);
  });

  test('without a primary, a broken member is rebuilt only if all the others have their data', () => {
    const kindOf = (others: Sketch[]) => {
      const { group, reports } = sketch([{ fate: 'rebuild', state: 'down' }, ...others]);
      return planStopWithoutPrimary(group, reports, group.members[0]).kind;
    };
    expect([kindOf([{}]), kindOf([{}, { state: 'down' }]), kindOf([])]).toEqual(['done', 'wait', 'wait']);
  });
});

describe('the feature compatibility version', () => {
  const older = { compatibility: { version: '7.0' } };

  test('is raised once every member runs the new program', () => {
    expect(plan([primary, {}, {}], older).command).toEqual({ setFeatureCompatibilityVersion: '8.0', confirm: true });
  });

  test.each([{ series: '7.0' }, { state: 'down' }, { fate: 'restart' }] as const)(
    'is not raised beside %o',
    (other) => {
      expect(plan([primary, {}, other], older).kind).not.toBe('command');
    },
  );

  test('is raised again if that was interrupted', () => {
    expect(plan([primary], { compatibility: { version: '7.0', targetVersion: '8.0' } }).reason).toBe('Upgrade');
  });
});

describe('live parameters and passwords', () => {
  test('a parameter that is taken out goes back to its default, and is then forgotten', () => {
    const { group, reports } = sketch([primary], {}, { memory: { parameters: 'systemLog.verbosity' } });
    const reading = (logLevel: number) =>
      new Map([['db-0', { ...reports.get('db-0')!, settings: { logLevel, quiet: true } }]]);
    expect(planReplicaSet(group, reading(2), 'replica-set').command).toEqual({ setParameter: 1, logLevel: 0 });
    expect(viewOf(group, reading(2)).memory?.parameters).toBe('systemLog.verbosity');
    expect(planReplicaSet(group, reading(0), 'replica-set').kind).toBe('done');
    expect(viewOf(group, reading(0)).memory?.parameters).toBeUndefined();
  });

  test("root's password is set once for each value of its Secret, and is in no message", () => {
    const accountsWith = (password: string) => ({
      accounts: { root: { username: 'root', password }, keyfile: { username: 'keyfile', password: 'thekey' } },
    });
    const { command, message } = plan([primary], {}, accountsWith('first'));
    expect([command.createUser, command.pwd, message]).toEqual(['root', 'first', 'Creating the user root']);
    const users = { root: command.customData.keelson };
    expect(plan([primary], { users }, accountsWith('first')).kind).toBe('done');
    expect(plan([primary], { users }, accountsWith('second')).command).toMatchObject({
      updateUser: 'root',
      pwd: 'second',
    });
  });
});
