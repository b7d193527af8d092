// One ensemble grows, shrinks and changes its voters under a writing client. Each test starts where the last one ended.
import { beforeAll, expect, test } from 'vitest';
import { ConfigMap, Pod } from '../../src/api/core.ts';
import {
  changeComponent,
  claimsOf,
  createCluster,
  editComponent,
  incarnationsOf,
  partsOf,
  podsOf,
  untilPhase,
} from '../support/clusters.ts';
import { historyOf } from '../support/history.ts';
import { useNamespace } from '../support/namespace.ts';
import { killOperator, upgradeOperator } from '../support/operator.ts';
import { client } from '../support/sandbox.ts';
import { expectEnsemble, expectNoWriteLost, expectRolesToMatch } from '../support/zookeeper-checks.ts';
import { fourLetters, serverOf, startZooKeeperWriter, zookeeperSpec } from '../support/zookeeper.ts';

const cluster = { namespace: useNamespace('zookeeper-scaling'), name: 'zk' };
const server = (ordinal) => serverOf(cluster, ordinal);
const voters = (count) => ({ configs: [{ name: 'zookeeper-dynamic-config', variables: { voters: String(count) } }] });
let writer;

beforeAll(async () => {
  await createCluster(cluster, zookeeperSpec({ replicas: 1 }));
  await untilPhase(cluster);
  writer = await startZooKeeperWriter(cluster);
});

/** Makes a change, after which each server that was there before and still is must be the very same process. */
async function withoutRestart(change) {
  const before = await incarnationsOf(cluster);
  await change();
  const after = await incarnationsOf(cluster);
  const survivors = Object.keys(after).filter((name) => name in before);
  expect(survivors).not.toEqual([]);
  expect(survivors.map((name) => after[name])).toEqual(survivors.map((name) => before[name]));
}

const change = (fields) => withoutRestart(() => changeComponent(cluster, fields));

test('one server grows to three voters with no restart', async () => {
  await expectEnsemble(cluster, [0]);
  await change({ replicas: 3 });
  await expectEnsemble(cluster, [0, 1, 2]);
  await expectNoWriteLost(writer, server(2));
});

test('ordinals 3 and up join as observers', async () => {
  await change({ replicas: 5 });
  await expectEnsemble(cluster, [0, 1, 2], [3, 4]);
  await expectRolesToMatch(cluster);
  await expectNoWriteLost(writer, server(4));
});

test('five shrink to three, and the claims of the two go with them', async () => {
  await change({ replicas: 3 });
  await expectEnsemble(cluster, [0, 1, 2]);
  await expect.poll(() => claimsOf(cluster)).toHaveLength(6);
  await expectNoWriteLost(writer, server(0), server(1), server(2));
});

test('killing the operator in mid-scale changes nothing in the result', async () => {
  await withoutRestart(async () => {
    using pods = await historyOf(Pod, partsOf(cluster));
    await editComponent(cluster, { replicas: 5 });
    await pods.first('the first new pod', ({ type }) => type === 'ADDED');
    await killOperator();
    await untilPhase(cluster);
  });
  await expectEnsemble(cluster, [0, 1, 2], [3, 4]);
  await expectNoWriteLost(writer, server(3));
});

test('a new build of the operator, with another start script and another default, restarts no database', async () => {
  const [remark, setting] = ['# Of a later build.', 'maxSessionTimeout=41000'];
  // Once such an edit is in force, the operator has judged every pod.
  const judgePods = (seen) => changeComponent(cluster, { labels: { seen } });
  const files = async () => JSON.stringify(await client.list(ConfigMap, partsOf(cluster)));
  await withoutRestart(async () => {
    {
      await using _ = await upgradeOperator({ 'zookeeper-start.sh': remark, 'zoo.cfg': setting });
      for (const text of [remark, setting]) await expect.poll(files).toContain(text);
      await judgePods('upgraded');
      expect(await fourLetters(server(0), 'conf')).toMatch(/^maxSessionTimeout=(?!41000)/m);
    }
    await expect.poll(files).not.toContain(remark);
    await judgePods('downgraded');
  });
  for (const { metadata } of await podsOf(cluster)) expect(metadata.labels.seen).toBe('downgraded');
  await expectNoWriteLost(writer, server(0));
});

test('the number of voters goes from three to five, and back, live', async () => {
  await change(voters(5));
  await expectEnsemble(cluster, [0, 1, 2, 3, 4]);
  await change(voters(3));
  await expectEnsemble(cluster, [0, 1, 2], [3, 4]);
  await expectRolesToMatch(cluster);
  await expectNoWriteLost(writer, server(4));
});

test('the lowest observer takes the place of a voter that is taken offline', async () => {
  await change({ replicas: 4, offlineInstances: [server(0).name] });
  await expectEnsemble(cluster, [1, 2, 3], [4]);
  await expectRolesToMatch(cluster);
  await expectNoWriteLost(writer, server(3));
});
