#!/bin/sh
# As in the official image, flags or a config file go to the server, and the server does not run as root.
case $1 in -* | *.conf) set -- @PROGRAM@-server "$@" ;; esac
if [ "$1" = @PROGRAM@-server ]; then
  umask 077
  shift
  set -- @PROGRAM@-server "$@" --protected-mode no
  if [ "$(id -u)" = 0 ]; then
    chown -R @PROGRAM@ .
    exec setpriv --reuid @PROGRAM@ --regid @PROGRAM@ --clear-groups "$@"
  fi
fi
exec "$@"
