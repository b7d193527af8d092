#!/bin/bash
# `master` and `regionserver` succeed if this server has finished starting.
# `drained` holds a region server's shutdown back for as long as Keelson is seen to be moving its regions away.

# A server that is asked for one figure logs an error until it has it, so this asks for them all.
figures() {
  local port=$1 daemon=$2
  {
    printf 'GET /jmx?qry=Hadoop:service=HBase,name=%s,sub=Server HTTP/1.0\r\n\r\n' "$daemon" >&3
    timeout 8 cat <&3
  } 2>/dev/null 3<>"/dev/tcp/127.0.0.1/$port"
}

count_regions() {
  [[ $(figures 16030 RegionServer) =~ \"regionCount\"\ *:\ *([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

case $1 in
  master) figures 16010 Master | grep -qE '"tag.isActiveMaster" *: *"false"|"masterFinishedInitializationTime" *: *[1-9]' ;;
  regionserver) count_regions ;;
  drained)
    before=
    while ((SECONDS < 5)) && regions=$(count_regions) && ((regions > 0)); do
      [[ $regions == "$before" ]] || SECONDS=0
      before=$regions
      sleep 0.2
    done
    ;;
esac
