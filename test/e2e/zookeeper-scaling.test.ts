// One ensemble grows, shrinks and changes its voters under a writing client. Each test starts where the last one ended.
import { beforeAll, expect, test } from 'vitest';
import { Pod } from '../../src/api/core.ts';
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
import { killOperator } from '../support/operator.ts';
import { expectEnsemble, expectNoWriteLost, expectRolesToMatch } from '../support/zookeeper-checks.ts';
import { serverOf, startZooKeeperWriter, zookeeperSpec } from '../support/zookeeper.ts';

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

test('a new operator pod restarts no database', async () => {
  await withoutRestart(async () => {
    await killOperator();
    // Once this edit is in force, the new operator has judged every pod.
    await changeComponent(cluster, { labels: { seen: 'again' } });
  });
  expect((await podsOf(cluster)).map(({ metadata }) => metadata.labels.seen)).toEqual(Array(5).fill('again'));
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
