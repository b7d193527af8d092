#!/bin/bash
# Adds members to the set $2 on the host $1, and logs each that is acknowledged. It reconnects after any failure.

session() {
  exec 3<>"/dev/tcp/$1/6379" || return
  printf '*2\r\n$4\r\nAUTH\r\n$%d\r\n%s\r\n' "${#PASSWORD}" "$PASSWORD" >&3
  read -r -t 1 _ <&3 || return
  while key=${EPOCHREALTIME/./} && printf 'SADD %s %s\r\n' "$2" "$key" >&3 && read -r -t 1 answer <&3; do
    [[ $answer == :* ]] || return
    now=${EPOCHREALTIME/./}
    echo "ack $key ${now%???}"
    # Nothing more arrives, so this is a pause that starts no process.
    read -r -t 0.01 _ <&3
  done
}
export -f session

# Connecting has no deadline of its own, and can hang on a pod that has gone.
while true; do
  timeout 2 bash -c 'session "$@"' bash "$@" 2>/dev/null
  sleep 0.01
done
