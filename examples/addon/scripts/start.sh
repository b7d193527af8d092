#!/bin/sh
# A member with an empty volume is always a replica, so it can never found a second group. After that the server keeps
# its role and its accounts in state.conf. There is no failover: the primary stays the primary until a switchover.
set -eu
if [ ! -e /data/state.conf ]; then
  umask 077
  cat >/data/state.new <<END
dir /data
replicaof $PRIMARY 6379
replica-announce-ip $(hostname -f)
requirepass $REDISCLI_AUTH
masterauth $REDISCLI_AUTH
END
  mv /data/state.new /data/state.conf
fi
exec valkey-server /data/state.conf --include /config/server.conf
