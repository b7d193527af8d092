#HBase: {
	// The directory that holds the data, such as hdfs://namenode:8020/hbase. Required, and the same for masters and region servers.
	"hbase.rootdir"?: string & =~"^[a-z][a-z0-9+.-]*://[^\\s$]*/[^\\s$]+$"
	// The directory that holds the write-ahead logs, if not hbase.rootdir. Its file system must be able to sync a file that is open.
	"hbase.wal.dir"?: string & =~"^[a-z][a-z0-9+.-]*://[^\\s$]*/[^\\s$]+$"
	// The znode under which HBase keeps its own.
	"zookeeper.znode.parent"?: string & =~"^(/[\\w.-]+)+$"
	// How long a silent server keeps its place, in milliseconds. ZooKeeper's maxSessionTimeout caps it.
	"zookeeper.session.timeout"?: int & >=1 & <=2147483647 | *90000
	// Whether to refuse a file system that cannot sync the write-ahead log. Turning it off can lose acknowledged writes.
	"hbase.unsafe.stream.capability.enforce"?: bool | *true
	// How the write-ahead log is written.
	"hbase.wal.provider"?: "asyncfs" | "filesystem" | "multiwal" | "defaultProvider"
	// Whether each write waits for the DataNodes' disks, and not only for their memory.
	"hbase.wal.hsync"?: bool | *false
	// Milliseconds between rolls of the write-ahead log.
	"hbase.regionserver.logroll.period"?: int & >=1 | *3600000
	// How many write-ahead logs a server keeps before it flushes regions to be rid of the oldest.
	"hbase.regionserver.maxlogs"?: int & >=1 & <=2147483647
	// How many requests a server handles at once.
	"hbase.regionserver.handler.count"?: int & >=1 & <=2147483647 | *30
	// Milliseconds between a region server's reports to the master.
	"hbase.regionserver.msginterval"?: int & >=1 & <=2147483647 | *3000
	// The share of the heap for memstores. With the block cache it must stay within 0.8.
	"hbase.regionserver.global.memstore.size"?: number & >0 & <=0.8 | *0.4
	// The share of the heap for the block cache.
	"hfile.block.cache.size"?: number & >=0 & <=0.8 | *0.4
	// The size, in bytes, at which a memstore is flushed.
	"hbase.hregion.memstore.flush.size"?: int & >=1048576 | *134217728
	// Writes block once a memstore is this many times the flush size.
	"hbase.hregion.memstore.block.multiplier"?: int & >=1 & <=2147483647 | *4
	// The size, in bytes, at which a region is split.
	"hbase.hregion.max.filesize"?: int & >=2097152 | *10737418240
	// Writes block while a store has more files than this.
	"hbase.hstore.blockingStoreFiles"?: int & >=1 & <=2147483647 | *16
	// The longest that they block for it, in milliseconds.
	"hbase.hstore.blockingWaitTime"?: int & >=0 & <=2147483647 | *90000
	// How long one call may take, in milliseconds.
	"hbase.rpc.timeout"?: int & >=0 & <=2147483647 | *60000
	// How long an idle scanner is kept, in milliseconds.
	"hbase.client.scanner.timeout.period"?: int & >=1 & <=2147483647 | *60000
	// The largest cell, in bytes; 0 or less for no limit.
	"hbase.server.keyvalue.maxsize"?: int & <=2147483647 | *10485760
	// Milliseconds between runs of the balancer.
	"hbase.balancer.period"?: int & >=1 & <=2147483647 | *300000
	// Whether each table is balanced by itself.
	"hbase.master.loadbalance.bytable"?: bool | *false
	// How long a write-ahead log is kept once it is no longer needed, in milliseconds.
	"hbase.master.logcleaner.ttl"?: int & >=0 | *600000
	// How many region servers a new active master waits for before it assigns regions.
	"hbase.master.wait.on.regionservers.mintostart"?: int & >=1 & <=2147483647
	// Whether the master's web pages, which ask for no login, leave out the buttons that change things.
	"hbase.master.ui.readonly"?: bool | *true
	// Whether snapshots can be taken and restored.
	"hbase.snapshot.enabled"?: bool | *true
	// Whether quotas are enforced.
	"hbase.quota.enabled"?: bool | *false
	// Coprocessors of the master, comma-separated.
	"hbase.coprocessor.master.classes"?: string
	// Coprocessors of every region, comma-separated.
	"hbase.coprocessor.region.classes"?: string
	// How many copies HDFS keeps of each file that HBase writes.
	"dfs.replication"?: int & >=1 & <=512
	// Milliseconds between major compactions; 0 for none.
	"hbase.hregion.majorcompaction"?: int & >=0 | *604800000
	// By what share that time varies.
	"hbase.hregion.majorcompaction.jitter"?: number & >=0 & <=1 | *0.5
	// The fewest files that a minor compaction takes.
	"hbase.hstore.compaction.min"?: int & >=2 & <=2147483647 | *3
	// The most files that a minor compaction takes.
	"hbase.hstore.compaction.max"?: int & >=2 & <=2147483647 | *10
	// A file of fewer bytes is always fit for a minor compaction.
	"hbase.hstore.compaction.min.size"?: int & >=0 | *134217728
	// A file of more bytes is left out of minor compactions.
	"hbase.hstore.compaction.max.size"?: int & >=1
	// A file is compacted if it is at most this many times the size of the smaller ones together.
	"hbase.hstore.compaction.ratio"?: number & >0 | *1.2
	// The same, in off-peak hours.
	"hbase.hstore.compaction.ratio.offpeak"?: number & >0 | *5.0
	// The bytes a second that compactions may write when there is no pressure.
	"hbase.hstore.compaction.throughput.lower.bound"?: int & >=1 | *52428800
	// The bytes a second that they may write when writes are about to block.
	"hbase.hstore.compaction.throughput.higher.bound"?: int & >=1 | *104857600
	// The hour at which off-peak begins; -1 for never.
	"hbase.offpeak.start.hour"?: int & >=-1 & <=23 | *-1
	// The hour at which it ends.
	"hbase.offpeak.end.hour"?: int & >=-1 & <=23 | *-1
	// Threads that flush memstores.
	"hbase.hstore.flusher.count"?: int & >=1 & <=1024 | *2
	// Threads for large compactions.
	"hbase.regionserver.thread.compaction.large"?: int & >=1 & <=1024 | *1
	// Threads for small compactions.
	"hbase.regionserver.thread.compaction.small"?: int & >=1 & <=1024 | *1
	// The size, in bytes, from which a compaction is large.
	"hbase.regionserver.thread.compaction.throttle"?: int & >=1 | *2684354560
	// Threads that split regions.
	"hbase.regionserver.thread.split"?: int & >=1 & <=1024 | *1
	// How long the balancer may search, in milliseconds.
	"hbase.master.balancer.stochastic.maxRunningTime"?: int & >=1 | *30000
	// How many moves it may try.
	"hbase.master.balancer.stochastic.maxSteps"?: int & >=1 & <=2147483647 | *1000000
	// How many moves it tries for each region and server.
	"hbase.master.balancer.stochastic.stepsPerRegion"?: int & >=1 & <=2147483647 | *800
	// The imbalance below which it does nothing.
	"hbase.master.balancer.stochastic.minCostNeedBalance"?: number & >=0 & <=1 | *0.025
	// By what share a server's number of regions may differ from the average; negative for any.
	"hbase.regions.slop"?: number & <=1 | *0.2
	// Whether the normalizer splits large regions.
	"hbase.normalizer.split.enabled"?: bool | *true
	// Whether the normalizer merges small regions.
	"hbase.normalizer.merge.enabled"?: bool | *true
	// It merges none in a table with fewer regions.
	"hbase.normalizer.merge.min.region.count"?: int & >=1 & <=2147483647 | *3
	// Threads that delete old write-ahead logs.
	"hbase.oldwals.cleaner.thread.size"?: int & >=1 & <=1024 | *2
	...
}
