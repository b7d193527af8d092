#!/bin/bash
# Starts one HBase server: `master` or `regionserver`.
set -u

grep -q hbase.zookeeper.quorum "$HBASE_CONF_DIR/hbase-zookeeper.xml" || { echo 'error: the Cluster has no ZooKeeper yet'; exit 1; }
export HBASE_OPTS="-XX:+ExitOnOutOfMemoryError -Djava.security.properties=$HBASE_CONF_DIR/security.properties ${HBASE_OPTS:-}"

[[ $1 == master ]] || exec hbase "$1" start

# A master gives up its place only by stopping. One that did so when asked comes straight back as a standby, rather than
# after the kubelet's back-off.
leaving=
trap 'leaving=1; kill "$server"' TERM
until [[ $leaving ]]; do
  hbase master start &
  server=$!
  wait "$server" || [[ $leaving ]] || exit
done
wait
