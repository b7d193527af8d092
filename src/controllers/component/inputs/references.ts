// Follows a component's `serviceRefs` to another Cluster or to a ServiceDescriptor.
import { ConfigMap, Secret, Service } from '../../../api/core.ts';
import { keyOf, type Kind, type KubeObject } from '../../../api/kind.ts';
import { Cluster, Component, ServiceDescriptor } from '../../../api/kinds.ts';
import { LABEL } from '../../../api/labels.ts';
import { check, listOf } from '../../../api/problems.ts';
import { type ClusterServiceSelector, type Detail, serviceDescriptorSchema } from '../../../api/service-references.ts';
import type { ServiceReference } from '../../../engines/engine.ts';
import { matches } from '../../definitions/catalogue.ts';
import { secretName } from '../accounts.ts';
import type { Resolved } from '../resolve.ts';
import { hostOf, podHostsOf, portOf, resolvedIn, servicesNamed } from './addresses.ts';
import { Awaited, concerning, consented, InputError, type Surroundings, textAt } from './surroundings.ts';

export type References = Readonly<Record<string, ServiceReference>>;

const KIND_ALIASES: Readonly<Record<string, string>> = {
  ch: 'clickhouse',
  es: 'elasticsearch',
  mongo: 'mongodb',
  pg: 'postgresql',
  pgsql: 'postgresql',
  postgres: 'postgresql',
  zk: 'zookeeper',
};
const kindOf = (written: string): string => KIND_ALIASES[written.toLowerCase()] ?? written.toLowerCase();

export function referencesOf(around: Surroundings, resolved: Resolved): References {
  const follow = ({
    name,
    namespace,
    clusterServiceSelector,
    serviceDescriptor = '',
  }: NonNullable<Resolved['spec']['serviceRefs']>[number]) =>
    clusterServiceSelector
      ? fromCluster(around, resolved.namespace, namespace || resolved.namespace, clusterServiceSelector)
      : fromDescriptor(around, resolved, name, { namespace: namespace || resolved.namespace, name: serviceDescriptor });
  return Object.fromEntries(
    (resolved.spec.serviceRefs ?? []).map((ref) => [
      ref.name,
      concerning(`serviceRefs[${ref.name}]`, () => follow(ref)),
    ]),
  );
}

function fromCluster(
  around: Surroundings,
  home: string,
  namespace: string,
  { cluster, service, podFQDNs, credential }: ClusterServiceSelector,
): ServiceReference {
  consented(around, Cluster, { namespace, name: cluster }, home);
  // `db` and `prod-main` spell the same name as `db-prod` and `main`, which has not consented.
  const part = <T extends KubeObject>(kind: Kind<T>, name: string): T => {
    const ref = { namespace, name: name ? `${cluster}-${name}` : cluster };
    const object = around.get(kind, ref);
    if (object?.metadata.labels?.[LABEL.cluster] !== cluster) throw new Awaited(`${kind.kind} ${keyOf(ref)}`);
    return object;
  };
  const component = (name: string) => part(Component, name);

  const address = ({ component: owner, service: name, port: portName }: NonNullable<typeof service>) => {
    const services = owner
      ? servicesNamed(around, resolvedIn(around, component(owner)), name)
      : { perPod: false, all: [part(Service, name)] };
    if (!services)
      throw new InputError(`${cluster}-${owner} has no ${name ? `service "${name}"` : 'default service'} switched on`);
    const suffix = namespace === home ? '' : `.${namespace}.svc.${around.clusterDomain}`;
    // The host is a name inside the Kubernetes cluster, where a node's port would lead nowhere.
    const port = portOf(services, portName, false);
    const endpoints = services.all.map((one) =>
      [one.metadata.name + suffix, portOf({ perPod: false, all: [one] }, portName, false)].filter(Boolean).join(':'),
    );
    return { host: hostOf(services, suffix), port, endpoint: endpoints.join(',') };
  };
  // Sharing a Cluster shares its address. Each password has to be shared by itself.
  const account = ({ component: owner, name }: NonNullable<typeof credential>) => {
    const secret = { namespace, name: secretName({ name: `${cluster}-${owner}` }, name) };
    const read = (key: string) => textAt(around, Secret, { ...secret, key }, home);
    return { username: read('username'), password: read('password') };
  };
  return {
    ...(service && address(service)),
    ...(podFQDNs && { podFQDNs: podHostsOf(around, component(podFQDNs.component), podFQDNs.role).join(',') }),
    ...(credential && account(credential)),
  };
}

function fromDescriptor(
  around: Surroundings,
  { namespace: home, definition }: Resolved,
  declaration: string,
  ref: { readonly namespace: string; readonly name: string },
): ServiceReference {
  const parsed = check(serviceDescriptorSchema, {
    ...consented(around, ServiceDescriptor, ref, home),
    status: undefined,
  });
  if (!parsed.ok) throw new InputError(`ServiceDescriptor ${ref.name} is unavailable: ${parsed.problems[0]}`);
  const { serviceKind, serviceVersion, endpoint, host, port, podFQDNs, auth } = parsed.value.spec;

  const accepted =
    definition.spec.serviceRefDeclarations?.find(({ name }) => name === declaration)?.serviceRefDeclarationSpecs ?? [];
  if (
    !accepted.some(
      (one) => kindOf(one.serviceKind) === kindOf(serviceKind) && matches(serviceVersion, one.serviceVersion),
    )
  ) {
    const wanted = listOf(accepted.map((one) => `${one.serviceKind} ${one.serviceVersion}`));
    throw new InputError(
      `ServiceDescriptor ${ref.name} is ${serviceKind} ${serviceVersion}, but the definition needs ${wanted}`,
    );
  }

  // Whoever writes a descriptor need not be able to read the Secret that it names, so the Secret has to consent too.
  const read = ({ value, valueFrom: { secretKeyRef, configMapKeyRef } = {} }: Detail = {}) => {
    const key = secretKeyRef ?? configMapKeyRef;
    return key ? textAt(around, secretKeyRef ? Secret : ConfigMap, { ...key, namespace: ref.namespace }, home) : value;
  };
  return {
    endpoint: read(endpoint),
    host: read(host),
    port: read(port),
    podFQDNs: read(podFQDNs),
    username: read(auth?.username),
    password: read(auth?.password),
  };
}
