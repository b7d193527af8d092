#!/usr/bin/env bash
# Runs ZooKeeper's own command-line client.
source "$(dirname "$0")/zkEnv.sh"
exec "$JAVA" -cp "$CLASSPATH" $CLIENT_JVMFLAGS $JVMFLAGS org.apache.zookeeper.ZooKeeperMain "$@"
