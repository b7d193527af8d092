#!/usr/bin/env bash
# The commands of `hbase` that need only the server's jars, with the variables that HBase documents.
name=${1:?usage: hbase master|regionserver|canary|version|classpath|CLASS [ARGUMENTS]}
shift
home=$(dirname "$0")/..
export CLASSPATH="$HBASE_CONF_DIR:$home:$home/lib/*${HBASE_CLASSPATH:+:$HBASE_CLASSPATH}"

case $name in
master) class=org.apache.hadoop.hbase.master.HMaster options=$HBASE_MASTER_OPTS ;;
regionserver) class=org.apache.hadoop.hbase.regionserver.HRegionServer options=$HBASE_REGIONSERVER_OPTS ;;
canary) class=org.apache.hadoop.hbase.tool.CanaryTool ;;
version) class=org.apache.hadoop.hbase.util.VersionInfo ;;
classpath) exec echo "$CLASSPATH" ;;
shell)
  echo 'error: this stand-in image has no HBase shell; try `canary`, or the Java client' >&2
  exit 1
  ;;
*) class=$name ;;
esac

internals=(java.io java.lang java.lang.reflect java.nio java.util java.util.concurrent jdk.internal.{misc,ref} sun.nio.ch)
for package in "${internals[@]}"; do options+=" --add-opens=java.base/$package=ALL-UNNAMED"; done
exec "$JAVA_HOME/bin/java" ${HBASE_HEAPSIZE:+-Xmx$HBASE_HEAPSIZE} $HBASE_OPTS $options \
  -Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true "$class" "$@"
