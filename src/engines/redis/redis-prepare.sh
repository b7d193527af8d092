# Sourced by both start scripts: takes the volume, and writes the accounts that a server needs from its first moment.
# Passwords pass only through the shell's own printf, so they are in no argument list.
umask 077

# After a forced deletion, the last pod's server can still be running on this volume.
exec 9>/data/lock
flock 9

# Spells out every byte, so that no character can end the word or the line.
quoted() { printf '"%s"' "$(printf %s "$1" | od -An -v -tx1 | tr -d ' \n' | sed 's/../\\x&/g')"; }

# The lines that have a server listen on this port, and nowhere else.
listen() { if [ -n "${TLS_DIRECTORY:-}" ]; then printf 'port 0\ntls-port %s\n' "$1"; else echo "port $1"; fi; }

# Clients log in with a password, and need no certificate.
tls() {
  [ -n "${TLS_DIRECTORY:-}" ] || return 0
  echo "tls-cert-file $TLS_DIRECTORY/tls.crt"
  echo "tls-key-file $TLS_DIRECTORY/tls.key"
  echo "tls-ca-cert-file $TLS_DIRECTORY/ca.crt"
  echo 'tls-auth-clients optional'
  echo 'tls-replication yes'
}

user() { printf 'user %s on #%s %s\n' "$1" "$(printf %s "$2" | sha256sum | cut -c-64)" "$3"; }

{
  user default "$REDISCLI_AUTH" '~* &* +@all'
  user keelson "$KEELSON_PASSWORD" '~* &* +@all'
  if [ -n "${METRICS_PASSWORD:-}" ]; then
    user keelson-metrics "$METRICS_PASSWORD" \
      '-@all +ping +info +client|setname +cluster|info +slowlog|len +latency|latest +latency|histogram'
  fi
  if [ -f /data/users.acl ]; then sed -E '/^user (default|keelson|keelson-metrics) /d' /data/users.acl; fi
} >/data/users.acl.new
mv /data/users.acl.new /data/users.acl
