#!/bin/bash
# Starts one ZooKeeper server. It runs at every container start, because ZooKeeper rewrites its own files.
set -euo pipefail
shopt -s nullglob

own_line=$(grep -F "=$POD_NAME." /keelson/dynamic/zoo.cfg.dynamic) || { echo "error: the member list does not name $POD_NAME yet"; exit 1; }
own_key=${own_line%%=*}
data=${ZOO_DATA_DIR:-/data}
# The transaction log is as vital as the snapshots: without a claim of its own, it shares theirs.
log_dir=${ZK_LOG_DIR:-$data/log}
[[ $LOG_HAS_CLAIM == true && ! -d $data/log ]] && log_dir=/datalog

# After a forced deletion, the last pod's server can still be running on this volume. Not every image has flock.
exec 9>"$data/lock"
if command -v flock >/dev/null; then flock 9; fi

# Half of the data is worse than none: the server would vote with writes missing. Set it aside, and join as new.
if [[ ! -d $data/version-2 || ! -d $log_dir/version-2 ]]; then
  for half in "$data/version-2" "$log_dir/version-2"; do
    [[ -d $half ]] && mv "$half" "$half.incomplete.$(date +%s)"
  done
fi
mkdir -p "$data/version-2" "$log_dir/version-2" "$data/conf"
echo "${own_key#server.}" >"$data/myid"

# A server that is stopped while it catches up can have logged writes of an epoch that it has not yet recorded. It then
# refuses to start, unless it finds the epoch's temporary file; the old value in that claims no more than it had before.
# One that was empty until then (epoch -1) has acknowledged nothing, and begins again.
epoch=$(cat "$data/version-2/currentEpoch" 2>/dev/null || true)
if [[ $epoch == -1 ]]; then
  rm -f "$data"/version-2/* "$log_dir"/version-2/*
elif [[ -n $epoch && ! -s $data/version-2/currentEpoch.tmp ]]; then
  printf %s "$epoch" >"$data/version-2/currentEpoch.tmp"
fi

snapshots=("$data"/version-2/snapshot.*)
members=$(sed -n 's/^dynamicConfigFile=//p' "$data/conf/zoo.cfg" 2>/dev/null | tail -n 1 || true)
if [[ ${#snapshots[@]} == 0 || ! -f $members ]]; then
  members=$data/conf/zoo.cfg.dynamic
  rm -f "$data"/conf/*
  cat /keelson/dynamic/zoo.cfg.dynamic >"$members"
fi
# A server that restarts before it has been added has the committed list, which leaves it out. It names itself as an
# observer: as a voter it would count a larger quorum than the others do, and never accept a lone voter as its leader.
grep -qF "$own_key=" "$members" || printf '\n%s\n' "${own_line/:participant/:observer}" >>"$members"

# With db.autocreate off, an empty server votes only if it finds this file, and only the founders are given it.
[[ ${#snapshots[@]} == 0 && $(</keelson/dynamic/founding) == true ]] && touch "$log_dir/initialize"

# ZooKeeper watches a certificate's own name, while the kubelet renews a volume by turning its link `..data`.
follow_certificate() {
  local links=/tmp/tls/$1 volume=$2
  [[ -d $volume ]] || return 0
  mkdir -p "$links"
  ln -sf "$volume"/{tls.pem,ca.crt} "$links"
  (
    set +e
    # Reading a pipe that stays silent is a pause that starts no process.
    exec <> <(:)
    while :; do
      cd -P "$volume/..data" && touch -h "$links"/*
      read -rt 1
      while [[ . -ef $volume/..data ]]; do read -rt 1; done
    done
  ) 9>&- &
}
follow_certificate server "${ZK_SERVER_TLS_DIR:-/keelson/tls}"
follow_certificate peer "${ZK_PEER_TLS_DIR:-}"
tls_settings=()
if [[ -d /keelson/tls ]]; then
  tls_settings=(/keelson/config/tls.cfg)
  # A list from before TLS was turned on would open the port for plaintext.
  sed -i 's/;.*//' "$members"
fi

digest=$(printf %s "$ZK_ADMIN_USER:$ZK_ADMIN_PASSWORD" | sha1sum | cut -c-40 | tr a-f A-F | basenc -d --base16 | base64)
# The digest goes by a file in the pod's own scratch space, so that it is in no argument list and on no claim.
echo "-Dzookeeper.DigestAuthenticationProvider.superDigest=$ZK_ADMIN_USER:$digest" >/tmp/admin.options

# Of two lines for one key, the later counts.
cat <(echo clientPort=2181) "${tls_settings[@]}" "${ZK_CONFIG_FILE:-/keelson/config/zoo.cfg}" - >"$data/conf/zoo.cfg.new" <<CFG

dataDir=$data
dataLogDir=$log_dir
dynamicConfigFile=$members
standaloneEnabled=false
reconfigEnabled=true
db.autocreate=false
electionPortBindRetry=0
CFG
mv "$data/conf/zoo.cfg.new" "$data/conf/zoo.cfg"

file_flags="-Djava.security.properties=/keelson/config/security.properties -Dlogback.configurationFile=/keelson/config/logback.xml"
read -ra flags <<<"${ZK_FILE_FLAGS-$file_flags} ${SERVER_JVMFLAGS:-}"
programs=$(dirname "$(command -v zkServer.sh || echo /stackable/zookeeper/bin/zkServer.sh)")
exec java "-Xmx${ZK_SERVER_HEAP}m" -XX:+ExitOnOutOfMemoryError @/tmp/admin.options \
  -Dzookeeper.jmx.log4j.disable=true "${flags[@]}" -cp "$programs/../lib/*" \
  org.apache.zookeeper.server.quorum.QuorumPeerMain "$data/conf/zoo.cfg"
