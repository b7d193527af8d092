import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { localGroup, memberOf, script } from '../../../test/support/local-pods.ts';
import { ParameterRefused } from '../engine.ts';
import { rolesOf } from './roles.ts';

const roles = [{ name: 'leader', isExclusive: true }, { name: 'follower' }];
const logged = (words: string, fields = {}) =>
  script(`[ ! -e $SHARED/fail ] || { cat $SHARED/fail; exit 1; }; echo "${words}" >>$SHARED/log`, fields);
const roleProbe = script('if [ "$(cat $SHARED/leader)" = $POD ]; then echo leader; else echo follower; fi');
const onLeader = { targetPodSelector: 'Role', matchingKey: 'leader' };
const memberJoin = logged('$POD joins $KB_JOIN_MEMBER_POD_FQDN', onLeader);
const memberLeave = logged('$POD drops $KB_LEAVE_MEMBER_POD_NAME', onLeader);
const switchover = script(
  'echo "$KB_SWITCHOVER_ROLE to [${KB_SWITCHOVER_CANDIDATE_NAME-unset}]" >>$SHARED/log; echo ${KB_SWITCHOVER_CANDIDATE_NAME:-db-1} >$SHARED/leader',
);
const gated = script('echo $$ >$SHARED/pid; until [ -e $SHARED/go ] || [ ! -d $SHARED ]; do sleep 0.05; done');
const soon = { timeout: 10_000 };

async function running(actions, definition = {}, fields = {}) {
  const db = localGroup({ roles, lifecycleActions: { roleProbe, ...actions }, ...definition }, fields);
  db.write('leader', 'db-0');
  expect(await db.settle()).toBeUndefined();
  const setFates = (...fates: string[]) =>
    (db.group.members = fates.map((fate, ordinal) => memberOf(ordinal, { fate })));
  const counted = async (name: string) => (await db.look()).members.get(name).counted;
  return { db, setFates, counted };
}

describe.skipIf(process.platform !== 'linux')('the scripted driver', () => {
  test('joins newcomers and not founders, once, even across a restart', async () => {
    const { db, setFates } = await running({ memberJoin });
    setFates('stay', 'stay', 'stay', 'stay');
    await db.settle();
    db.restartOperator();
    await db.settle();
    expect(db.read('log')).toBe('db-0 joins db-3.local\n');
  });

  test('counts on a member until its leave has succeeded, and takes it back if that is undone', async () => {
    const { db, setFates, counted } = await running({ memberJoin, memberLeave: script('cat $SHARED/consent') });
    setFates('stay', 'stay', 'leave');
    expect(await db.settle()).toContain('memberLeave in db-2 exited with code 1');
    expect(await counted('db-2')).toBe(true);
    db.write('consent', '');
    await db.settle();
    expect(await counted('db-2')).toBe(false);
    setFates('stay', 'stay', 'stay');
    await db.settle();
    expect(db.read('log')).toBe('db-0 joins db-2.local\n');
  });

  test('joins a newcomer that cannot become ready until it has joined', async () => {
    const { db, setFates } = await running({ memberJoin });
    setFates('stay', 'stay', 'stay', 'stay');
    db.group.members[3].pod.status = { podIP: '127.0.0.1' };
    expect(await db.settle()).toBeUndefined();
    expect(db.read('log')).toBe('db-0 joins db-3.local\n');
  });

  test('holds a scale-in while there is no leader to take the member out, and says so', async () => {
    const { db, setFates, counted } = await running({ memberLeave });
    db.write('leader', 'nobody');
    setFates('stay', 'leave', 'leave');
    expect(await db.settle()).toBe('memberLeave is waiting for a member with the role leader');
    expect([await counted('db-1'), await counted('db-2')]).toEqual([true, true]);
  });

  test('lets a member go that never had an address, or that the user gives up on', async () => {
    const { db, setFates, counted } = await running({ memberJoin, memberLeave });
    setFates('stay', 'stay', 'leave', 'leave');
    db.group.members[2].pod.metadata.annotations['keelson.dev/skip-leave'] = 'true';
    expect([await counted('db-2'), await counted('db-3')]).toEqual([false, false]);
  });

  test('takes followers out first, and moves leadership before the leader leaves', async () => {
    const { db, setFates } = await running({ memberLeave, switchover });
    db.write('leader', 'db-2');
    setFates('stay', 'leave', 'leave');
    await db.settle();
    expect(db.read('log')).toBe('db-2 drops db-1\nleader to [db-0]\ndb-0 drops db-2\n');
  });

  test('sets the candidate to nothing over a variable of that name, and switches over once', async () => {
    const slow = logged('[${KB_SWITCHOVER_CANDIDATE_NAME-unset}] $OTHER');
    const variables = { KB_SWITCHOVER_CANDIDATE_NAME: 'db-2', OTHER: 'stays' };
    const { db } = await running({ switchover: slow }, {}, { variables });
    expect(await db.settle(() => db.driver.handOver(db.group, db.reports))).toBe(
      'Waiting for db-0 to give up its role',
    );
    expect(db.read('log')).toBe('[] stays\n');
  });

  test('restarts a leader that cannot hand over, but does not remove it', async () => {
    const { db, setFates, counted } = await running({ switchover: script('exit 1') });
    const handOver = () => db.settle(() => db.driver.handOver(db.group, db.reports));
    setFates('restart', 'stay', 'stay');
    for (let tries = 0; tries < 3; tries++) expect(await handOver()).toContain('exited with code 1');
    expect(await handOver()).toBeUndefined();
    setFates('leave', 'stay', 'stay');
    expect(await db.settle()).toContain('switchover in db-0 exited');
    expect(await counted('db-0')).toBe(true);
  });

  test.each([{ memberLeave, switchover }, {}])('keeps a member while none that stays is serving', async (actions) => {
    const { db, setFates, counted } = await running(actions);
    setFates('stay', 'leave', 'leave');
    db.write('leader', 'db-1');
    db.group.members[0].pod.status.conditions = [];
    expect(await db.settle()).toBe('db-1 keeps its data until a member that stays is serving');
    expect([await counted('db-1'), await counted('db-2'), db.read('log')]).toEqual([true, true, undefined]);
  });

  test('does not take a switchover that is still running for one that has failed', async () => {
    const { db, setFates } = await running({ switchover: gated });
    const handOver = () => db.settle(() => db.driver.handOver(db.group, db.reports));
    setFates('restart', 'stay', 'stay');
    const first = handOver();
    await expect.poll(() => db.read('pid'), soon).toBeDefined();
    db.restartOperator();
    await first;
    for (let tries = 0; tries < 4; tries++) expect(await handOver()).toContain('is still running');
    db.write('go', '');
  });

  test.each([
    ['a join with no time limit', { memberJoin: { ...gated, timeoutSeconds: -1 } }],
    ['a copy', { dataDump: gated, dataLoad: script('cat') }],
  ])('kills %s when the scale-out is undone', async (_, actions) => {
    const { db, setFates } = await running(actions);
    setFates('stay', 'stay', 'stay', 'stay');
    const step = db.settle();
    await expect.poll(() => db.read('pid'), soon).toMatch(/\n/);
    setFates('stay', 'stay', 'stay', 'leave');
    await db.look();
    await step;
    await expect.poll(() => existsSync(`/proc/${db.read('pid').trim()}`), soon).toBe(false);
  });

  test('gives a rebuilt member its data and joins it again, but does not rebuild the leader', async () => {
    const { db, setFates } = await running({
      memberJoin,
      dataDump: script('echo data'),
      dataLoad: logged('$POD loads $(cat)'),
    });
    const consent = (index: number) =>
      db.settle(() => db.driver.mayStop(db.group, db.reports, db.group.members[index]));
    setFates('rebuild', 'stay', 'stay');
    expect(await consent(0)).toContain('db-0 keeps its data while it leads');
    setFates('stay', 'stay', 'rebuild');
    expect(await consent(2)).toBeUndefined();
    db.restartOperator();
    db.group.members[2] = memberOf(2, { pod: undefined });
    expect(db.driver.view(db.group, db.reports).members.get('db-2').needsData).toBe(true);
    setFates('stay', 'stay', 'stay');
    await db.settle();
    expect(db.read('log')).toBe('db-2 loads data\ndb-0 joins db-2.local\n');
  });

  test('says once what it cannot apply', async () => {
    const configs = [{ name: 'main', volumeName: 'config', externalManaged: true, reconfigure: script(':') }];
    const fields = { files: { main: {} }, liveParameters: { main: { a: '1' } }, accounts: { root: { revision: '1' } } };
    const { db } = await running({}, { configs, systemAccounts: [{ name: 'root', initAccount: true }] }, fields);
    Object.assign(db.group, { liveParameters: {}, accounts: { root: { revision: '2' } } });
    const furnish = () => db.driver.furnish(db.group, db.reports);
    for (const words of ['The password of root has changed', 'a is no longer set']) {
      expect(furnish().message).toContain(words);
      await furnish().run();
    }
    expect(furnish().kind).toBe('done');
  });

  test('picks a detached leave up after a restart', async () => {
    const slow = script('echo >>$SHARED/log; until [ -e $SHARED/go ]; do sleep 0.05; done', { nonBlocking: true });
    const { db, setFates, counted } = await running({ memberLeave: slow });
    setFates('stay', 'stay', 'leave');
    expect(await db.settle()).toBe('Taking db-2 out of the group');
    await expect.poll(() => db.read('log'), { timeout: 10_000 }).toBe('\n');
    db.restartOperator();
    await db.settle();
    expect(await counted('db-2')).toBe(true);
    db.write('go', '');
    expect(await db.settle(undefined, 500)).toBeUndefined();
    expect([await counted('db-2'), db.read('log')]).toEqual([false, '\n']);
  });

  test('creates, updates and deletes accounts, but not those that the server makes', async () => {
    const statement = { create: 'CREATE ${X}', update: 'ALTER', delete: 'DROP' };
    const systemAccounts = [
      { name: 'root', initAccount: true, statement },
      { name: 'app', statement },
    ];
    const account = (username, password) => ({ username, password, revision: `of-${password.length}` });
    const root = account('root', 'r');
    const accountProvision = logged('$KB_ACCOUNT_STATEMENT $KB_ACCOUNT_NAME $KB_ACCOUNT_PASSWORD');
    const { db } = await running({ accountProvision }, { systemAccounts });
    for (const accounts of [{ root, app: account('app', 'one') }, { root, app: account('app', 'other') }, { root }]) {
      db.group.accounts = accounts;
      await db.settle(() => db.driver.furnish(db.group, db.reports));
    }
    expect(db.read('log')).toBe('CREATE ${X} app one\nALTER app other\nDROP app \n');
  });

  test('sets a failed postProvision aside, and runs it until it has succeeded', async () => {
    const { db } = await running({ postProvision: script('cat $SHARED/go && echo >>$SHARED/log') });
    const furnish = () => db.driver.furnish(db.group, db.reports);
    expect(furnish().aside).toBe(false);
    await db.settle(furnish);
    await db.look();
    expect(furnish()).toMatchObject({ kind: 'step', aside: true });
    db.write('go', '');
    await db.settle(furnish);
    db.restartOperator();
    await db.settle(furnish);
    expect(db.read('log')).toBe('\n');
  });

  test('applies each changed parameter, and sets a refused one back', async () => {
    const reconfigure = script('[ "$2" != bad ] && echo "$1=$2" >>$SHARED/log', onLeader, { args: ['--'] });
    const configs = [{ name: 'main', volumeName: 'config', externalManaged: true, reconfigure }];
    const fields = { files: { main: {} }, liveParameters: { main: { a: '1' } }, parameterDefaults: () => 'default' };
    const { db } = await running({}, { configs }, fields);
    db.group.liveParameters = { main: { c: '3', b: '2' } };
    await db.settle();
    db.group.liveParameters = { main: { c: '3', b: 'bad' } };
    await db.settle();
    await expect(db.driver.converge(db.group, db.reports).run()).rejects.toThrow(ParameterRefused);
    db.group.liveParameters = { main: { c: '3', b: '2' } };
    await db.settle();
    expect(db.read('log')).toBe('a=default\nb=2\nc=3\nb=2\n');
  });

  test('names the files that have changed', async () => {
    const reconfigure = logged(
      '+$KB_CONFIG_FILES_CREATED -$KB_CONFIG_FILES_REMOVED $KB_CONFIG_FILES_UPDATED',
      onLeader,
    );
    const runtime = { containers: [{ name: 'main', volumeMounts: [{ name: 'config', mountPath: '/conf' }] }] };
    const definition = { runtime, configs: [{ name: 'main', volumeName: 'config' }] };
    const { db } = await running({ reconfigure }, definition, { files: { main: { a: '1', b: '2' } } });
    db.group.files = { main: { a: '', c: '3' } };
    await db.settle();
    expect(db.read('log')).toMatch(/^\+\/conf\/c -\/conf\/b \/conf\/a:e3b0c442\w{56}\n$/);
  });

  test('takes a load for done only if its dump succeeded too', async () => {
    const dataDump = script('head -c 3000000 /dev/zero; cat $SHARED/go', onLeader);
    const { db, setFates } = await running({ dataDump, dataLoad: script('wc -c >$SHARED/$KB_TARGET_POD_NAME.got') });
    setFates('stay', 'stay', 'stay', 'stay');
    const needsData = async () => (await db.look()).members.get('db-3').needsData;
    expect(await db.settle()).toContain('dataDump in db-0 exited with code 1');
    expect(await needsData()).toBe(true);
    db.write('go', '');
    await expect.poll(() => db.settle(), { timeout: 10_000 }).toBeUndefined();
    expect([await needsData(), db.read('db-3.got')]).toEqual([false, '3000000\n']);
  });
});

test.each([
  ['the higher version', [{ version: '100' }, { version: '90' }], 'db-0'],
  ['a version over none', [{ version: '0' }, {}], 'db-0'],
  ['the holder among equals', [{}, {}], 'db-1'],
  ['one that answers over one that does not', [{}, { doubtful: true }], 'db-0'],
])('an exclusive role goes to %s', (_, claims, winner) => {
  const members = [memberOf(0), memberOf(1)];
  members[1].pod.metadata.labels['kubeblocks.io/role'] = 'leader';
  const reports = new Map(claims.map((claim, index) => [`db-${index}`, { role: 'leader', ...claim }]));
  const group = { members, definition: { roles, lifecycleActions: { roleProbe } } };
  expect([...rolesOf(group, reports)]).toEqual([[winner, 'leader']]);
});
