import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { localPods, memberOf, script } from '../../../test/support/local-pods.ts';
import { CalledOff } from '../engine.ts';
import { perform } from './perform.ts';
import { RoleWatch } from './role-watch.ts';

const SHELLS = [['dash'], ['bash', '--norc', '--posix'], ['busybox', 'sh']].filter(
  ([program, ...flags]) => spawnSync(program, [...flags, '-c', ':']).status === 0,
);
const soon = { timeout: 10_000 };

function sceneOf(fields = {}, leader = 'db-1') {
  const members = [0, 1, 2].map((ordinal) => memberOf(ordinal));
  const views = members.map(({ name }) => [name, { serving: true, role: name === leader ? 'leader' : 'follower' }]);
  return { group: { members, accounts: {}, peers: [], ...fields }, view: { leader, members: new Map(views) } };
}

function setUp(shell?: string[]) {
  const pods = localPods(shell);
  const run = (action, call = {}, scene = sceneOf(), signal = new AbortController().signal) =>
    perform(pods.access, scene, { name: 'act', action, ...call }, signal);
  return { ...pods, run };
}

function isAlive(pid = ''): boolean {
  try {
    return !readFileSync(`/proc/${pid.trim()}/stat`, 'utf8').includes(') Z');
  } catch {
    return false;
  }
}

describe.skipIf(process.platform !== 'linux').each(SHELLS)('under %s', (...shell) => {
  test('values arrive as they are, and none is in the command', async () => {
    const { run, read, commands } = setUp(shell);
    const value = `it's "$(touch $SHARED/ran)" \`id\`\n\\n é $nl\n`;
    const action = script('printf %s "$SECRET|$1" >$SHARED/got', {}, { args: ['name'] });
    await run(action, { variables: { SECRET: value, 'not-a-name': 'x' }, args: [value] });
    expect([read('got'), read('ran')]).toEqual([`${value}|${value}`, undefined]);
    expect(commands.flat().join()).not.toMatch(/SECRET|touch/);
  });

  test('a timeout kills the command and what it started', async () => {
    const { run, read } = setUp(shell);
    const action = script('sleep 60 & echo $! >$SHARED/child; echo stuck; wait', { timeoutSeconds: 1 });
    await expect(run(action)).rejects.toThrow('act in db-0 was killed after 1 s: stuck');
    await expect.poll(() => isAlive(read('child'))).toBe(false);
  });

  test('a detached job is started once, whoever asks and wherever its role has gone', async () => {
    const { run, read, write } = setUp(shell);
    const action = script('echo $POD >>$SHARED/starts; until [ -e $SHARED/go ]; do sleep 0.05; done', {
      nonBlocking: true,
      targetPodSelector: 'Role',
      matchingKey: 'leader',
    });
    const call = { run: { id: 'a', since: Date.now() } };
    const first = new AbortController();
    const interrupted = run(action, call, sceneOf(), first.signal).catch(() => {});
    await expect.poll(() => read('starts'), soon).toBe('db-1\n');
    first.abort();
    await interrupted;
    const resumed = run(action, call, sceneOf({}, 'db-2'));
    write('go', '');
    await resumed;
    await run(action, { run: { id: 'a', since: 0 } });
    expect(read('starts')).toBe('db-1\n');
  });

  test('a role probe speaks when its answer changes, on one stream, and ends with it', async () => {
    const { access, write, read, commands } = setUp(shell);
    const probe = script('echo >>$SHARED/runs; cat $SHARED/role', { periodSeconds: 1 });
    let changes = 0;
    const watch = new RoleWatch(() => changes++);
    onTestFinished(() => watch.close());
    const ask = () => watch.settle(true, AbortSignal.timeout(5000)).then(() => watch.report());
    write('role', 'Follower\n');
    const { group } = sceneOf();
    watch.ensure({ access, group, target: group.members[0], seconds: 5 }, probe);
    for (let asks = 0; asks < 20; asks++) expect(await ask()).toMatchObject({ role: 'follower' });
    expect(read('runs')?.length).toBeGreaterThanOrEqual(20);
    expect(changes).toBe(1);

    write('role', 'leader\n7');
    await expect.poll(() => watch.report(), soon).toMatchObject({ role: 'leader', version: '7' });
    write('role', 'follower 6');
    expect(await ask()).toMatchObject({ role: 'leader', doubtful: false });
    write('role', 'cannot connect to server');
    expect(await ask()).toMatchObject({ role: 'leader', doubtful: true });
    expect(commands).toHaveLength(1);
  });
});

test('a role is doubted when its stream falls silent, and at last is unknown', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  let streams = 0;
  const exec = (_pod, { stdout }) => new Promise(() => streams++ === 0 && stdout.write('0 0 leader\0'));
  const { group } = sceneOf();
  const watch = new RoleWatch(() => {});
  const reportAfter = (seconds: number) => {
    vi.advanceTimersByTime(seconds * 1000);
    watch.ensure({ access: { exec }, group, target: group.members[0], seconds: 5 }, script(':'));
    return watch.report();
  };
  expect([reportAfter(0), reportAfter(600)]).toMatchObject([{ role: 'leader' }, { doubtful: false }]);
  watch.stir();
  expect([reportAfter(4), reportAfter(30)]).toMatchObject([{ doubtful: true }, { doubtful: true }]);
  expect(() => reportAfter(16)).toThrow('has stopped answering');
  expect(streams).toBe(2);
});

describe.skipIf(process.platform !== 'linux')('a call', () => {
  test.each([
    [{}, 'db-2'],
    [{ targetPodSelector: 'Any' }, 'db-0'],
    [{ targetPodSelector: 'All' }, 'db-0 db-1 db-2'],
    [{ targetPodSelector: 'Role', matchingKey: 'leader' }, 'db-1'],
    [{ targetPodSelector: 'Ordinal', matchingKey: '0' }, 'db-0'],
  ])('with %j runs in %s', async (selector, pods) => {
    const { run, read } = setUp();
    await run(script('printf "%s " $POD >>$SHARED/pods', {}, selector), { subject: 'db-2' });
    expect(read('pods')).toBe(`${pods} `);
  });

  test('waits for its target and its precondition', async () => {
    const { run, commands } = setUp();
    const scene = sceneOf({}, 'nobody');
    scene.group.members[2].pod.status.conditions = [];
    const onLeader = script(':', { targetPodSelector: 'Role', matchingKey: 'leader' });
    await expect(run(onLeader, {}, scene)).rejects.toThrow('waiting for a member with the role leader');
    await expect(run(script(':', { preCondition: 'RuntimeReady' }), {}, scene)).rejects.toThrow('db-2 to be ready');
    expect(commands).toEqual([]);
  });

  test("has its own variables win, then the actions' and the pod's, then the definition's", async () => {
    const { run, read } = setUp();
    const scene = sceneOf({ variables: { KB_X: 'var', OWN: 'var', POD: 'var', OTHER: 'var' } });
    const layout = JSON.stringify({ env: ['OWN'], fixed: ['POD'] });
    scene.group.members[0].pod.metadata.annotations['keelson.dev/actions'] = layout;
    await run(script('echo "${KB_X-unset},$OWN,$POD,$OTHER" >$SHARED/got'), { variables: { KB_X: '' } }, scene);
    expect(read('got')).toBe(',aliased,db-0,var\n');
  });

  test('is retried as its policy says, and its failure shows no password', async () => {
    const { run, read } = setUp();
    const action = script('echo >>$SHARED/tries; set -x; : other-secret; echo "no: hunter2" >&2; exit 3', {
      retryPolicy: { maxRetries: 2 },
    });
    const scene = sceneOf({ accounts: { root: { password: 'hunter2' } } });
    await expect(run(action, {}, scene)).rejects.toThrow(/^act in db-0 exited with code 3: no: \*\*\*$/);
    expect(read('tries')).toBe('\n\n\n');
  });

  test('is not run beside the same one from an earlier operator', async () => {
    const { run, read, write } = setUp();
    const action = script('echo >>$SHARED/starts; until [ -e $SHARED/go ]; do sleep 0.05; done');
    const first = run(action);
    await expect.poll(() => read('starts'), soon).toBe('\n');
    await expect(run(action)).rejects.toThrow('an earlier act is still running in db-0');
    write('go', '');
    await first;
  });

  test('that is detached has one budget for all its attempts', async () => {
    const { run, read } = setUp();
    const action = script('echo >>$SHARED/tries; sleep 60', {
      nonBlocking: true,
      timeoutSeconds: 60,
      retryPolicy: { maxRetries: 5 },
    });
    const call = { run: { id: 'a', since: Date.now() - 58_000 } };
    await expect(run(action, call)).rejects.toThrow('has no time left of its 60 s');
    expect(read('tries')).toBe('\n');
  });

  test('that is called off is killed', async () => {
    const { run, read } = setUp();
    const calloff = new AbortController();
    const action = script('echo $$ >$SHARED/pid; sleep 60', { nonBlocking: true });
    const running = run(action, { run: { id: 'a', since: Date.now() } }, sceneOf(), calloff.signal).catch(() => {});
    await expect.poll(() => isAlive(read('pid') || 'none'), soon).toBe(true);
    calloff.abort(new CalledOff());
    await running;
    await expect.poll(() => isAlive(read('pid'))).toBe(false);
  });

  test('over HTTP fills in its templates, and takes only 2xx for success', async () => {
    const seen = [];
    const answer = async (request, reply) => {
      seen.push([request.method, request.url, request.headers['x-user'], await text(request)]);
      if (request.url !== '/hang') reply.writeHead(request.url === '/join' ? 204 : 409).end('no quorum');
    };
    const server = createServer((request, reply) => void answer(request, reply)).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const { run } = setUp();
    const headers = [{ name: 'x-user', value: '{{ .USER }}' }];
    const http = { port: String(server.address().port), method: 'POST', headers, body: '{{ .WHO | upper }}' };
    const send = (path) =>
      run(
        { http: { ...http, path }, timeoutSeconds: 1 },
        { variables: { WHO: 'db-2' } },
        sceneOf({ variables: { USER: 'me', WHO: 'other' } }),
      );
    await send('/join');
    expect(seen).toEqual([['POST', '/join', 'me', 'DB-2']]);
    await expect(send('/other')).rejects.toThrow('got status 409: no quorum');
    await expect(send('/hang')).rejects.toThrow('got no answer within 1 s');
  });
});
