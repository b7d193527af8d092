#!/usr/bin/env bash
# Sourced by ZooKeeper's commands: finds Java, the jars and the configuration, from the variables that ZooKeeper documents.
ZOOBINDIR=$(dirname "${BASH_SOURCE[0]}")
ZOOCFGDIR=${ZOOCFGDIR:-/conf}
for settings in "$ZOOCFGDIR"/{zookeeper-env.sh,java.env}; do
  if [[ -f $settings ]]; then source "$settings"; fi
done
ZOOCFG=$ZOOCFGDIR/${ZOOCFG:-zoo.cfg}
JAVA=$JAVA_HOME/bin/java
CLASSPATH=$(printf '%s:' "$ZOOBINDIR"/../lib/*.jar)$ZOOCFGDIR${CLASSPATH:+:$CLASSPATH}
SERVER_JVMFLAGS="-Xmx${ZK_SERVER_HEAP:-1000}m ${SERVER_JVMFLAGS:-}"
CLIENT_JVMFLAGS="-Xmx${ZK_CLIENT_HEAP:-256}m ${CLIENT_JVMFLAGS:-}"
