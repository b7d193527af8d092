#!/bin/sh
# Runs in every member. The password goes through standard input, so it is in no argument list.
set -euf
printf '>%s' "$KB_ACCOUNT_PASSWORD" | valkey-cli -e -x acl setuser "$KB_ACCOUNT_NAME" $KB_ACCOUNT_STATEMENT
valkey-cli -e config rewrite
