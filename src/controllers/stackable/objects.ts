// The objects that a ZookeeperCluster has beside its Cluster, under Stackable's names. Pure.
import { ConfigMap, DisruptionBudget, RoleBinding, Service, ServiceAccount, type ServiceSpec } from '../../api/core.ts';
import type { Kind, KubeObject } from '../../api/kind.ts';
import type { ZookeeperCluster } from '../../api/stackable.ts';
import { PORT } from '../../engines/zookeeper/servers.ts';
import { clientPortOf, filesOf, metricsPortOf } from './files.ts';
import type { RoleGroup } from './groups.ts';
import { accountName, headOf, podSelector, roleName, stackableLabels } from './metadata.ts';
import type { Security } from './security.ts';

export const OBJECT_KINDS: readonly Kind[] = [ConfigMap, Service, ServiceAccount, RoleBinding, DisruptionBudget];

export const DEFAULT_LISTENER = 'cluster-internal';
export const LISTENERS = new Map<string, ServiceSpec['type']>([
  [DEFAULT_LISTENER, 'ClusterIP'],
  ['external-unstable', 'NodePort'],
  ['external-stable', 'LoadBalancer'],
]);

/** Stackable's chart makes it, with rules only on OpenShift. A binding to a role that does not exist grants nothing. */
const CLUSTER_ROLE = 'zookeeper-clusterrole';

/** Each leads to the pods' port of its name, whose number differs between pods while a change is rolled out. */
const portsOf = (ports: Record<string, number>) =>
  Object.entries(ports).map(([name, port]) => ({ name, port, targetPort: name, protocol: 'TCP' as const }));

function head(kind: Kind, zookeeper: ZookeeperCluster, name: string, labels: Record<string, string> = {}): KubeObject {
  const common = stackableLabels(zookeeper.metadata.name, zookeeper.spec.image.productVersion);
  return headOf(kind, zookeeper, name, { ...common, ...labels });
}

export function groupObjectsOf(zookeeper: ZookeeperCluster, group: RoleGroup, security: Security): KubeObject[] {
  const selector = podSelector(zookeeper.metadata.name, group.name);
  const headless = (ports: Record<string, number>) => ({
    clusterIP: 'None',
    publishNotReadyAddresses: true,
    selector,
    ports: portsOf(ports),
  });
  const metricsPort = metricsPortOf(group);
  const scrape = { 'prometheus.io/scrape': 'true' };
  const metrics = head(Service, zookeeper, `${group.qualified}-metrics`, { ...selector, ...scrape });
  const annotations = {
    ...scrape,
    'prometheus.io/scheme': 'http',
    'prometheus.io/path': '/metrics',
    'prometheus.io/port': String(metricsPort),
  };
  const objects: (ConfigMap | Service)[] = [
    { ...head(ConfigMap, zookeeper, group.qualified, selector), data: filesOf(group, security) },
    {
      ...head(Service, zookeeper, `${group.qualified}-headless`, selector),
      spec: headless({ 'zk-leader': PORT.quorum, 'zk-election': PORT.election }),
    },
    { ...metrics, metadata: { ...metrics.metadata, annotations }, spec: headless({ metrics: metricsPort }) },
  ];
  return objects;
}

/** `servers` counts those that are still leaving. */
export function roleObjectsOf(zookeeper: ZookeeperCluster, security: Security, servers: number): KubeObject[] {
  const { name, namespace } = zookeeper.metadata;
  const { listenerClass = DEFAULT_LISTENER, podDisruptionBudget } = zookeeper.spec.servers.roleConfig ?? {};
  const { enabled = true, maxUnavailable = 1 } = podDisruptionBudget ?? {};
  const selector = podSelector(name);
  const budget: DisruptionBudget = {
    ...head(DisruptionBudget, zookeeper, roleName(name), selector),
    // Kubernetes works out `maxUnavailable` from a scale subresource, which a Component lacks.
    spec: {
      minAvailable: Math.max(0, servers - maxUnavailable),
      unhealthyPodEvictionPolicy: 'AlwaysAllow',
      selector: { matchLabels: selector },
    },
  };
  const objects: (Service | ServiceAccount | RoleBinding | DisruptionBudget)[] = [
    {
      ...head(Service, zookeeper, roleName(name), selector),
      spec: { type: LISTENERS.get(listenerClass), selector, ports: portsOf({ zk: clientPortOf(security) }) },
    },
    head(ServiceAccount, zookeeper, accountName(name)),
    {
      ...head(RoleBinding, zookeeper, `${name}-rolebinding`),
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: CLUSTER_ROLE },
      subjects: [{ kind: ServiceAccount.kind, name: accountName(name), namespace }],
    },
    ...(enabled && !zookeeper.spec.clusterOperation?.stopped ? [budget] : []),
  ];
  return objects;
}
