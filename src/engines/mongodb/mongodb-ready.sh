#!/bin/bash
# Succeeds if this server is a primary, a secondary or a router. Starting mongosh for that would cost a second of CPU.
set -u
export LC_ALL=C

# An OP_MSG of 52 bytes that holds { hello: 1, $db: "admin" }.
hello='\x34\0\0\0\0\0\0\0\0\0\0\0\xdd\x07\0\0\0\0\0\0\0\x1f\0\0\0\x10hello\0\x01\0\0\0\x02$db\0\x06\0\0\0admin\0\0'

if [[ -f /etc/pki/tls/tls.pem ]]; then
  coproc { exec openssl s_client -quiet -connect 127.0.0.1:27017 2>/dev/null; }
  # The server is process 1, and would never reap an orphan.
  trap "kill $COPROC_PID; wait" EXIT
  exec 3<&"${COPROC[0]}" 4>&"${COPROC[1]}"
else
  exec 3<>/dev/tcp/127.0.0.1/27017 4>&3 || exit 1
fi
# shellcheck disable=SC2059
printf "$hello" >&4

# In the answer, a field's name ends with a zero byte, and a true value is the byte after that. `ok` comes after both.
last=
while IFS= read -r -t 3 -d '' field <&3 && [[ $field != *$'\x01'ok ]]; do
  [[ $last =~ $'\x08'(isWritablePrimary|secondary)$ && $field == $'\x01'* ]] && exit 0
  last=$field
done
exit 1
