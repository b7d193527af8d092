// What HBase needs of the Cluster as a whole: both kinds of server, one ZooKeeper, and one place for the data.
import { isDeepStrictEqual } from 'node:util';
import type { Outline } from '../engine.ts';
import { CONFIG, MASTER, REGION_SERVER } from './daemons.ts';
import { SET_ONCE } from './parameters.ts';
import { ZOOKEEPER } from './zookeeper-address.ts';

const referenceOf = ({ spec }: Outline) => spec.serviceRefs?.find(({ name }) => name === ZOOKEEPER);
const runsHBase = ({ engine }: Outline) => engine === MASTER.engine || engine === REGION_SERVER.engine;

export function checkAmong(own: Outline, all: readonly Outline[], before?: Outline): string[] {
  const count = (engine: string) => all.filter((one) => one.engine === engine).length;
  const kinds = [MASTER, REGION_SERVER]
    .filter(({ engine }) => count(engine) !== 1)
    .map(
      ({ engine }) => `componentDef: HBase needs exactly one component of ${engine}; the Cluster has ${count(engine)}`,
    );
  const first = all.find(runsHBase) ?? own;
  return [...kinds, ...storageProblems(own, first), ...zookeeperProblems(own, first, count(ZOOKEEPER), before)];
}

function storageProblems({ parameters }: Outline, first: Outline): string[] {
  if (!parameters['hbase.rootdir'])
    return [
      `configs: hbase.rootdir is required, such as hdfs://namenode:8020/hbase; set it among the variables of ${CONFIG}, or with --parameter`,
    ];
  return SET_ONCE.flatMap((key) => {
    const [value, other] = [parameters[key], first.parameters[key]];
    if (value?.startsWith('file:'))
      return [
        `configs: ${key} must be on a file system that all servers share, such as HDFS; a pod's files end with it`,
      ];
    const agrees = value === other || !first.parameters['hbase.rootdir'];
    return agrees ? [] : [`configs: ${key} must be the same as for ${first.name}, which has ${other ?? 'none'}`];
  });
}

function zookeeperProblems(own: Outline, first: Outline, components: number, before?: Outline): string[] {
  const reference = referenceOf(own);
  if (components + Number(reference !== undefined) !== 1)
    return [
      `serviceRefs: HBase needs exactly one ZooKeeper: a component of the Cluster, or a reference named "${ZOOKEEPER}"`,
    ];
  if (reference?.clusterServiceSelector?.credential)
    return [
      'serviceRefs: clusterServiceSelector.credential is not supported, as HBase logs in to ZooKeeper only by Kerberos',
    ];
  if (referenceOf(first) && !isDeepStrictEqual(reference, referenceOf(first)))
    return [`serviceRefs: "${ZOOKEEPER}" must be the same as for ${first.name}`];
  // A rollout would leave two active masters, one in each ZooKeeper, over the same files.
  if (before && !isDeepStrictEqual(reference, referenceOf(before)))
    return [
      `serviceRefs: "${ZOOKEEPER}" cannot be changed; delete the Cluster and create it again, which keeps the data`,
    ];
  return [];
}
