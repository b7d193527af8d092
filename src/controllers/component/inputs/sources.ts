// What each source of a variable gives for one component.
import { type EnvVar, Secret } from '../../../api/core.ts';
import type { Component } from '../../../api/kinds.ts';
import { amountOf, type Quantity } from '../../../api/quantity.ts';
import type { Referent, Source } from '../../../api/variables.ts';
import { accountsOf, secretName } from '../accounts.ts';
import { hostOf, loadBalancerOf, podHostsOf, podNamesOf, portOf, resolvedIn, servicesNamed } from './addresses.ts';
import { hostPortsOf } from './host-network.ts';
import { shortNameOf } from './referents.ts';
import type { References } from './references.ts';
import { required, type Surroundings } from './surroundings.ts';

/** Text, or for a credential the place where the kubelet finds it. */
export type Value = string | NonNullable<EnvVar['valueFrom']>;

/** Undefined when the component has no such thing at all; without a value when the thing lacks the detail asked for. */
export type Reading = { readonly value?: Value; readonly isOptional?: boolean } | undefined;

type Need = 'Required' | 'Optional' | undefined;
type Of<Name extends keyof Source> = NonNullable<Source[Name]>;

/** The first detail that the source asks for. */
function pick(...details: (readonly [asked: Need | { option?: Need }, read: () => Value | undefined])[]): Reading {
  const [asked, read] = details.find(([one]) => one) ?? [];
  return { value: read?.(), isOptional: !asked || (typeof asked === 'string' ? asked : asked.option) === 'Optional' };
}

export const secretKey = (name: string, key: string): Value => ({ secretKeyRef: { name, key } });

/** The Secret that holds copies of the credentials of a component's service references, and their keys in it. */
export const environmentName = (component: string): string => `${component}-env`;
export const referenceKey = (reference: string, detail: 'username' | 'password'): string =>
  `${reference.replaceAll(/[^\w.-]/g, '_')}.${detail}`;

export interface Reader {
  readonly referent: Referent;
  /** What is missing when there is no reading, for a message. */
  readonly what: string;
  readonly read: (component: Component) => Reading;
}

/** For the sources that refer to components. */
export function readerOf(around: Surroundings, source: Source): Reader | undefined {
  const reader = <R extends Referent>(
    referent: R | undefined,
    what: string,
    read: (around: Surroundings, component: Component, referent: R) => Reading,
  ) => referent && { referent, what, read: (component: Component) => read(around, component, referent) };
  return (
    reader(source.componentVarRef, 'component', ofComponent) ??
    reader(source.serviceVarRef, `service "${source.serviceVarRef?.name ?? ''}"`, ofService) ??
    reader(source.credentialVarRef, `account "${source.credentialVarRef?.name}"`, ofAccount) ??
    reader(source.resourceVarRef, 'component', ofResources) ??
    reader(source.hostNetworkVarRef, "port on the host's network", ofHostNetwork) ??
    reader(source.tlsVarRef, 'component', ofTls)
  );
}

function ofComponent(around: Surroundings, component: Component, asked: Of<'componentVarRef'>): Reading {
  const { metadata, spec } = component;
  return pick(
    [asked.componentName, () => metadata.name],
    [asked.shortName, () => shortNameOf(component)],
    [asked.replicas, () => String(spec.replicas ?? 1)],
    [asked.podNames, () => podNamesOf(around, component).join(',')],
    [asked.podFQDNs, () => podHostsOf(around, component).join(',')],
    [asked.podNamesForRole, () => podNamesOf(around, component, asked.podNamesForRole?.role ?? '').join(',')],
    [asked.podFQDNsForRole, () => podHostsOf(around, component, asked.podFQDNsForRole?.role ?? '').join(',')],
    [asked.serviceVersion, () => spec.serviceVersion ?? ''],
  );
}

function ofService(around: Surroundings, component: Component, asked: Of<'serviceVarRef'>): Reading {
  const services = servicesNamed(around, resolvedIn(around, component), asked.name);
  if (!services) return undefined;
  const type = services.all[0]?.spec?.type ?? 'ClusterIP';
  return pick(
    [asked.serviceType, () => type],
    // Asking for both means the load balancer's address if there is to be one, and otherwise the name.
    [asked.host, () => (asked.loadBalancer && type === 'LoadBalancer' ? loadBalancerOf(services) : hostOf(services))],
    [asked.port, () => portOf(services, asked.port?.name, true)],
    [asked.loadBalancer, () => loadBalancerOf(services)],
  );
}

function ofAccount(around: Surroundings, component: Component, asked: Of<'credentialVarRef'>): Reading {
  const owner = resolvedIn(around, component);
  const account = accountsOf(owner).find(({ name }) => name === asked.name);
  if (!account) return undefined;
  const { name } = required({ get: around.getOwn }, Secret, {
    namespace: owner.namespace,
    name: secretName(owner, account.name),
  }).metadata;
  return pick([asked.username, () => secretKey(name, 'username')], [asked.password, () => secretKey(name, 'password')]);
}

/** Kubernetes rounds a quantity up to a whole number. */
export const wholeOf = (quantity: Quantity | undefined): bigint => BigInt(Math.ceil(amountOf(quantity ?? 0)) || 0);

function ofResources(_: Surroundings, { spec }: Component, asked: Of<'resourceVarRef'>): Reading {
  const { requests, limits } = spec.resources ?? {};
  const claim = spec.volumeClaimTemplates?.find(({ name }) => name === asked.storage?.name);
  const whole = (quantity: Quantity | undefined) => () => String(wholeOf(quantity));
  return pick(
    [asked.cpu, whole(requests?.cpu)],
    [asked.cpuLimit, whole(limits?.cpu)],
    [asked.memory, whole(requests?.memory)],
    [asked.memoryLimit, whole(limits?.memory)],
    [asked.storage, whole(claim?.spec.resources.requests.storage)],
  );
}

function ofHostNetwork(around: Surroundings, component: Component, { container }: Of<'hostNetworkVarRef'>): Reading {
  const ports = hostPortsOf(resolvedIn(around, component));
  return ports && pick([container?.port, () => ports[`${container?.name}/${container?.port?.name}`]?.toString()]);
}

/** An optional variable stays unset without TLS, as scripts test whether it is there. */
function ofTls(_: Surroundings, { spec }: Component, { enabled }: Of<'tlsVarRef'>): Reading {
  return pick([enabled, () => (spec.tls ? 'true' : enabled === 'Required' ? 'false' : undefined)]);
}

export function ofReference(component: string, references: References, asked: Of<'serviceRefVarRef'>): Reading {
  const { name = '' } = asked;
  if (!Object.hasOwn(references, name)) return undefined;
  const reference = references[name] ?? {};
  const copied = (detail: 'username' | 'password') => () =>
    reference[detail] === undefined ? undefined : secretKey(environmentName(component), referenceKey(name, detail));
  return pick(
    [asked.endpoint, () => reference.endpoint],
    [asked.host, () => reference.host],
    [asked.port, () => reference.port],
    [asked.podFQDNs, () => reference.podFQDNs],
    [asked.username, copied('username')],
    [asked.password, copied('password')],
  );
}
