#!/bin/sh
# As in the official image, settings come from two variables and the container's arguments are ignored.
mkdir -p /var/lib/falkordb/data
# shellcheck disable=SC2086
exec redis-server $REDIS_ARGS --protected-mode no --dir /var/lib/falkordb/data \
  --loadmodule /var/lib/falkordb/bin/falkordb.so $FALKORDB_ARGS
