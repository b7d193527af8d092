// HBase 2.6: one engine for its masters and one for its region servers.
import { amountOf } from '../../api/quantity.ts';
import { memoryProblems } from '../built-in.ts';
import type { Engine } from '../engine.ts';
import { file as zookeeperAsset } from '../zookeeper/definitions.ts';
import { checkAmong } from './check.ts';
import { CONFIG, file, MASTER, REGION_SERVER, SITE_FILE } from './daemons.ts';
import { DIRECTORY, LEAST_MEMORY, masterDefinitions, regionServerDefinitions } from './definitions.ts';
import { connectMasters } from './master-driver.ts';
import { SET_ONCE } from './parameters.ts';
import { connectRegionServers } from './region-driver.ts';
import { zookeeperFile } from './zookeeper-address.ts';

const MIB = 2 ** 20;
const HEAP_WITHOUT_LIMIT = 1024;
/** What the JVM takes besides its heap, and room for a client that is run in the pod. */
const OVERHEAD_MIB = 640;

/** The client shares the server's memory limit, and would otherwise bury its answers in its own log. */
const CLIENT_SETTINGS = ['HBASE_HEAPSIZE=128m', 'HBASE_LOG_LEVEL=WARN'];

const common = {
  defaults: {
    [CONFIG]: {
      [SITE_FILE]: file('hbase-site.xml'),
      'log4j2.properties': file('hbase-log4j2.properties'),
      'hadoop-metrics2.properties': file('hbase-metrics.properties'),
      'security.properties': zookeeperAsset('zookeeper-security.properties'),
      'start.sh': file('hbase-start.sh'),
      'check.sh': file('hbase-check.sh'),
    },
  },
  generate: (group) => ({ [CONFIG]: { 'hbase-zookeeper.xml': zookeeperFile(group) } }),
  environment: ({ resources }) => [
    { name: 'HBASE_CONF_DIR', value: DIRECTORY.config },
    { name: 'HBASE_CLASSPATH', value: DIRECTORY.hadoop },
    { name: 'HBASE_HEAPSIZE', value: `${heapOf(resources?.limits?.memory)}m` },
  ],
  readAtStart: ['memory'],
  setOnce: SET_ONCE,
  holdsNoData: true,
  check: (pod) => memoryProblems(pod, 'HBase', LEAST_MEMORY),
  checkAmong,
  client: (words) => ['env', ...CLIENT_SETTINGS, 'hbase', ...(words.length > 0 ? words : ['shell'])],
} satisfies Partial<Engine>;

export const hbaseEngines: readonly Engine[] = [
  { ...common, name: MASTER.engine, definitions: masterDefinitions, connect: connectMasters },
  { ...common, name: REGION_SERVER.engine, definitions: regionServerDefinitions, connect: connectRegionServers },
];

function heapOf(limit: string | number | undefined): number {
  if (limit === undefined) return HEAP_WITHOUT_LIMIT;
  const mebibytes = amountOf(limit) / MIB;
  return Math.floor(Math.min(mebibytes * 0.7, mebibytes - OVERHEAD_MIB));
}
