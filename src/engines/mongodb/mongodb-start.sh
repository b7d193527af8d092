#!/bin/bash
# Starts mongod or mongos. The arguments are the program and the flags of the part that it plays.
set -euo pipefail

# The server refuses a key file that its group can read, as any Secret volume is. With both keys listed, members that
# have restarted since a change of key still get on with those that have not.
key_file=/tmp/keyfile
rm -f $key_file
(
  umask 0277
  keys=("$MONGODB_KEY")
  [[ ${MONGODB_FORMER_KEY:-$MONGODB_KEY} == "$MONGODB_KEY" ]] || keys+=("$MONGODB_FORMER_KEY")
  printf -- '- "%s"\n' "${keys[@]//[[:space:]]/}" >$key_file
)

flags=(--port 27017 --bind_ip_all --nounixsocket --keyFile "$key_file" --setParameter enableLocalhostAuthBypass=false)
[[ $POD_IP == *:* ]] && flags+=(--ipv6)
if [[ -f /etc/pki/tls/tls.pem ]]; then
  flags+=(--tlsMode requireTLS --tlsCertificateKeyFile /etc/pki/tls/tls.pem --tlsCAFile /etc/pki/tls/ca.crt
    --tlsAllowConnectionsWithoutCertificates)
fi

if [[ $1 == mongos ]]; then
  exec "$@" "${flags[@]}" --config /keelson/config/mongos.conf --configdb "$(</keelson/group/config-servers)"
fi

# After a forced deletion, the last pod's server can still be running on this volume.
exec 9>/data/db/keelson.lock
flock 9
exec "$@" "${flags[@]}" --config /keelson/config/mongodb.conf --dbpath /data/db --replSet "$(</keelson/group/name)"
