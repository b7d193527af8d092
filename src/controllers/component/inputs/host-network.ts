// Pods on their nodes' network. Each component gets ports of its own, so that any two can share a node.
import * as z from 'zod';
import { Component, type ComponentDefinition } from '../../../api/kinds.ts';
import { ANNOTATION } from '../../../api/labels.ts';
import { annotationOf } from '../../annotation.ts';
import type { Store } from '../../store.ts';
import type { Resolved } from '../resolve.ts';
import { Awaited, InputError } from './surroundings.ts';

const RANGE = { first: 55_000, last: 59_999 } as const;

/** By `container/port`. */
type Ports = Readonly<Record<string, number>>;

const allottedTo = (component: Component): Ports =>
  annotationOf(component, ANNOTATION.hostPorts, z.record(z.string(), z.int())) ?? {};

/** The ports that need a number, with the one that each has so far. */
function wantedBy(component: Component, { spec }: ComponentDefinition): [string, number | undefined][] {
  const { hostNetwork, hostPorts } = component.spec.network ?? {};
  const allotted = allottedTo(component);
  return (hostNetwork ? (spec.hostNetwork?.containerPorts ?? []) : []).flatMap(({ container, ports }) =>
    ports.map((port): [string, number | undefined] => [
      `${container}/${port}`,
      hostPorts?.find(({ name }) => name === port)?.port ?? allotted[`${container}/${port}`],
    ]),
  );
}

/** Undefined for a component that is not on the host's network. */
export function hostPortsOf({ component, definition, spec, name }: Resolved): Ports | undefined {
  if (!spec.network?.hostNetwork) return undefined;
  return Object.fromEntries(
    wantedBy(component, definition).map(([key, port]) => {
      if (port === undefined) throw new Awaited(`${name} to be given its ports on the host`);
      return [key, port];
    }),
  );
}

/** The definition with the pod's network and ports as this component has them. */
export function onNetworkOf(component: Component, definition: ComponentDefinition): ComponentDefinition {
  const { hostNetwork, hostPorts = [] } = component.spec.network ?? {};
  if (!hostNetwork && hostPorts.length === 0) return definition;
  const numbers = new Map(wantedBy(component, definition));
  const containers = definition.spec.runtime.containers.map((container) => ({
    ...container,
    ports: container.ports?.map((port) => {
      const given = hostPorts.find(({ name }) => name === port.name)?.port;
      return hostNetwork
        ? { ...port, containerPort: numbers.get(`${container.name}/${port.name}`) ?? given ?? port.containerPort }
        : { ...port, hostPort: given ?? port.hostPort };
    }),
  }));
  const network = hostNetwork &&
    definition.spec.hostNetwork && { hostNetwork, dnsPolicy: 'ClusterFirstWithHostNet' as const };
  return {
    ...definition,
    spec: { ...definition.spec, runtime: { ...definition.spec.runtime, ...network, containers } },
  };
}

/** The component's ports, with a free number for each that lacks one. Undefined if none does. */
export function allotmentOf({ component, definition }: Resolved, taken: () => ReadonlySet<number>): Ports | undefined {
  const lacking = wantedBy(component, definition).flatMap(([key, port]) => (port === undefined ? [key] : []));
  if (lacking.length === 0) return undefined;
  const used = taken();
  let next: number = RANGE.first;
  const fresh = lacking.map((key) => {
    while (used.has(next)) next++;
    if (next > RANGE.last)
      throw new InputError(`the host's ports ${RANGE.first} to ${RANGE.last} are all taken; set network.hostPorts`);
    return [key, next++] as const;
  });
  return { ...allottedTo(component), ...Object.fromEntries(fresh) };
}

/** Ports that are being written to a Component, and so show in no cache yet. */
const promised = new Set<number>();

const numbersOf = (component: Component): number[] => [
  ...Object.values(allottedTo(component)),
  ...(component.spec.network?.hostPorts ?? []).map(({ port }) => port),
];

/** Returns whether it wrote anything, after which the Component that was resolved is out of date. */
export async function allotHostPorts(store: Store, resolved: Resolved): Promise<boolean> {
  const ports = allotmentOf(
    resolved,
    () => new Set([...promised, ...store.cache(Component).list().flatMap(numbersOf)]),
  );
  if (!ports) return false;
  const { component } = resolved;
  const annotations = { [ANNOTATION.hostPorts]: JSON.stringify(ports) };
  for (const port of Object.values(ports)) promised.add(port);
  try {
    await store.patch(Component, component, {
      metadata: { resourceVersion: component.metadata.resourceVersion, annotations },
    });
  } finally {
    for (const port of Object.values(ports)) promised.delete(port);
  }
  return true;
}
