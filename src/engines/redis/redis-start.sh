#!/bin/sh
# Starts one data server. Its config file is made afresh each time, so no role that it once had comes back with it.
set -eu
. /keelson/config/prepare.sh
rm -f /tmp/stopping

# A server with its log on ignores the snapshot. If the log was switched on while it was down, the snapshot is the data,
# and it is also a valid start of a log.
logging=$(cat /keelson/config/"$PROGRAM".conf /keelson/extra/redis.conf /keelson/extra/valkey.conf 2>/dev/null |
  tr -d "\"'\r\t " | grep -i '^appendonly' | tail -n 1 | tr A-Z a-z)
if [ "$logging" = appendonlyyes ] && [ -f /data/unlogged ] && [ -f /data/dump.rdb ]; then
  if [ -z "$(find /data -name 'appendonly.aof*' -newer /data/unlogged)" ]; then
    rm -rf /data/appendonlydir
    ln -f /data/dump.rdb /data/appendonly.aof
    # After a crash, the snapshot does not reach the offset that was noted.
    if [ -s /data/position ]; then sed -i '/^running/s/[0-9]*$/0/' /data/position; fi
  fi
  rm /data/unlogged
fi

# Later lines win.
{
  echo "maxmemory $((${MEMORY_LIMIT:-0} / 4 * 3))"
  tls
  for part in "config/$PROGRAM.conf" extra/redis.conf extra/valkey.conf; do
    if [ -f "/keelson/$part" ]; then echo "include /keelson/$part"; fi
  done
  for module in ${MODULES:-}; do
    if [ -f "$module" ]; then echo "loadmodule $module ${FALKORDB_ARGS:-}"; fi
  done
  listen 6379
  if [ -n "${TLS_DIRECTORY:-}" ]; then echo 'unixsocket /keelson/socket/server.sock'; fi
  echo 'protected-mode no'
  echo 'dir /data'
  echo 'aclfile /data/users.acl'
  echo 'masteruser keelson'
  printf 'masterauth %s\n' "$(quoted "$KEELSON_PASSWORD")"
  # A server forgets its place in the replication history when it loads its log. This otherwise unused setting shows
  # Keelson the place that check.sh last noted.
  if [ -s /data/position ]; then printf 'syslog-ident %s\n' "$(quoted "$(cat /data/position)")"; fi
  sed "s/@POD_IP@/$POD_IP/" /keelson/config/fixed.conf
  if [ -f /keelson/config/hold.sh ]; then . /keelson/config/hold.sh; fi
} >/tmp/server.conf

exec "$PROGRAM-server" /tmp/server.conf
