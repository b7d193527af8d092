// Each default is the server's own. Where Keelson sets another, it is in the config file.
#Bytes: string & =~"^[0-9]+[kKmMgG]?[bB]?$"

#Server: {
	// The most memory that data may take; 0 for no limit. Unless set, three quarters of the memory limit.
	maxmemory?: #Bytes | *"0"
	// Which keys are evicted at maxmemory.
	"maxmemory-policy"?: *"noeviction" | "allkeys-lru" | "allkeys-lfu" | "allkeys-random" | "allkeys-lrm" | "volatile-lru" | "volatile-lfu" | "volatile-random" | "volatile-lrm" | "volatile-ttl"
	// How many keys are compared to choose one to evict.
	"maxmemory-samples"?: int & >=1 & <=64 | *5
	// How much latency eviction may add in order to keep up.
	"maxmemory-eviction-tenacity"?: int & >=0 & <=100 | *10
	// The most memory that all clients' buffers may take, as a size or a share of maxmemory. From Redis 7.
	"maxmemory-clients"?: string & =~"^[0-9]+(%|[kKmMgG]?[bB]?)$" | *"0"
	// How slowly the use count of a key grows.
	"lfu-log-factor"?: int & >=0 & <=2147483647 | *10
	// Minutes of disuse for which the use count of a key drops by one.
	"lfu-decay-time"?: int & >=0 & <=2147483647 | *1
	// How hard the server looks for expired keys.
	"active-expire-effort"?: int & >=1 & <=10 | *1
	// Whether memory is defragmented while the server runs.
	activedefrag?: "yes" | *"no"
	// Whether hash tables are resized in the background.
	activerehashing?: *"yes" | "no"
	// Whether evicted values are freed in the background.
	"lazyfree-lazy-eviction"?: "yes" | *"no"
	// Whether expired values are freed in the background.
	"lazyfree-lazy-expire"?: "yes" | *"no"
	// Whether overwritten values are freed in the background.
	"lazyfree-lazy-server-del"?: "yes" | *"no"
	// Whether DEL acts as UNLINK.
	"lazyfree-lazy-user-del"?: "yes" | *"no"
	// Whether FLUSHALL and FLUSHDB free memory in the background.
	"lazyfree-lazy-user-flush"?: "yes" | *"no"
	// The most connections at a time, those of replicas, Sentinel and Keelson included.
	maxclients?: int & >=32 & <=2147483647 | *10000
	// Seconds after which an idle client is disconnected; 0 for never.
	timeout?: int & >=0 & <=2147483647 | *0
	// Seconds between checks that a silent client is still there.
	"tcp-keepalive"?: int & >=0 & <=2147483647 | *300
	// How many connections may wait to be accepted.
	"tcp-backlog"?: int & >=0 & <=2147483647 | *511
	// The most unprocessed input that one client may have.
	"client-query-buffer-limit"?: #Bytes | *"1gb"
	// The longest string in a request.
	"proto-max-bulk-len"?: #Bytes | *"512mb"
	// How many numbered databases there are.
	databases?: int & >=1 & <=2147483647 | *16
	// How many threads read and write sockets.
	"io-threads"?: int & >=1 & <=128 | *1
	// How many times a second background tasks run.
	hz?: int & >=1 & <=500 | *10
	// Whether every write is logged to disk.
	appendonly?: "yes" | *"no"
	// When the log is synced to disk.
	appendfsync?: "always" | *"everysec" | "no"
	// Whether syncing pauses while a snapshot or a new log is written.
	"no-appendfsync-on-rewrite"?: "yes" | *"no"
	// By how much the log may grow before it is compacted; 0 for no compaction.
	"auto-aof-rewrite-percentage"?: int & >=0 & <=2147483647 | *100
	// The size below which the log is not compacted.
	"auto-aof-rewrite-min-size"?: #Bytes | *"64mb"
	// Whether a log whose last write was cut short is accepted.
	"aof-load-truncated"?: *"yes" | "no"
	// Whether the log records the time of writes. From Redis 7.
	"aof-timestamp-enabled"?: "yes" | *"no"
	// Pairs of seconds and changes after which a snapshot is taken; empty for none.
	save?: string & =~"^([0-9]+ [0-9]+( [0-9]+ [0-9]+)*)?$" | *"3600 1 300 100 60 10000"
	// Whether writes are refused after a snapshot has failed.
	"stop-writes-on-bgsave-error"?: *"yes" | "no"
	// Whether strings in snapshots are compressed.
	rdbcompression?: *"yes" | "no"
	// How many replicas a primary needs in order to take writes. Unless set, 1 once two replicas follow it.
	"min-replicas-to-write"?: int & >=0 & <=2147483647 | *0
	// How many seconds a replica may be silent and still count.
	"min-replicas-max-lag"?: int & >=0 & <=2147483647 | *10
	// How much of the recent writes is kept for replicas that reconnect.
	"repl-backlog-size"?: #Bytes | *"1mb"
	// Seconds without replicas after which that backlog is freed.
	"repl-backlog-ttl"?: int & >=0 & <=2147483647 | *3600
	// Seconds of silence after which a replication link is dropped.
	"repl-timeout"?: int & >=1 & <=2147483647 | *60
	// Seconds between a primary's pings to its replicas.
	"repl-ping-replica-period"?: int & >=1 & <=2147483647 | *10
	// Whether a full copy is sent without being written to the primary's disk.
	"repl-diskless-sync"?: *"yes" | "no"
	// Seconds for which a full copy waits for more replicas.
	"repl-diskless-sync-delay"?: int & >=0 & <=2147483647 | *5
	// Whether a replica loads a full copy without first writing it to disk.
	"repl-diskless-load"?: *"disabled" | "on-empty-db" | "swapdb"
	// Whether a replica frees its old data in the background before a full copy.
	"replica-lazy-flush"?: "yes" | *"no"
	// Milliseconds of silence after which a node of a sharded cluster counts as failed.
	"cluster-node-timeout"?: int & >=1 & <=2147483647 | *15000
	// Whether a sharded cluster stops serving while any slot has no primary.
	"cluster-require-full-coverage"?: *"yes" | "no"
	// Whether a node serves reads while its sharded cluster is down.
	"cluster-allow-reads-when-down"?: "yes" | *"no"
	// For how many node timeouts a replica may have been cut off and still take over; 0 for any.
	"cluster-replica-validity-factor"?: int & >=0 & <=2147483647 | *10
	// How much is logged.
	loglevel?: "debug" | "verbose" | *"notice" | "warning" | "nothing"
	// Microseconds above which a command enters the slow log; -1 for none.
	"slowlog-log-slower-than"?: int & >=-1 | *10000
	// How many commands the slow log keeps.
	"slowlog-max-len"?: int & >=0 & <=2147483647 | *128
	// Milliseconds above which an event enters the latency monitor; 0 for none.
	"latency-monitor-threshold"?: int & >=0 & <=2147483647 | *0
	// The classes of key events that are published, a letter for each.
	"notify-keyspace-events"?: string & =~"^[A-Za-z$]*$" | *""
	// How many refused commands and logins are kept.
	"acllog-max-len"?: int & >=0 & <=2147483647 | *128
	// Milliseconds after which a running script makes the server answer BUSY.
	"lua-time-limit"?: int & >=0 & <=2147483647 | *5000
	// The most fields of a hash that is stored compactly. From Redis 7.
	"hash-max-listpack-entries"?: int & >=0 & <=2147483647 | *512
	// The longest value in a hash that is stored compactly. From Redis 7.
	"hash-max-listpack-value"?: int & >=0 & <=2147483647 | *64
	// The most members of a set of integers that is stored compactly.
	"set-max-intset-entries"?: int & >=0 & <=2147483647 | *512
	// The most members of a sorted set that is stored compactly. From Redis 7.
	"zset-max-listpack-entries"?: int & >=0 & <=2147483647 | *128
	// The longest member of a sorted set that is stored compactly. From Redis 7.
	"zset-max-listpack-value"?: int & >=0 & <=2147483647 | *64
	// How many nodes at each end of a list stay uncompressed; 0 for no compression.
	"list-compress-depth"?: int & >=0 & <=2147483647 | *0
	// The largest node of a stream.
	"stream-node-max-bytes"?: #Bytes | *"4096"
	// The most entries in a node of a stream.
	"stream-node-max-entries"?: int & >=0 & <=2147483647 | *100
	...
}
