#!/bin/bash
# `serving` succeeds if this server is part of a working quorum.
# `hand-over` holds a leader's shutdown back, for up to ten seconds, while Keelson moves leadership elsewhere.

has_mode() {
  local answer
  { printf srvr >&3 && read -r -t 2 -d '' answer <&3; } 2>/dev/null 3<>"/dev/tcp/127.0.0.1/${ZK_LOCAL_PORT:-2181}"
  [[ $answer == *"Mode: $1"* ]]
}

case $1 in
  serving) has_mode '' ;;
  hand-over)
    voters=$(grep -c participant "$(sed -n 's/^dynamicConfigFile=//p' "${ZOO_DATA_DIR:-/data}/conf/zoo.cfg")")
    while ((voters > 1 && SECONDS < 10)) && has_mode leader; do sleep 0.1; done
    ;;
esac
