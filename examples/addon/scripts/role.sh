#!/bin/sh
# Prints this member's role, or nothing while a replica has no link.
set -eu
info=$(valkey-cli -e info replication)
case $info in
*role:master*) echo primary ;;
*master_link_status:up*) echo replica ;;
esac
