// Two region servers and two masters, on one ZooKeeper server and an HDFS that are never harmed.
import { isReady } from '../../../src/api/pod-state.ts';
import { createCluster, podsOf, untilPhase, waitOn } from '../../../test/support/clusters.ts';
import { hbaseSpec, liveServersOf, startHBaseWriter } from '../../../test/support/hbase.ts';
import { startHdfs } from '../../../test/support/hdfs.ts';
import { endpointsOf } from '../../../test/support/pods.ts';
import type { Located } from '../../../test/support/sandbox.ts';
import type { Scene, Subject } from '../subject.ts';

/** In place of 40 s, so that a cut of the usual length outlasts a server's session. */
const SESSION = { 'zookeeper.session.timeout': '10000' };

type Servers = Awaited<ReturnType<Awaited<ReturnType<typeof startHBaseWriter>>['servers']>>;

const aimAt =
  (choose: (servers: Servers) => string | undefined) =>
  async (cluster: Located): Promise<Scene> => {
    const writer = await startHBaseWriter(cluster.namespace, `${cluster.name}-zookeeper-readable`);
    // The client cannot answer just after a server has been replaced.
    const ask = <T>(question: () => Promise<T>) => waitOn(cluster, "the client's answer", question);
    const name = await ask(async () => choose(await writer.servers()));
    return {
      victim: { ...cluster, name },
      follower: { ...writer, missingOf: (writes) => ask(() => writer.missing(writes)) },
    };
  };

const busiest = ({ regions }: Servers) => Object.entries(regions).toSorted(([, a], [, b]) => b - a)[0]?.[0];

export const hbase: Subject = {
  title: 'HBase',
  targets: [
    {
      title: 'Region server',
      component: 'regionserver',
      faults: ['kill', 'cut', 'evict'],
      setScene: aimAt(busiest),
    },
    {
      title: 'Active master',
      component: 'master',
      faults: ['kill'],
      setScene: aimAt(({ master }) => master),
    },
  ],
  async create(cluster) {
    const spec = hbaseSpec(cluster);
    for (const { variables = {} } of spec.componentSpecs?.flatMap(({ configs = [] }) => configs) ?? [])
      Object.assign(variables, SESSION);
    await startHdfs(cluster.namespace);
    await createCluster(cluster, spec);
  },
  async untilWhole(cluster, seconds) {
    const isWhole = async () => {
      const [name, ...rivals] = await endpointsOf({ ...cluster, name: `${cluster.name}-master` });
      if (!name || rivals.length > 0 || !(await podsOf(cluster)).every(isReady)) return false;
      return (await liveServersOf({ ...cluster, name })) === 2;
    };
    await untilPhase(cluster, 'Running', { seconds });
    await waitOn(cluster, 'the active master to count both region servers', isWhole, { seconds, intervalMs: 500 });
  },
};
