#Mongod: {
	systemLog?: #SystemLog
	net?:       #Net
	security?:  #Security
	storage?: {
		// Seconds between checkpoints.
		syncPeriodSecs?: number & >=1 & <=3600 | *60
		// The fewest hours for which the oplog keeps an entry, however large it grows.
		oplogMinRetentionHours?: number & >=0
		journal?: {
			// The longest time between two syncs of the journal, in milliseconds.
			commitIntervalMs?: int & >=1 & <=500 | *100
		}
		wiredTiger?: {
			engineConfig?: {
				// The size of the cache. By default half of the memory limit less a gigabyte, and at least 0.25.
				cacheSizeGB?: number & >=0.25 & <=10000
				// How the journal is compressed.
				journalCompressor?: "none" | "snappy" | "zlib" | "zstd"
			}
			collectionConfig?: {
				// How new collections are compressed.
				blockCompressor?: "none" | "snappy" | "zlib" | "zstd"
			}
			indexConfig?: {
				// Whether new indexes share their keys' prefixes.
				prefixCompression?: bool
			}
		}
	}
	replication?: {
		// The size of the oplog, in megabytes, on a member that does not have one yet. By default 5% of the free space.
		oplogSizeMB?: int & >=1 & <=1073741824
	}
	operationProfiling?: {
		// Which operations the profiler records.
		mode?: "off" | "slowOp" | "all"
		// Operations that take longer than this many milliseconds are slow.
		slowOpThresholdMs?: int & >=-1 & <=2147483647 | *100
		// The share of slow operations that are logged.
		slowOpSampleRate?: number & >=0 & <=1 | *1
	}
	setParameter?: #ServerParameters & {
		// Whether a query that no index serves is refused.
		notablescan?: bool | *false
		// Whether documents expire by their TTL indexes.
		ttlMonitorEnabled?: bool | *true
		// How long a transaction may last, in seconds.
		transactionLifetimeLimitSeconds?: int & >=1 & <=2147483647 | *60
		// How long a transaction waits for a lock, in milliseconds.
		maxTransactionLockRequestTimeoutMillis?: int & >=-1 & <=2147483647 | *5
		// The memory that one createIndexes command may use, in megabytes.
		maxIndexBuildMemoryUsageMegabytes?: int & >=50 & <=2147483647 | *200
		// How long snapshots are kept for reads at a past time, in seconds.
		minSnapshotHistoryWindowInSeconds?: int & >=0 & <=2147483647 | *300
		// Whether a stage that needs more than 100 MB may spill to disk.
		allowDiskUseByDefault?: bool | *true
		...
	}
}

#Mongos: {
	systemLog?: #SystemLog
	net?:       #Net
	security?:  #Security
	replication?: {
		// Reads go to the members that are within this many milliseconds of the nearest.
		localPingThresholdMs?: int & >=0 & <=2147483647 | *15
	}
	operationProfiling?: {
		// Operations that take longer than this many milliseconds are slow.
		slowOpThresholdMs?: int & >=-1 & <=2147483647 | *100
		// The share of slow operations that are logged.
		slowOpSampleRate?: number & >=0 & <=1 | *1
	}
	setParameter?: #ServerParameters
}

#SystemLog: {
	// How much is logged, from 0 for information to 5 for the finest debugging.
	verbosity?: int & >=0 & <=5 | *0
	// Whether connections and some commands are left out of the log.
	quiet?: bool | *false
	// Whether each exception is logged with its stack.
	traceAllExceptions?: bool | *false
	// The time zone of the log's times.
	timeStampFormat?: "iso8601-utc" | "iso8601-local"
}

#Net: {
	// The most connections that one server accepts. The members and Keelson need some too.
	maxIncomingConnections?: int & >=100 & <=1000000
	// Whether each request is checked for malformed BSON.
	wireObjectCheck?: bool
	compression?: {
		// The compressors on offer, comma-separated: snappy, zstd and zlib; or disabled.
		compressors?: string & =~"^(disabled|(snappy|zstd|zlib)(,(snappy|zstd|zlib))*)$"
	}
}

#Security: {
	// Whether the server runs JavaScript, as for $where.
	javascriptEnabled?: bool
}

#ServerParameters: {
	// How long an idle cursor lives, in milliseconds.
	cursorTimeoutMillis?: int & >=1 & <=9007199254740991 | *600000
	// The size, in kilobytes, at which an attribute of a log entry is cut short.
	maxLogSizeKB?: int & >=0 & <=2147483647 | *10
	// Whether diagnostic data is collected.
	diagnosticDataCollectionEnabled?: bool | *true
	...
}
