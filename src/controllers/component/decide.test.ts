import { describe, expect, test } from 'vitest';
import { done } from '../../engines/engine.ts';
import { resolveCluster } from '../cluster/resolve.ts';
import { catalogueOf } from '../definitions/catalogue.ts';
import { secretOf } from './accounts.ts';
import { claimsOf } from './claims.ts';
import { decide } from './decide.ts';
import { relabel, roleLabelOf } from './relabel.ts';
import { judgeParameters } from './parameter-trial.ts';
import { generatePassword } from './password.ts';
import { podOf } from './pod.ts';
import { fitsOnceReplaced } from './quota.ts';
import { intentOf, situationOf } from './situation.ts';
import { statusOf } from './status.ts';

const volumeClaimTemplates = [{ name: 'data', spec: { resources: { requests: { storage: '1Gi' } } } }];
const READY = { conditions: [{ type: 'Ready', status: 'True' }], containerStatuses: [{ state: { running: {} } }] };
const CRASHED = {
  containerStatuses: [{ state: { terminated: { exitCode: 2, message: 'starting\nInvalid config, exiting\n' } } }],
};

function resolve(spec = {}) {
  const componentSpecs = [{ name: 'zk', componentDef: 'zookeeper', replicas: 3, volumeClaimTemplates, ...spec }];
  const cluster = {
    apiVersion: '',
    kind: '',
    metadata: { name: 'db' },
    spec: { terminationPolicy: 'Delete', componentSpecs },
  };
  return resolveCluster(cluster, catalogueOf([])).value.components[0];
}

/** An engine that reports what it is told to, and agrees to everything. */
function look(resolved, stored, members = {}, leader = 'db-zk-2') {
  const memberView = ({ name }) => [
    name,
    members[name] ?? { serving: true, counted: true, role: name === leader ? 'leader' : 'follower' },
  ];
  const driver = {
    view: (group) => ({ available: true, leader, members: new Map(group.members.map(memberView)) }),
    converge: () => done,
    mayStop: () => done,
    handOver: () => ({ kind: 'step', reason: 'Switchover', message: 'hand over' }),
  };
  return situationOf(
    intentOf(resolved, stored, 'cluster.local', []),
    { driver, reports: new Map(), informed: true },
    Date.now(),
  );
}

/** What is stored for a founded component whose pods were made from these specs. */
function running(specs = [{}, {}, {}], statuses = []) {
  const secrets = [secretOf(resolve(), { name: 'admin' }, 'secret')];
  const fresh = specs.map((spec) => look(resolve(spec), { pods: [], claims: [], services: [], secrets }));
  const pods = fresh.map(({ resolved, members, configuration }, index) => ({
    ...podOf(resolved, members[index], configuration, members[index].revisions),
    status: statuses[index] ?? READY,
  }));
  const claims = fresh[0].members.flatMap((member) => claimsOf(fresh[0].resolved, member));
  return {
    pods,
    claims,
    secrets,
    services: [],
    record: { ...fresh[0].record, founding: undefined, goodParameters: {} },
  };
}

const summary = (decision) => [decision.kind, ...(decision.members ?? []).map(({ name }) => name)].join(' ');
const edited = { env: [{ name: 'A', value: '1' }] };

describe('a rollout', () => {
  test('takes the followers first, and the leader only after a hand-over', () => {
    expect(summary(decide(look(resolve(edited), running())))).toBe('restart db-zk-1');
    expect(decide(look(resolve(edited), running([edited, edited, {}]))).message).toBe('hand over');
  });
  test('stops at a member that does not come back, or cannot be asked', () => {
    const stored = running([{}, edited, {}], [READY, CRASHED, READY]);
    expect(summary(decide(look(resolve(edited), stored, { 'db-zk-1': { serving: false } })))).toBe('done');
    expect(summary(decide(look(resolve(edited), running(), { 'db-zk-0': {} })))).toBe('done');
  });
  test('that is reverted replaces the broken member without waiting for it', () => {
    const stored = running([{}, edited, {}], [READY, CRASHED, READY]);
    expect(summary(decide(look(resolve(), stored, { 'db-zk-1': { serving: false } })))).toBe('restart db-zk-1');
  });
  test.each([
    { instanceUpdateStrategy: { type: 'OnDelete' } },
    { instanceUpdateStrategy: { rollingUpdate: { replicas: 1 } } },
    { podUpdatePolicy: 'StrictInPlace' },
  ])('is held back by %j', (policy) =>
    expect(summary(decide(look(resolve({ ...edited, ...policy }), running([{}, edited, {}]))))).toBe('done'),
  );
});

describe('a member that is scaled in', () => {
  const decision = (seen) => summary(decide(look(resolve({ replicas: 2 }), running(), { 'db-zk-2': seen }, 'db-zk-0')));

  test('goes once the engine no longer counts on it', () =>
    expect(decision({ counted: false })).toBe('remove db-zk-2'));
  test('stays while it does, and while that is unknown', () =>
    expect([decision({ counted: true }), decision({})]).toEqual(['done', 'done']));
});

describe('founding', () => {
  const founding = (stored, spec?) => look(resolve(spec), stored).group.founding;
  const { record, claims, ...rest } = running();

  test('never happens where volumes exist, even without a record', () =>
    expect(founding({ ...rest, pods: [], claims })).toBe(false));
  test('does not happen again when every volume is lost', () =>
    expect(founding({ ...rest, pods: [], claims: [], record })).toBe(false));
  test('happens for a new Component whose kept volumes were deleted', () => {
    expect(founding({ ...rest, pods: [], claims: [], record: { ...record, owner: 'another' } })).toBe(true);
  });
  test('keeps the list of founders when the spec changes meanwhile', () => {
    const { members } = look(resolve({ replicas: 1 }), { ...rest, claims, record: { ...record, founding: {} } });
    expect(members.map(({ fate }) => fate)).toEqual(['stay', 'stay', 'stay']);
  });
});

test('a leader that cannot be asked keeps its label only until another leads', () => {
  const stored = running();
  stored.pods[0].metadata.labels['kubeblocks.io/role'] = 'leader';
  const label = (leader) => {
    const situation = look(resolve(), stored, { 'db-zk-0': {} }, leader);
    return roleLabelOf(situation, situation.members[0]);
  };
  expect([label('nobody'), label('db-zk-1')]).toEqual(['leader', undefined]);
});

test('a leader that has stepped down keeps its label through the hand-over, until its heir leads', () => {
  const stored = running();
  stored.pods[0].metadata.labels['kubeblocks.io/role'] = 'leader';
  const label = (leader, isHandingOver) => {
    const situation = look(resolve(), stored, {}, leader);
    return roleLabelOf(situation, situation.members[0], isHandingOver);
  };
  expect([label('nobody', true), label('nobody', false), label('db-zk-1', true)]).toEqual([
    'leader',
    'follower',
    'follower',
  ]);
});

test('no pod is relabelled until the leader has been, and then all are, even if that failed', async () => {
  const [asked, leaderPatch] = [[], Promise.withResolvers()];
  const patch = (_, { metadata: { name } }) => (asked.push(name) === 1 ? leaderPatch.promise : undefined);
  const labelling = relabel({ patch }, look(resolve(), running()), false);
  expect(asked).toEqual(['db-zk-2']);
  leaderPatch.reject(new Error('refused'));
  await expect(labelling).rejects.toThrow('refused');
  expect(asked).toEqual(['db-zk-2', 'db-zk-0', 'db-zk-1']);
});

test("parameters that a member crashes with are rejected in the server's words, and the last good ones return", () => {
  const bad = { configs: [{ name: 'zookeeper-config', variables: { syncLimit: '9' } }] };
  const stored = running([{}, bad, {}], [READY, CRASHED, READY]);
  const down = { 'db-zk-1': { serving: false } };
  const record = judgeParameters(look(resolve(bad), stored, down), { applied: true });
  expect(record.rejected.message).toBe('db-zk-1 exited with code 2 (Error): Invalid config, exiting');
  const after = look(resolve(bad), { ...stored, record }, down);
  expect([after.group.parameters, summary(decide(after))]).toEqual([{}, 'restart db-zk-1']);
});

test('a password follows its config, and repeats only with a seed', () => {
  const password = generatePassword({
    length: 20,
    numDigits: 3,
    numSymbols: 2,
    symbolCharacters: '_',
    letterCase: 'LowerCases',
  });
  expect([/\d/g, /_/g, /[a-z]/g].map((pattern) => password.match(pattern).length)).toEqual([3, 2, 15]);
  expect(generatePassword()).not.toBe(generatePassword());
  expect(generatePassword({ seed: 'a' })).toBe(generatePassword({ seed: 'a' }));
});

test("losing one claim dooms none of the member's others", () => {
  const stored = running();
  const [lost] = stored.claims;
  stored.claims = [
    { ...lost, status: { phase: 'Lost' } },
    { ...lost, metadata: { ...lost.metadata, name: 'other' } },
  ];
  const { kind, members } = decide(look(resolve(), stored));
  expect([kind, members[0].doomedClaims.map(({ metadata }) => metadata.name)]).toEqual(['rebuild', ['data-db-zk-0']]);
});

test('a pod that its node has just turned away is not made again at once', () => {
  const decisionAfter = (ms) => {
    const stored = running(undefined, [{ phase: 'Failed', reason: 'OutOfcpu' }]);
    stored.pods[0].metadata.creationTimestamp = new Date(Date.now() - ms).toISOString();
    return summary(decide(look(resolve(), stored, { 'db-zk-0': {} })));
  };
  expect([decisionAfter(1000), decisionAfter(60_000)]).toEqual(['done', 'restart db-zk-0']);
});

test('a pod is replaced under a full quota only if its successor will fit', () => {
  const old = { spec: { containers: [{ resources: { limits: { memory: '1Gi' } } }] } };
  const refusal = (size) =>
    `exceeded quota: q, requested: limits.memory=${size},pods=1, used: limits.memory=3Gi,pods=3, limited: limits.memory=3Gi,pods=3`;
  expect([fitsOnceReplaced(refusal('1Gi'), old), fitsOnceReplaced(refusal('2Gi'), old)]).toEqual([true, false]);
});

test.each([
  [done, 'NothingLeftToDo'],
  [{ kind: 'wait', message: 'Waiting for a quorum' }, 'Waiting'],
  [{ kind: 'step', message: 'Making db-zk-0 a voter' }, 'Creating'],
])('with a member down, the status tells whether the engine has work left: %j', (decision, reason) => {
  const situation = look(resolve(), running(), { 'db-zk-1': { serving: false } });
  const { conditions } = statusOf(situation, { decision, silenceOf: () => undefined });
  expect(conditions.find(({ type }) => type === 'Healthy')).toMatchObject({ status: 'False', reason });
});
