// The addresses of a component's pods and Services, in the forms that addons' scripts read.
import { byName } from '../../../api/kind.ts';
import { Service } from '../../../api/core.ts';
import type { Component } from '../../../api/kinds.ts';
import { choices } from '../../../api/problems.ts';
import { instancesOf } from '../instances.ts';
import { resolveComponent, type Resolved } from '../resolve.ts';
import { declaredServicesOf, headlessName, servicesOf } from '../services.ts';
import { InputError, required, type Surroundings } from './surroundings.ts';

/** What one name in a definition stands for: a single Service, or one for each pod. */
export interface Services {
  readonly perPod: boolean;
  /** By name. */
  readonly all: readonly Service[];
}

export function resolvedIn({ catalogue }: Surroundings, component: Component): Resolved {
  const resolved = resolveComponent(component, catalogue);
  if (!resolved.ok) throw new InputError(`${component.metadata.name} is invalid: ${resolved.problems[0]}`);
  return resolved.value;
}

/** The pods that the spec asks for or, given roles, those that are in one of them. */
export function podNamesOf(around: Surroundings, component: Component, roles?: string): string[] {
  if (roles !== undefined) return around.holdersOf(component, roles.split(','));
  const instances = instancesOf(component.metadata.name, component.spec);
  return instances.ok ? instances.value.map(({ name }) => name) : [];
}

export function podHostsOf(around: Surroundings, component: Component, roles?: string): string[] {
  const { name, namespace } = component.metadata;
  // Only an instance template can have another subdomain, and resolving each of many shards would be slow.
  const resolved = component.spec.instances?.length ? resolvedIn(around, component) : undefined;
  const templates = new Map(resolved?.instances.map((instance) => [instance.name, instance.template]));
  return podNamesOf(around, component, roles).map((pod) => {
    const subdomain = resolved ? headlessName(resolved, templates.get(pod)) : `${name}-headless`;
    return `${pod}.${subdomain}.${namespace}.svc.${around.clusterDomain}`;
  });
}

/** Undefined if the component is not to have this service. One that is yet to be made is waited for. */
export function servicesNamed(around: Surroundings, resolved: Resolved, name = ''): Services | undefined {
  const declared = resolved.definition.spec.services ?? [];
  const entry = declared.find((candidate) => (name ? candidate.name === name : !candidate.serviceName));
  if (name && name !== 'headless' && !entry) {
    const offered = [...declared.map((candidate) => candidate.name), 'headless'];
    throw new InputError(`${resolved.spec.compDef} has no service "${name}"; ${choices(offered)}`);
  }
  const wanted =
    name === 'headless'
      ? servicesOf(resolved).filter(({ metadata }) => metadata.name === headlessName(resolved))
      : entry && declaredServicesOf(resolved, entry);
  if (!wanted?.length) return undefined;
  const all = wanted.map(({ metadata }) => required(around, Service, metadata));
  return {
    perPod:
      name !== 'headless' &&
      Boolean(resolved.spec.services?.find((given) => given.name === entry?.name)?.podService ?? entry?.podService),
    all: all.toSorted(byName),
  };
}

/** A single Service gives its value. Those of pods give `name:value,name:value`, once all have one. */
function valueOf(
  { perPod, all }: Services,
  read: (service: Service) => string | number | undefined,
): string | undefined {
  const values = all.map(read);
  if (!values.every(Boolean)) return undefined;
  return values.map((value, index) => (perPod ? `${all[index]?.metadata.name}:${value}` : value)).join(',');
}

export const hostOf = ({ all }: Services, suffix = ''): string =>
  all.map(({ metadata }) => metadata.name + suffix).join(',');

/** With `outside`, a port that is open on the nodes is given by its number there. */
export function portOf(services: Services, name: string | undefined, outside: boolean): string | undefined {
  return valueOf(services, ({ spec: { ports = [] } = {} }) => {
    const only = ports.length === 1 && (!name || !ports[0]?.name) ? ports[0] : undefined;
    const port =
      ports.find((candidate) => name && (candidate.name === name || String(candidate.port) === name)) ?? only;
    return (outside && port?.nodePort) || port?.port;
  });
}

export function loadBalancerOf(services: Services): string | undefined {
  return valueOf(services, ({ status }) => {
    const [ingress] = status?.loadBalancer?.ingress ?? [];
    return ingress?.ip || ingress?.hostname;
  });
}
