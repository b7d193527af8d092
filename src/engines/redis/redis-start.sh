#!/bin/sh
# Starts one data server. Its config file is made afresh each time, so no role that it once had comes back with it.
set -eu
. /keelson/config/prepare.sh
rm -f /tmp/stopping

# Later lines win.
{
  echo "maxmemory $((${MEMORY_LIMIT:-0} / 4 * 3))"
  for part in "config/$PROGRAM.conf" extra/redis.conf extra/valkey.conf; do
    if [ -f "/keelson/$part" ]; then echo "include /keelson/$part"; fi
  done
  for module in ${MODULES:-}; do
    if [ -f "$module" ]; then echo "loadmodule $module ${FALKORDB_ARGS:-}"; fi
  done
  echo 'port 6379'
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
