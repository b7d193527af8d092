// A component's Services and its PodDisruptionBudget.
import { DisruptionBudget, Service, type ServiceSpec } from '../../api/core.ts';
import type { ServiceDefinition } from '../../api/definitions.ts';
import { componentLabels, LABEL } from '../../api/labels.ts';
import { ownedObject } from './metadata.ts';
import type { Resolved } from './resolve.ts';

/** Whoever gives a template another subdomain also makes the Service of that name. */
export const headlessName = ({ name, blueprintOf }: Resolved, template?: string): string =>
  blueprintOf(template).podOverrides?.subdomain ?? `${name}-headless`;

/** Kubernetes raises an event, again and again, for a budget that has no pods. */
export const budgetsOf = (resolved: Resolved, instances = resolved.instances): DisruptionBudget[] =>
  resolved.spec.stop || resolved.spec.disableDisruptionBudget ? [] : [budgetOf(resolved, instances)];

function serviceOf(
  resolved: Resolved,
  name: string,
  spec: ServiceSpec,
  selector: object,
  annotations?: Record<string, string>,
): Service {
  return {
    ...ownedObject(Service, resolved, name, { annotations }),
    spec: {
      ...spec,
      selector: { ...spec.selector, ...componentLabels(resolved.cluster, resolved.shortName), ...selector },
    },
  };
}

/** What one entry of the definition's `services` comes to. */
export function declaredServicesOf(
  resolved: Resolved,
  entry: ServiceDefinition,
  instances = resolved.instances,
): Service[] {
  const { name, spec } = resolved;
  const override = spec.services?.find((candidate) => candidate.name === entry.name);
  if (entry.disableAutoProvision && !override) return [];
  const base = entry.serviceName ? `${name}-${entry.serviceName}` : name;
  const serviceSpec = { ...entry.spec, type: override?.serviceType ?? entry.spec?.type };
  const annotations = { ...entry.annotations, ...override?.annotations };
  if (override?.podService ?? entry.podService) {
    return instances.map((instance) =>
      serviceOf(
        resolved,
        base + instance.name.slice(name.length),
        serviceSpec,
        { [LABEL.pod]: instance.name },
        annotations,
      ),
    );
  }
  return [
    serviceOf(resolved, base, serviceSpec, entry.roleSelector ? { [LABEL.role]: entry.roleSelector } : {}, annotations),
  ];
}

/** A member that is leaving keeps its own Service for as long as it is among `instances`. */
export function servicesOf(resolved: Resolved, instances = resolved.instances): Service[] {
  const { definition } = resolved;
  const declared = (definition.spec.services ?? []).flatMap((entry) => declaredServicesOf(resolved, entry, instances));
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
    serviceOf(resolved, headlessName(resolved), { clusterIP: 'None', publishNotReadyAddresses: true, ports }, {}),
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
