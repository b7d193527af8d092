// A component's Services and its PodDisruptionBudget.
import { DisruptionBudget, Service, type ServiceSpec } from '../../api/core.ts';
import { componentLabels, LABEL } from '../../api/labels.ts';
import { ownedObject } from './metadata.ts';
import type { Resolved } from './resolve.ts';

/** Whoever gives a template another subdomain also makes the Service of that name. */
export const headlessName = ({ name, blueprintOf }: Resolved, template?: string): string =>
  blueprintOf(template).podOverrides?.subdomain ?? `${name}-headless`;

/** Kubernetes raises an event, again and again, for a budget that has no pods. */
export const budgetsOf = (resolved: Resolved, instances = resolved.instances): DisruptionBudget[] =>
  resolved.spec.stop || resolved.spec.disableDisruptionBudget ? [] : [budgetOf(resolved, instances)];

/** A member that is leaving keeps its own Service for as long as it is among `instances`. */
export function servicesOf(resolved: Resolved, instances = resolved.instances): Service[] {
  const { name, spec, definition, cluster, shortName } = resolved;
  const service = (
    serviceName: string,
    serviceSpec: ServiceSpec,
    selector: object,
    annotations?: Record<string, string>,
  ): Service => ({
    ...ownedObject(Service, resolved, serviceName, { annotations }),
    spec: {
      ...serviceSpec,
      selector: { ...serviceSpec.selector, ...componentLabels(cluster, shortName), ...selector },
    },
  });

  const declared = (definition.spec.services ?? []).flatMap((entry) => {
    const override = spec.services?.find((candidate) => candidate.name === entry.name);
    if (entry.disableAutoProvision && !override) return [];
    const base = entry.serviceName ? `${name}-${entry.serviceName}` : name;
    const serviceSpec = { ...entry.spec, type: override?.serviceType ?? entry.spec?.type };
    const annotations = { ...entry.annotations, ...override?.annotations };
    if (override?.podService ?? entry.podService) {
      return instances.map((instance) =>
        service(base + instance.name.slice(name.length), serviceSpec, { [LABEL.pod]: instance.name }, annotations),
      );
    }
    return [service(base, serviceSpec, entry.roleSelector ? { [LABEL.role]: entry.roleSelector } : {}, annotations)];
  });
  if (definition.spec.disableDefaultHeadlessService) return declared;

  const ports = definition.spec.runtime.containers.flatMap((container) =>
    (container.ports ?? []).map(({ name: portName, containerPort, protocol }) => ({
      name: portName ?? `port-${containerPort}`,
      port: containerPort,
      protocol,
    })),
  );
  // Members have to find each other before any of them can be ready.
  return [
    service(headlessName(resolved), { clusterIP: 'None', publishNotReadyAddresses: true, ports }, {}),
    ...declared,
  ];
}

function budgetOf(resolved: Resolved, instances: Resolved['instances']): DisruptionBudget {
  return {
    ...ownedObject(DisruptionBudget, resolved, resolved.name),
    // A Component has no scale subresource to count by, so the budget is stated as a minimum.
    spec: {
      minAvailable: Math.max(0, instances.length - 1),
      unhealthyPodEvictionPolicy: 'AlwaysAllow',
      selector: { matchLabels: componentLabels(resolved.cluster, resolved.shortName) },
    },
  };
}
