# Sourced by the start script, for the last lines of the config file. A node that could be taken for a primary with
# replicas starts on a port that only Keelson knows, which admits it once it is sure that no replica has newer data.
# A new node is among those, as it may have come up at its predecessor's address.
if [ -s /data/nodes.conf ]; then
  myself=$(sed -n 's/ .* myself,master.*//p' /data/nodes.conf)
  if [ -n "$myself" ] && grep -q " $myself " /data/nodes.conf; then echo 'port 6378'; fi
else
  echo 'port 6378'
fi
