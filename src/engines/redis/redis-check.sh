#!/bin/sh
# `ready` succeeds if this server has data to serve.
# `stop` holds a primary's shutdown back, for up to ten seconds, while Keelson hands its role over.
# Both note on the volume how far the data there reaches, so that members can be compared after a restart.

# shellcheck disable=SC2086
ask() { REDISCLI_AUTH=$KEELSON_PASSWORD timeout 4 "$PROGRAM-cli" $CLI_TLS --user keelson "$@"; }
look() { info=$(ask info); }
has() { case $info in *"$1"*) ;; *) return 1 ;; esac; }
is_loaded() { has rdb_changes_since_last_save && ! has loading_start_time; }
is_current() { is_loaded && { has role:master || has master_link_status:up; }; }
is_new() { case $info in *uptime_in_seconds:[0-3][!0-9]*) ;; *) return 1 ;; esac; }
# A replica that has not caught up since it started. Only under Sentinel does its priority say so.
is_newcomer() {
  if has cluster_enabled:1; then has master_link_down_since_seconds:-1; else has slave_priority:0; fi
}
# After a full copy, the data is not on disk until the log has been rewritten.
is_on_disk() { has aof_rewrite_in_progress:0 && has aof_rewrite_scheduled:0; }

note() {
  is_current && is_on_disk || return 0
  if has aof_enabled:0; then touch /data/unlogged; else rm -f /data/unlogged; fi
  # shellcheck disable=SC2046
  echo "$1" "$(date +%s)" $(echo "$info" | sed -nE 's/^master_(replid2?|repl_offset):([0-9a-f]+).*/\2/p') >"/data/position.$1"
  if [ "$1" = stopped ] || [ ! -e /tmp/stopping ]; then mv "/data/position.$1" /data/position; fi
}

case $1 in
  ready)
    look || exit 1
    # Keelson gives a new server its role within moments, and the kubelet would not ask again for a second or more.
    while is_new && has slave_priority:0 && ! is_current; do
      sleep 0.1
      look || exit 1
    done
    is_loaded || exit 1
    note running
    # A replica that has once caught up stays ready without its primary: it may be about to take over.
    is_current || ! is_newcomer
    ;;
  stop)
    touch /tmp/stopping
    deadline=$(($(date +%s) + 10))
    while look && [ "$(date +%s)" -lt "$deadline" ]; do
      if is_on_disk && { has role:slave || has connected_slaves:0; }; then break; fi
      sleep 0.1
    done
    # No write is acknowledged from here on, so the note is exact, and replicas miss nothing even if nobody took over.
    ask client pause 60000 write
    look && note stopped
    exit 0
    ;;
esac
