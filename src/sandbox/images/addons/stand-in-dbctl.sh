#!/bin/sh
# The one command of dbctl that the Redis chart runs. It is copied into the server's container, and asks the server there.
if [ "$*" != "redis getrole" ]; then
  echo "this stand-in for dbctl knows only: dbctl redis getrole" >&2
  exit 2
fi
if [ -n "$REDIS_DEFAULT_PASSWORD" ]; then export REDISCLI_AUTH="$REDIS_DEFAULT_PASSWORD"; fi
# shellcheck disable=SC2086
answer=$(redis-cli $REDIS_CLI_TLS_CMD -p "${SERVICE_PORT:-6379}" role)
case $answer in
master*) printf primary ;;
slave*) printf secondary ;;
*)
  echo "the server gave no role: $answer" >&2
  exit 1
  ;;
esac
