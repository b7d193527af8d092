#!/usr/bin/env bash
# The commands of zkServer.sh that make sense in a container.
source "$(dirname "$0")/zkEnv.sh"
config=${2:-$ZOOCFG}

case ${1:-} in
start-foreground)
  exec "$JAVA" -cp "$CLASSPATH" -Dzookeeper.log.dir="$ZOO_LOG_DIR" $SERVER_JVMFLAGS $JVMFLAGS \
    org.apache.zookeeper.server.quorum.QuorumPeerMain "$config"
  ;;
status)
  port=$(sed -n 's/^clientPort=//p' "$config")
  echo srvr | nc localhost "${port:-2181}" | grep Mode:
  ;;
version)
  exec "$JAVA" -cp "$CLASSPATH" org.apache.zookeeper.version.VersionInfoMain
  ;;
*)
  echo "usage: zkServer.sh start-foreground|status|version [CONFIG]" >&2
  exit 1
  ;;
esac
