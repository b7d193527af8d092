// The Services that a Cluster lists itself.
import type { ClusterService } from '../../api/cluster.ts';
import { Service } from '../../api/core.ts';
import type { Cluster } from '../../api/kinds.ts';
import { clusterLabels, LABEL } from '../../api/labels.ts';
import { type Checked, choices, invalid, valid } from '../../api/problems.ts';
import type { Resolved } from '../component/resolve.ts';
import { servicesOf } from '../component/services.ts';
import { ownedBy } from '../store.ts';

/** `selectable` holds each component, and a shard for each sharding, under the name that a selector uses. */
export function clusterServicesOf(cluster: Cluster, selectable: ReadonlyMap<string, Resolved>): Checked<Service[]> {
  const entries = cluster.spec.services ?? [];
  const taken =
    entries.length > 0
      ? [...selectable.values()].flatMap((one) => servicesOf(one)).map(({ metadata }) => metadata.name)
      : [];
  const problems: string[] = [];
  const services = entries.map((entry, index) => {
    const service = serviceOf(cluster, entry);
    const { name } = service.metadata;
    const problem = taken.includes(name)
      ? `serviceName: there is already a Service "${name}"`
      : problemOf(entry, selectable);
    if (problem) problems.push(`spec.services[${index}].${problem}`);
    taken.push(name);
    return service;
  });
  return problems.length > 0 ? invalid(...problems) : valid(services);
}

export function serviceOf(
  cluster: Cluster,
  { serviceName, annotations, spec, componentSelector, roleSelector }: ClusterService,
): Service {
  const { name, namespace } = cluster.metadata;
  const isSharding = cluster.spec.shardings?.some((sharding) => sharding.name === componentSelector);
  const selector = {
    ...spec?.selector,
    ...clusterLabels(name),
    ...(componentSelector && { [isSharding ? LABEL.sharding : LABEL.component]: componentSelector }),
    ...(roleSelector && { [LABEL.role]: roleSelector }),
  };
  return {
    apiVersion: Service.apiVersion,
    kind: Service.kind,
    metadata: {
      name: serviceName ? `${name}-${serviceName}` : name,
      namespace,
      labels: clusterLabels(name),
      annotations,
      ownerReferences: ownedBy(cluster),
    },
    spec: { ...spec, selector },
  };
}

function problemOf(
  { componentSelector, roleSelector, spec }: ClusterService,
  selectable: ReadonlyMap<string, Resolved>,
): string | undefined {
  const selected = [...selectable].filter(([name]) => !componentSelector || name === componentSelector);
  const roles = selected.flatMap(([, { definition }]) => definition.spec.roles ?? []).map(({ name }) => name);
  if (selected.length === 0)
    return `componentSelector: there is no component "${componentSelector}"; ${choices([...selectable.keys()])}`;
  if (roleSelector && !roles.includes(roleSelector))
    return `roleSelector: there is no role "${roleSelector}"; ${choices(roles)}`;
  return spec?.ports?.length || spec?.clusterIP === 'None' || spec?.type === 'ExternalName'
    ? undefined
    : 'spec.ports: list at least one port';
}
