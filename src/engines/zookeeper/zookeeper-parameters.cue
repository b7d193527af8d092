#ZooKeeper: {
	// The basic unit of time, in milliseconds, for heartbeats and timeouts.
	tickTime?: int & >=100 & <=60000 | *2000
	// How many ticks a follower may take to connect to the leader and catch up.
	initLimit?: int & >=1 & <=10000 | *10
	// How many ticks a follower and the leader may go without hearing from each other.
	syncLimit?: int & >=1 & <=10000 | *5
	// The most connections that one client address may have to one server; 0 for no limit.
	maxClientCnxns?: int & >=0 & <=2147483647 | *500
	// The most connections that one server accepts; 0 for no limit.
	maxCnxns?: int & >=0 & <=2147483647
	// The shortest session timeout that a client may ask for, in milliseconds. Two ticks by default.
	minSessionTimeout?: int & >=1 & <=2147483647
	// The longest session timeout that a client may ask for, in milliseconds. Twenty ticks by default.
	maxSessionTimeout?: int & >=1 & <=2147483647
	// How many requests may be queued before clients are throttled.
	globalOutstandingLimit?: int & >=1 & <=2147483647
	// About how many transactions are logged between snapshots.
	snapCount?: int & >=2 & <=2147483647
	// About how many kilobytes are logged between snapshots.
	snapSizeLimitInKb?: int
	// The size, in kilobytes, by which the transaction log grows.
	preAllocSize?: int & >=1
	// How many committed requests are kept in memory for followers that are catching up.
	commitLogCount?: int & >=500 & <=2147483647
	// How many snapshots a purge keeps.
	"autopurge.snapRetainCount"?: int & >=3 & <=2147483647 | *5
	// Hours between purges of old snapshots and logs; 0 for none.
	"autopurge.purgeInterval"?: int & >=0 & <=2147483647 | *12
	// The four-letter commands that are allowed, comma-separated.
	"4lw.commands.whitelist"?: string
	// Whether each write is synced to disk before it is acknowledged.
	forceSync?: "yes" | "no"
	// Whether the leader also serves clients. Keelson reads the membership from it, so it must.
	leaderServes?: "yes"
	// Whether observers also log transactions and write snapshots.
	syncEnabled?: bool
	// Whether operations are written to the audit log.
	"audit.enable"?: bool
	// Whether nodes with a time to live can be created.
	extendedTypesEnabled?: bool
	// Whether the admin server runs.
	"admin.enableServer"?: bool
	// The address that the admin server listens on. Whoever reaches it can read the digest of the admin password.
	"admin.serverAddress"?: string
	// Whether the admin server hands out snapshots.
	"admin.snapshot.enabled"?: bool
	// Whether the admin server accepts a snapshot to restore.
	"admin.restore.enabled"?: bool
	// With TLS, whether clients must show a certificate from the same CA.
	"ssl.clientAuth"?: "none" | "want" | "need"
	// The class that publishes metrics.
	"metricsProvider.className"?: string
	// The longest pause, in milliseconds, between a server's requests for votes.
	"fastleader.maxNotificationInterval"?: int & >=200 & <=2147483647 | *1000
	...
}
