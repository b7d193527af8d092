// Looks up, in the caches, what runs for a ZookeeperCluster.
import { Pod, Service } from '../../api/core.ts';
import { Cluster, Component } from '../../api/kinds.ts';
import type { ZookeeperCluster } from '../../api/stackable-kinds.ts';
import { ownedFor } from '../component/stored.ts';
import type { Context } from '../controller.ts';
import { isOwnedBy } from '../store.ts';
import { type Addresses, addressesOf } from './discovery.ts';
import { roleName } from './metadata.ts';

export interface Running {
  readonly cluster?: Cluster;
  readonly component?: Component;
  readonly pods: readonly Pod[];
  readonly addresses: Addresses;
}

export function runningFor({ store, clusterDomain }: Context, zookeeper: ZookeeperCluster): Running {
  const role = { namespace: zookeeper.metadata.namespace, name: roleName(zookeeper.metadata.name) };
  const [cluster, service] = [store.get(Cluster, zookeeper.metadata), store.get(Service, role)];
  const isOurs = cluster && isOwnedBy(cluster, zookeeper);
  const component = isOurs ? store.get(Component, role) : undefined;
  const pods = component ? ownedFor(store, Pod, component) : [];
  return {
    cluster: isOurs ? cluster : undefined,
    component,
    pods,
    addresses: addressesOf(service && isOwnedBy(service, zookeeper) ? service : undefined, pods, clusterDomain),
  };
}
