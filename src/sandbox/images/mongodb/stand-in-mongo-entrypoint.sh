#!/bin/bash
# As in the official image, flags go to mongod, which listens on every address and does not run as root.
[[ $1 == -* ]] && set -- mongod "$@"
[[ $1 == mongod && $* != *--bind_ip* ]] && set -- "$@" --bind_ip_all
if [[ $1 == mongo* && $(id -u) == 0 ]]; then
  chown -R mongodb /data/db /data/configdb
  exec setpriv --reuid mongodb --regid mongodb --clear-groups "$@"
fi
exec "$@"
