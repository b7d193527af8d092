# Sourced by the start script, for the last lines of the config file. A replica copies whatever answers at its primary's
# address, and asks no questions, so this keeps it from copying the wrong thing.
table=/data/nodes.conf
touch $table

# A new node may have its predecessor's address, and a primary may have lost data that its replicas still have. Both
# start on a port that only Keelson knows, until it admits them.
myself=$(sed -n 's/ .* myself,master.*//p' $table)
if [ ! -s $table ] || { [ -n "$myself" ] && grep -q " $myself " $table; }; then listen 6378; fi

# The address that a replica last knew may be another shard's by now. Its port is spoilt here, and comes back with the
# first word from the real primary.
primary=$(sed -n 's/.* myself,slave[^ ]* \([0-9a-f]*\) .*/\1/p' $table)
if [ -n "$primary" ]; then sed -i "/^$primary /{s/:[0-9]*@/:1@/; s/,tls-port=[1-9][0-9]*/,tls-port=1/}" $table; fi

if [ -n "${TLS_DIRECTORY:-}" ]; then printf 'tls-cluster yes\ncluster-announce-tls-port 6379\n'; fi
