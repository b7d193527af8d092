// A detached action on all pods of all shards. The controller and the drivers are real; the pods exist only in memory.
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { memberOf, script } from '../../../test/support/local-pods.ts';
import { ANNOTATION, LABEL } from '../../api/labels.ts';
import { ScriptedDriver } from '../../engines/scripted/driver.ts';
import { ConnectionError } from '../../kube/errors.ts';
import { ShardActions } from './shard-actions.ts';

const shardRemove = script('move', {
  nonBlocking: true,
  timeoutSeconds: 3600,
  targetShardSelector: 'All',
  targetPodSelector: 'All',
});
const patiently = { timeout: 100_000 };

/** As in a real pod, a job is started unless one of its name is there. Now and then an exchange is lost. */
function fakePods() {
  const pods = { jobs: new Set<string>(), asked: new Set<string>(), running: new Set<string>(), open: 0, mostOpen: 0 };
  let exchanges = 0;
  async function exec({ metadata: { name } }, { stdin, stdout }) {
    pods.mostOpen = Math.max(pods.mostOpen, ++pods.open);
    const job = /shardRemove-sharding-\w+/.exec(await text(stdin))[0];
    pods.open--;
    if (++exchanges % 97 === 3) throw new ConnectionError('reset');
    if (!pods.jobs.has(`${name} ${job}`)) pods.running.add(name);
    pods.jobs.add(`${name} ${job}`);
    pods.asked.add(name);
    stdout.write(pods.running.has(name) ? 'running\n' : '0\n');
    return 0;
  }
  return Object.assign(pods, { exec });
}

/** Removes the last shard, with a new operator halfway. Returns all that was written to the API server. */
async function removeOneOf(count: number) {
  const pods = fakePods();
  const cluster = { kind: 'Cluster', metadata: { name: 'db', uid: 'db' }, spec: {} };
  const shards = Array.from({ length: count }, (_, index) => {
    const name = `db-${String(index).padStart(4, '0')}`;
    return {
      kind: 'Component',
      metadata: { name, uid: name, labels: { [LABEL.sharding]: 's' }, annotations: {} },
      spec: {},
    };
  });
  const monitorOf = ({ name: shard }) => {
    const members = [0, 1, 2].map((ordinal) => memberOf(ordinal, { name: `${shard}-${ordinal}` }));
    for (const { name, pod } of members) pod.metadata.name = name;
    const group = { members, memory: {}, accounts: {}, peers: [] };
    return { driver: new ScriptedDriver(pods), heard: { group, reports: new Map() } };
  };
  const monitors = new Map(shards.map(({ metadata }) => [metadata, monitorOf(metadata)]));
  const writes: string[] = [];
  const deleted: string[] = [];
  const store = {
    confirms: async () => true,
    delete: async (_kind, { metadata }) => deleted.push(metadata.name),
    async patch(_kind, object, patch) {
      writes.push(JSON.stringify(patch));
      object.metadata.annotations = { ...object.metadata.annotations, ...patch.metadata.annotations };
      return object;
    },
  };
  const startOperator = () => new ShardActions({ store, monitors, record() {} }, () => {});
  let operator = startOperator();
  onTestFinished(() => operator.close());
  const reconcileUntil = (holds: () => boolean) =>
    expect
      .poll(
        () => operator.advance(cluster, { shardRemove }, shards.slice(0, -1), shards.slice(-1)).then(holds),
        patiently,
      )
      .toBe(true);

  await reconcileUntil(() => pods.running.size === count * 3);
  operator.close();
  operator = startOperator();
  pods.asked.clear();
  pods.running = new Set(['db-0000-1']);
  await reconcileUntil(() => pods.asked.size === count * 3);
  expect(deleted).toEqual([]);
  pods.running.clear();
  await reconcileUntil(() => deleted.length > 0);

  expect(deleted).toEqual([shards.at(-1).metadata.name]);
  expect(pods.jobs.size).toBe(count * 3);
  expect(pods.mostOpen).toBeLessThanOrEqual(32);
  return writes;
}

test(
  'shardRemove starts once in each of 2,048 × 3 pods, and stores no more than for two shards',
  patiently,
  async () => {
    const [few, many] = [await removeOneOf(2), await removeOneOf(2048)];
    expect(many.filter((write) => write.includes(ANNOTATION.drain))).toHaveLength(2);
    expect(many.map(({ length }) => length)).toEqual(few.map(({ length }) => length));
  },
);
