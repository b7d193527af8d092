// What may be set in hbase-site.xml, and when.

/** Where the data is. Servers that disagreed on these would each take the others' files for abandoned. */
export const SET_ONCE = ['hbase.rootdir', 'hbase.wal.dir', 'zookeeper.znode.parent'];

/** Settings that Keelson writes, or that would lock it out. */
export const IMMUTABLE = [
  ...SET_ONCE,
  'hbase.cluster.distributed',
  'hbase.zookeeper.quorum',
  'hbase.zookeeper.property.clientPort',
  ...['master', 'regionserver'].flatMap((daemon) =>
    ['port', 'info.port', 'info.bindAddress', 'ipc.address'].map((key) => `hbase.${daemon}.${key}`),
  ),
  'hbase.master.hostname',
  'hbase.regionserver.hostname',
  'hbase.unsafe.regionserver.hostname',
  'hbase.unsafe.regionserver.hostname.disable.master.reversedns',
  // It would keep a server out for good once it had been drained for a restart.
  'hbase.master.reject.decommissioned.hosts',
  'hbase.security.authentication',
  'hbase.security.authentication.ui',
  'hbase.server.netty.tls.enabled',
  'hbase.ssl.enabled',
];

/** What a running server takes up when it reads its files again. */
export const DYNAMIC = [
  'hbase.hregion.majorcompaction',
  'hbase.hregion.majorcompaction.jitter',
  'hbase.hstore.compaction.max',
  'hbase.hstore.compaction.max.size',
  'hbase.hstore.compaction.min',
  'hbase.hstore.compaction.min.size',
  'hbase.hstore.compaction.ratio',
  'hbase.hstore.compaction.ratio.offpeak',
  'hbase.hstore.compaction.throughput.higher.bound',
  'hbase.hstore.compaction.throughput.lower.bound',
  'hbase.hstore.flusher.count',
  'hbase.offpeak.end.hour',
  'hbase.offpeak.start.hour',
  'hbase.regionserver.thread.compaction.large',
  'hbase.regionserver.thread.compaction.small',
  'hbase.regionserver.thread.compaction.throttle',
  'hbase.regionserver.thread.split',
  'hbase.master.balancer.stochastic.maxRunningTime',
  'hbase.master.balancer.stochastic.maxSteps',
  'hbase.master.balancer.stochastic.minCostNeedBalance',
  'hbase.master.balancer.stochastic.stepsPerRegion',
  'hbase.normalizer.merge.enabled',
  'hbase.normalizer.merge.min.region.count',
  'hbase.normalizer.split.enabled',
  'hbase.oldwals.cleaner.thread.size',
  'hbase.regions.slop',
];
