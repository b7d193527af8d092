#!/bin/sh
# Starts one Sentinel. It keeps its id, its votes and what it watches in its config file, so those lines carry over.
set -eu
. /keelson/config/prepare.sh

{
  listen 26379
  tls
  echo 'protected-mode no'
  echo 'dir /tmp'
  echo 'aclfile /data/users.acl'
  # A load balancer's address can be a name.
  echo 'sentinel resolve-hostnames yes'
  echo 'sentinel announce-hostnames yes'
  echo "sentinel announce-ip $POD_IP"
  echo 'sentinel announce-port 26379'
  echo 'sentinel sentinel-user keelson'
  printf 'sentinel sentinel-pass %s\n' "$(quoted "$KEELSON_PASSWORD")"
  if [ -f /data/sentinel.conf ]; then
    sed -nE '/^sentinel (resolve-|announce-|sentinel-)/d; /^sentinel /p' /data/sentinel.conf
  fi
} >/data/sentinel.conf.new
mv /data/sentinel.conf.new /data/sentinel.conf

exec "$PROGRAM-server" /data/sentinel.conf --sentinel
