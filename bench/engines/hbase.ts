// Rows 1 and 2 for HBase's region servers, beside two masters and one ZooKeeper server, with the JVM settings that users get.
import { createCluster, editComponent, podsOf } from '../../test/support/clusters.ts';
import { hbaseComponent, liveServersOf, ONE_ZOOKEEPER } from '../../test/support/hbase.ts';
import { startHdfs } from '../../test/support/hdfs.ts';
import { measureLifecycle } from '../lifecycle.ts';
import type { Bench } from '../measure.ts';
import type { Result } from '../report.ts';

/** There is no floor: a region server's files name a ZooKeeper that only a running operator fills in. */
export async function* hbase(bench: Bench): AsyncGenerator<Result> {
  await startHdfs(bench.namespace);
  yield* measureLifecycle(bench, {
    title: 'HBase',
    component: 'regionserver',
    podsEach: 1,
    create: (cluster) =>
      createCluster(cluster, {
        clusterDef: 'hbase',
        componentSpecs: [
          hbaseComponent('regionserver', cluster.name, { replicas: 3, env: undefined }),
          hbaseComponent('master', cluster.name, { env: undefined }),
          { ...ONE_ZOOKEEPER, env: undefined },
        ],
      }),
    annotate: (cluster, annotations) => editComponent(cluster, { annotations }),
    resize: (cluster, replicas) => editComponent(cluster, { replicas }),
    async serves(cluster, size) {
      const masters = await podsOf(cluster, 'master');
      const counts = await Promise.all(masters.map(({ metadata: { name } }) => liveServersOf({ ...cluster, name })));
      return counts.includes(size);
    },
  });
}
