// Lifecycle actions in real pods. The actions write down what they were given, and wait for files that the tests make.
import { beforeAll, describe, expect, test } from 'vitest';
import { Pod } from '../../src/api/core.ts';
import { Cluster, ShardingDefinition } from '../../src/api/kinds.ts';
import { LABEL } from '../../src/api/labels.ts';
import {
  claimsOf,
  claimTemplate,
  createCluster,
  editCluster,
  editComponent,
  incarnationsOf,
  namesOf,
  podsOf,
  rolesOf,
  untilMessage,
  untilPhase,
  waitOn,
} from '../support/clusters.ts';
import { script } from '../support/local-pods.ts';
import { useNamespace } from '../support/namespace.ts';
import { killOperator } from '../support/operator.ts';
import { useDefinition, usePlainDefinition } from '../support/plain.ts';
import { runInPod } from '../support/pods.ts';
import { requestsFor } from '../support/requests.ts';
import { client, uniqueName } from '../support/sandbox.ts';

const note = (file: string, words = '') => `echo "${words}" >>/data/${file}`;
const needs = (file: string) => `[ -e /data/${file} ] || { echo "no ${file}"; exit 1; }`;
const onLeader = { targetPodSelector: 'Role', matchingKey: 'leader' } as const;
const SWITCHOVER = ['CURRENT_NAME', 'CURRENT_FQDN', 'ROLE', 'CANDIDATE_NAME', 'CANDIDATE_FQDN'].map(
  (name) => `KB_SWITCHOVER_${name}`,
);
const RUNTIME = [...SWITCHOVER, 'KB_JOIN_MEMBER_POD_NAME', 'KB_ADD_SHARD_NAME', 'KB_REMOVE_SHARD_NAME'];
/** Each of these has to lose against the variable that a call sets. */
const rivals = RUNTIME.map((name) => ({ name, value: 'rival' }));

const roles = [{ name: 'leader', isExclusive: true }, { name: 'follower' }];
const roleProbe = script('cat /data/role || case $HOSTNAME in *-0) echo leader ;; *) echo follower ;; esac', {
  periodSeconds: 1,
});
const componentDef = usePlainDefinition(uniqueName('acting'), {
  roles,
  vars: [...rivals, { name: 'UNRELATED', value: 'kept' }],
  lifecycleActions: {
    roleProbe,
    postProvision: script(
      note('provisions', '$(valkey-cli --version)'),
      {},
      { image: 'docker.io/valkey/valkey:9.1.0' },
    ),
    switchover: script(
      `${note('switchovers', [...SWITCHOVER, 'UNRELATED'].map((name) => `\${${name}-unset}`).join())}; echo follower >/data/role`,
      {},
      { env: rivals },
    ),
    memberJoin: script(
      `[ -e /data/may-join ] || { sleep 600 & ${note('sleepers', '$!')}; wait; }; ${note('joins', '$KB_JOIN_MEMBER_POD_NAME')}`,
      { ...onLeader, timeoutSeconds: 1 },
    ),
    dataDump: script('cat /data/payload', onLeader),
    dataLoad: script('cat >/data/payload'),
    memberLeave: { ...onLeader, http: { port: 'http', path: '/may-leave' } },
    preTerminate: script(needs('may-end'), onLeader),
  },
});
const shardDef = usePlainDefinition(uniqueName('part'), {
  roles,
  vars: rivals,
  lifecycleActions: { roleProbe, switchover: script('echo follower >/data/role') },
});
const shardingDef = useDefinition(ShardingDefinition, uniqueName('parts'), {
  template: { compDef: shardDef },
  lifecycleActions: {
    postProvision: script(note('journal', 'postProvision'), onLeader),
    shardAdd: script(note('journal', 'add $KB_ADD_SHARD_NAME'), onLeader),
    shardRemove: script(`${note('removals', '$KB_REMOVE_SHARD_NAME')}; until [ -e /data/go ]; do sleep 0.2; done`, {
      nonBlocking: true,
      timeoutSeconds: 600,
      targetShardSelector: 'All',
      targetPodSelector: 'All',
    }),
    preTerminate: script(needs('may-end'), onLeader),
  },
});
const namespace = useNamespace('actions');

const sh = async (name: string, text: string) => (await runInPod({ namespace, name }, ['sh', '-c', text])).trim();
const linesOf = async (name: string, file: string) =>
  (await sh(name, `cat /data/${file} 2>/dev/null; :`)).split('\n').filter(Boolean);

async function endsOnceAllowed(cluster, leader: string): Promise<void> {
  await client.delete(Cluster, cluster);
  const said = async () => (await client.get(Cluster, cluster))?.status?.message;
  await expect.poll(said).toMatch(/preTerminate.* exited with code 1: no may-end.*skip-pre-terminate=true/);
  await sh(leader, ': >/data/may-end');
  await waitOn(cluster, 'its deletion', async () => !(await client.get(Cluster, cluster)));
}

describe('a component', () => {
  const cluster = { namespace, name: 'db' };
  const requests = requestsFor(client, cluster);
  const [zero, one, two] = ['db-web-0', 'db-web-1', 'db-web-2'];
  const hostOf = (name: string) => `${name}.db-web-headless.${namespace}.svc.cluster.local`;

  beforeAll(async () => {
    await createCluster(cluster, {
      componentSpecs: [
        { name: 'web', componentDef, replicas: 2, env: rivals, volumeClaimTemplates: [claimTemplate('data')] },
      ],
    });
    await untilPhase(cluster);
  });

  test("runs postProvision once, in an image of its own and on the server's volumes", async () => {
    const lines = await Promise.all([zero, one].map((name) => linesOf(name, 'provisions')));
    expect(lines.flat()).toEqual([expect.stringMatching(/^valkey-cli 9\.1\.0/)]);
  });

  test.each([
    ['no candidate', zero, one, undefined],
    ['a candidate', one, zero, zero],
  ])(
    'gives a switchover with %s its own variables, over all others of their names',
    async (_, from, to, candidateName) => {
      const switchover = [{ componentName: 'web', instanceName: from, candidateName }];
      const request = await requests.make({ type: 'Switchover', switchover });
      await expect.poll(() => linesOf(from, 'role')).toEqual(['follower']);
      await sh(to, 'echo leader >/data/role');
      await requests.endsAs(request, 'Succeed');
      const candidate = candidateName ? [to, hostOf(to)] : ['', ''];
      expect(await linesOf(from, 'switchovers')).toEqual([[from, hostOf(from), 'leader', ...candidate, 'kept'].join()]);
      expect(await rolesOf(cluster)).toEqual({ [from]: 'follower', [to]: 'leader' });
    },
  );

  test('puts back a role label that is lost', async () => {
    await client.patch(Pod, { namespace, name: zero }, { metadata: { labels: { [LABEL.role]: null } } });
    await expect.poll(() => rolesOf(cluster)).toEqual({ [zero]: 'leader', [one]: 'follower' });
  });

  test("copies the leader's data to a newcomer, and kills a join that overruns with all that it started", async () => {
    const sum = 'sha256sum </data/payload';
    const sent = await sh(zero, `head -c 3000000 /dev/urandom >/data/payload; ${sum}`);
    await editComponent(cluster, { replicas: 3 });
    await untilMessage(cluster, /memberJoin in db-web-0 was killed after 1 s/);
    await sh(zero, ': >/data/may-join');
    await untilPhase(cluster);
    expect(await sh(two, sum)).toBe(sent);
    expect(new Set(await linesOf(zero, 'joins'))).toEqual(new Set([two]));
    expect(await linesOf(zero, 'sleepers')).not.toEqual([]);
    expect(await sh(zero, 'ps -o args')).not.toContain('sleep 600');
  });

  test('keeps a member and its volume until its leave, a request, has succeeded', async () => {
    const before = await incarnationsOf(cluster);
    await editComponent(cluster, { replicas: 2 });
    await untilMessage(cluster, /memberLeave in db-web-0 got status 404/);
    expect(await incarnationsOf(cluster)).toEqual(before);
    await sh(zero, ': >/data/may-leave');
    await untilPhase(cluster);
    await expect.poll(async () => namesOf(await claimsOf(cluster))).toEqual([`data-${zero}`, `data-${one}`]);
  });

  test.runIf(process.env.KEELSON_TEST_LONG)('gives a member that is rebuilt its data again, and joins it', async () => {
    await sh(zero, 'echo later >/data/payload');
    const rebuildFrom = [{ componentName: 'web', inPlace: true, instances: [{ name: one }] }];
    await requests.run({ type: 'RebuildInstance', rebuildFrom });
    expect(await linesOf(one, 'payload')).toEqual(['later']);
    expect(await linesOf(one, 'switchovers')).toEqual([]);
    expect(await linesOf(zero, 'joins')).toContain(one);
  });

  test('is deleted only after its preTerminate', () => endsOnceAllowed(cluster, zero));
});

describe('a sharding', () => {
  const cluster = { namespace, name: 'big' };
  const reshard = (shards: number) => editCluster(cluster, (spec) => void (spec.shardings[0].shards = shards));

  test('runs postProvision once, and shardAdd only for a shard that comes later', async () => {
    const template = { replicas: 2, volumeClaimTemplates: [claimTemplate('data')] };
    await createCluster(cluster, { shardings: [{ name: 's', shardingDef, shards: 1, template }] });
    await untilPhase(cluster);
    await reshard(2);
    await untilPhase(cluster);
    const journals = namesOf(await podsOf(cluster)).map((name) => linesOf(name, 'journal'));
    expect(await Promise.all(journals)).toEqual([['postProvision'], [], ['add big-s-001'], []]);
  });

  test('switches over within a shard when the request names the sharding', async () => {
    const requests = requestsFor(client, cluster);
    const [from, to] = ['big-s-001-0', 'big-s-001-1'];
    const request = await requests.make({
      type: 'Switchover',
      switchover: [{ componentName: 's', instanceName: from }],
    });
    await expect.poll(() => linesOf(from, 'role')).toEqual(['follower']);
    await sh(to, 'echo leader >/data/role');
    await requests.endsAs(request, 'Succeed');
    expect(Object.values(await rolesOf(cluster))).toEqual(['leader', 'follower', 'follower', 'leader']);
  });

  test('starts a detached shardRemove once in every pod, though the operator is killed', async () => {
    const pods = namesOf(await podsOf(cluster));
    const starts = (names: string[]) => Promise.all(names.map((name) => linesOf(name, 'removals')));
    await reshard(1);
    await expect.poll(() => starts(pods)).toEqual(pods.map(() => ['big-s-001']));
    const probes = () => sh(pods[0], `ps -o ppid,pid,args | awk '$1 == 0 && /keelson-roleProb[e]/ { print $2 }'`);
    const oldProbe = await probes();

    await killOperator();
    // The old operator's probe ends with its stream, and the new one's shows that it has taken over.
    await waitOn(cluster, 'one new probe', async () => /^\d+$/.test(await probes()) && (await probes()) !== oldProbe);
    const [last, ...others] = pods;
    for (const name of others) await sh(name, ': >/data/go');
    await untilMessage(cluster, /Running shardRemove for big-s-001/);
    expect(await starts(pods)).toEqual(pods.map(() => ['big-s-001']));
    await sh(last, ': >/data/go');
    await untilPhase(cluster);
    expect(namesOf(await podsOf(cluster))).toEqual(pods.slice(0, 2));
    expect(await starts(pods.slice(0, 2))).toEqual([['big-s-001'], ['big-s-001']]);
  });

  test('is deleted only after its preTerminate', () => endsOnceAllowed(cluster, 'big-s-000-0'));
});
