#!/bin/sh
# Runs in the primary. Without a candidate, the server picks a replica that has caught up.
set -eu
field() { valkey-cli -e info replication | tr -d '\r' | sed -n "s/^$1://p"; }

heir=$KB_SWITCHOVER_CANDIDATE_FQDN
# A candidate that followed the Service while it moved may copy another replica. Until it has relinked, the failover
# below is refused, and Keelson tries again.
if [ -n "$heir" ] && [ "$(field role)" = master ] && ! field 'slave[0-9]*' | grep -qF "ip=$heir,"; then
  valkey-cli -e -h "$heir" replicaof "$(hostname -f)" 6379
fi
valkey-cli -e failover ${heir:+to "$heir" 6379} timeout 10000
until [ "$(field master_failover_state)" = no-failover ]; do sleep 0.1; done
heir=$(field master_host)
[ -n "$heir" ] || { echo "no replica caught up" && exit 1; }

# A member that cannot be reached goes on following this one, which passes the writes on.
for member in $(echo "$MEMBERS" | tr , ' '); do
  [ "$member" = "$heir" ] || timeout 3 valkey-cli -h "$member" replicaof "$heir" 6379 || continue
  valkey-cli -e -h "$member" config rewrite
done
