#!/usr/bin/env bash
# The commands of `hdfs` that run and use a file system, with the variables that Hadoop documents.
home=$(dirname "$0")/..
case ${1:-} in
namenode) class=org.apache.hadoop.hdfs.server.namenode.NameNode ;;
datanode) class=org.apache.hadoop.hdfs.server.datanode.DataNode ;;
dfs) class=org.apache.hadoop.fs.FsShell ;;
dfsadmin) class=org.apache.hadoop.hdfs.tools.DFSAdmin ;;
*)
  echo 'usage: hdfs namenode|datanode|dfs|dfsadmin [ARGUMENTS]' >&2
  exit 1
  ;;
esac
exec "$JAVA_HOME/bin/java" ${HADOOP_HEAPSIZE_MAX:+-Xmx$HADOOP_HEAPSIZE_MAX} $HADOOP_OPTS \
  --add-opens=java.base/java.lang=ALL-UNNAMED -cp "$HADOOP_CONF_DIR:$home:$home/share/hadoop/*" "$class" "${@:2}"
