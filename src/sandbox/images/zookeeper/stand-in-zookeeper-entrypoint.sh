#!/usr/bin/env bash
# Behaves as the official image does: the server never runs as root, and gets a zoo.cfg and a myid if it has none.
set -e

if [[ $1 == zkServer.sh && $EUID == 0 ]]; then
  chown -R zookeeper "$ZOO_DATA_DIR" "$ZOO_DATA_LOG_DIR" "$ZOO_LOG_DIR"
  exec gosu zookeeper "$0" "$@"
fi

[[ -f $ZOO_CONF_DIR/zoo.cfg ]] || printf '%s\n' \
  "dataDir=$ZOO_DATA_DIR" \
  "dataLogDir=$ZOO_DATA_LOG_DIR" \
  "tickTime=${ZOO_TICK_TIME:-2000}" \
  "initLimit=${ZOO_INIT_LIMIT:-5}" \
  "syncLimit=${ZOO_SYNC_LIMIT:-2}" \
  "standaloneEnabled=${ZOO_STANDALONE_ENABLED:-true}" \
  "admin.enableServer=${ZOO_ADMINSERVER_ENABLED:-true}" \
  "4lw.commands.whitelist=${ZOO_4LW_COMMANDS_WHITELIST:-srvr}" \
  ${ZOO_SERVERS:-'server.1=localhost:2888:3888;2181'} \
  $ZOO_CFG_EXTRA >"$ZOO_CONF_DIR/zoo.cfg"

[[ -f $ZOO_DATA_DIR/myid ]] || echo "${ZOO_MY_ID:-1}" >"$ZOO_DATA_DIR/myid"

exec "$@"
