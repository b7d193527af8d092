#!/bin/bash
# Runs mongosh as root, with the caller's arguments. The password goes from the environment to the server, and is in no
# argument list. The shell shares the server's memory limit.
export HOME=/tmp
log_in='void db.getSiblingDB("admin").auth(process.env.MONGODB_ROOT_USER, process.env.MONGODB_ROOT_PASSWORD)'

# With a script of its own to run, mongosh would leave at once.
stay=(--shell)
for word in "$@"; do
  [[ $word == --eval* || $word == --file* || $word == -f || $word == *.js ]] && stay=()
done
# The connection stays in the pod, and a certificate that the user provides need not name localhost.
tls=()
[[ -f /etc/pki/tls/ca.crt ]] && tls=(--tls --tlsCAFile /etc/pki/tls/ca.crt --tlsAllowInvalidHostnames)
exec mongosh --quiet "${tls[@]}" --eval "$log_in" "${stay[@]}" "$@"
