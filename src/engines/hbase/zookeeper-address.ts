// Tells HBase where its ZooKeeper is: a component of the same Cluster, or a service reference.
import { editConfig } from '../../config/edit.ts';
import type { Group } from '../engine.ts';
import { PORT } from '../zookeeper/servers.ts';

/** The name of the engine, of its component in the topology, and of the service reference. */
export const ZOOKEEPER = 'zookeeper';

const EMPTY = '<?xml version="1.0" encoding="UTF-8"?>\n<configuration>\n</configuration>\n';

/** With no address in it, a server refuses to start. */
export const zookeeperFile = (group: Group): string => editConfig(EMPTY, { format: 'xml' }, settingsOf(group));

function settingsOf({ members, peers, references, variables }: Group): Record<string, string> {
  // A member's host is POD.SERVICE.NAMESPACE.svc.DOMAIN.
  const [, , namespace, ...domain] = members[0]?.host.split('.') ?? [];
  const reference = references?.[ZOOKEEPER];
  if (!reference) {
    // This Service leads to whichever servers are ready, so it holds while the ensemble is scaled.
    const own = peers.find(({ engine }) => engine === ZOOKEEPER);
    return own
      ? { 'hbase.zookeeper.quorum': `${[`${own.name}-readable`, namespace, ...domain].join('.')}:${PORT.client}` }
      : {};
  }
  const { endpoint, host, podFQDNs, port = PORT.client } = reference;
  const address = endpoint || (host || podFQDNs)?.replaceAll(/[^,]+/g, (name) => `${name}:${port}`);
  const [, quorum, chroot = ''] = /^([^/]+)(.*?)\/?$/.exec(address ?? '') ?? [];
  if (!quorum || !variables?.CLUSTER_NAME) return {};
  return {
    'hbase.zookeeper.quorum': quorum,
    // Two HBases under one znode would take each other's servers for their own.
    'zookeeper.znode.parent': `${chroot}/hbase-${namespace}.${variables.CLUSTER_NAME}`,
  };
}
