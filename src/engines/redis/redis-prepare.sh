# Sourced by both start scripts: takes the volume, and writes the accounts that a server needs from its first moment.
# Passwords pass only through the shell's own printf, so they are in no argument list.
umask 077

# After a forced deletion, the last pod's server can still be running on this volume.
exec 9>/data/lock
flock 9

# Spells out every byte, so that no character can end the word or the line.
quoted() { printf '"%s"' "$(printf %s "$1" | od -An -v -tx1 | tr -d ' \n' | sed 's/../\\x&/g')"; }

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
