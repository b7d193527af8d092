// Tells HBase where its ZooKeeper is: a component of the same Cluster, or a service reference.
import { editConfig } from '../../config/edit.ts';
import { done, type Group, type Memory, type Move, type View, wait } from '../engine.ts';
import { PORT } from '../zookeeper/servers.ts';

/** The name of the engine, of its component in the topology, and of the service reference. */
export const ZOOKEEPER = 'zookeeper';

const [QUORUM, PARENT] = ['hbase.zookeeper.quorum', 'zookeeper.znode.parent'];
const EMPTY = '<?xml version="1.0" encoding="UTF-8"?>\n<configuration>\n</configuration>\n';

/** With no address in it, a server refuses to start. */
export const zookeeperFile = (group: Group): string => editConfig(EMPTY, { format: 'xml' }, addressOf(group));

/** Has the address kept from the time that the group first serves. */
export function keepingAddress(group: Group, view: View): View {
  return view.available ? { ...view, memory: addressOf(group) } : view;
}

/** Says so if the address that the Cluster leads to is not the one in use. */
export function followAddress(group: Group): Move {
  const { memory } = group;
  if (isSamePlace(memory, offeredTo(group))) return done;
  return wait(
    `HBase stays with its ZooKeeper at ${memory[QUORUM]}${memory[PARENT] ?? ''}, as a new address must have the same path and a server in common. To move, delete the Cluster and create it again, which keeps the data`,
  );
}

/** A master that started against another ZooKeeper would become a second active one over the same files. */
function addressOf(group: Group): Memory {
  const offered = offeredTo(group);
  return isSamePlace(group.memory, offered) ? offered : group.memory;
}

function isSamePlace(kept: Memory, offered: Memory): boolean {
  const serversOf = (address: Memory) => address[QUORUM]?.split(',').map((server) => server.trim()) ?? [];
  const shareServer = serversOf(kept).some((server) => serversOf(offered).includes(server));
  return !kept[QUORUM] || (shareServer && kept[PARENT] === offered[PARENT]);
}

function offeredTo({ members, peers, references, variables }: Group): Memory {
  // A member's host is POD.SERVICE.NAMESPACE.svc.DOMAIN.
  const [, , namespace, ...domain] = members[0]?.host.split('.') ?? [];
  const reference = references?.[ZOOKEEPER];
  if (!reference) {
    // This Service leads to whichever servers are ready, so it holds while the ensemble is scaled.
    const own = peers.find(({ engine }) => engine === ZOOKEEPER);
    return own ? { [QUORUM]: `${[`${own.name}-readable`, namespace, ...domain].join('.')}:${PORT.client}` } : {};
  }
  const { endpoint, host, podFQDNs, port = PORT.client } = reference;
  const address = endpoint || (host || podFQDNs)?.replaceAll(/[^,]+/g, (name) => `${name}:${port}`);
  const [, quorum, chroot = ''] = /^([^/]+)(.*?)\/?$/.exec(address ?? '') ?? [];
  if (!quorum || !variables?.CLUSTER_NAME) return {};
  return {
    [QUORUM]: quorum,
    // Two HBases under one znode would take each other's servers for their own.
    [PARENT]: `${chroot}/hbase-${namespace}.${variables.CLUSTER_NAME}`,
  };
}
