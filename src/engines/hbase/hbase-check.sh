#!/bin/bash
# `master` and `regionserver` succeed if this server has finished starting.
# `drained` holds a region server's shutdown back for as long as Keelson is seen to be moving its regions away.

figure() {
  local port=$1 daemon=$2 name=$3 answer
  {
    printf 'GET /jmx?get=Hadoop:service=HBase,name=%s,sub=Server::%s HTTP/1.0\r\n\r\n' "$daemon" "$name" >&3
    read -r -t 4 -d '' answer <&3
  } 2>/dev/null 3<>"/dev/tcp/127.0.0.1/$port"
  [[ $answer =~ \"$name\"\ *:\ *\"?([a-z0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

case $1 in
  master)
    [[ $(figure 16010 Master tag.isActiveMaster) == false ]] || (($(figure 16010 Master masterFinishedInitializationTime) + 0))
    ;;
  regionserver) figure 16030 RegionServer regionCount ;;
  drained)
    before=
    while ((SECONDS < 5)) && regions=$(figure 16030 RegionServer regionCount) && ((regions > 0)); do
      [[ $regions == "$before" ]] || SECONDS=0
      before=$regions
      sleep 0.2
    done
    ;;
esac
