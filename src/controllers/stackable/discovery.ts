// The ConfigMaps that tell clients where a ZookeeperCluster is. Pure.
import { ConfigMap, type Pod, type Service } from '../../api/core.ts';
import { labelValueOf } from '../../api/labels.ts';
import type { ZookeeperCluster, ZookeeperZnode } from '../../api/stackable-kinds.ts';
import { digest } from '../digest.ts';
import { headOf, stackableLabels } from './metadata.ts';
import { overridden } from './object-overrides.ts';

export interface Addresses {
  /** Sorted, each with its port. None while the Service is waiting for one. */
  readonly hosts: readonly string[];
  /** The Service's own port, also behind a NodePort. */
  readonly port?: number;
}

/** From the Service as it is, whatever was asked for. A NodePort is given on the nodes that have a server. */
export function addressesOf(service: Service | undefined, pods: readonly Pod[], clusterDomain: string): Addresses {
  const { port, nodePort } = service?.spec?.ports?.find(({ name }) => name === 'zk') ?? {};
  if (!service || !port) return { hosts: [] };
  const at = (hosts: readonly (string | undefined)[], number = port): Addresses => ({
    port,
    hosts: [...new Set(hosts)]
      .flatMap((host) => (host ? [`${host.includes(':') ? `[${host}]` : host}:${number}`] : []))
      .toSorted(),
  });
  switch (service.spec?.type) {
    case 'LoadBalancer':
      return at(service.status?.loadBalancer?.ingress?.map(({ hostname, ip }) => hostname ?? ip) ?? []);
    case 'NodePort':
      return at(
        pods.map(({ status }) => status?.hostIP),
        nodePort,
      );
    default:
      return at([`${service.metadata.name}.${service.metadata.namespace}.svc.${clusterDomain}`]);
  }
}

/** `path` is a ZookeeperZnode's chroot. */
export function discoveryOf(
  owner: ZookeeperCluster | ZookeeperZnode,
  { hosts, port }: Addresses,
  path?: string,
): ConfigMap {
  const { name } = owner.metadata;
  const data = {
    ZOOKEEPER: hosts.join() + (path ?? ''),
    ZOOKEEPER_HOSTS: hosts.join(),
    ZOOKEEPER_CHROOT: path ?? '/',
    ZOOKEEPER_CLIENT_PORT: String(port ?? ''),
  };
  const head = headOf(ConfigMap, owner, name, stackableLabels(labelValueOf(name)));
  return overridden({ ...head, data }, owner.spec.objectOverrides);
}

/** A decimal number, as Stackable's is. */
export const discoveryHashOf = ({ data }: ConfigMap): string => BigInt(`0x${digest(data)}`).toString();
