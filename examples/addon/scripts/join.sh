#!/bin/sh
# Runs in the primary, and gives the newcomer the accounts, which replication does not carry.
set -eu
newcomer() { valkey-cli -e -h "$KB_JOIN_MEMBER_POD_FQDN" "$@"; }

accounts=$(valkey-cli -e acl list)
newcomer ping
echo "$accounts" | sed 's/^user /acl setuser /' | newcomer
newcomer config rewrite
