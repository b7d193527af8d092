// The names and addresses under which a component's members are reached. Pure.
import type { Service } from '../../api/core.ts';
import type { Member } from '../../engines/engine.ts';

export interface Reach {
  readonly members: readonly Member[];
  /** Those that select its pods. */
  readonly services: readonly Service[];
  readonly clusterDomain: string;
  readonly podAddresses?: boolean;
  /** Under a CA that other namespaces trust too, a short name could pass for one of their Services. */
  readonly qualifiedOnly?: boolean;
}

/** Pods are named by wildcards, so that a new one needs no new certificate. */
export function namesOf({ members, services, clusterDomain, podAddresses, qualifiedOnly }: Reach): string[] {
  const formsOf = (name: string, namespace = 'default') => [
    `${name}.${namespace}.svc.${clusterDomain}`,
    `${name}.${namespace}.svc`,
    ...(qualifiedOnly ? [] : [`${name}.${namespace}`, name]),
  ];
  const pods = members.flatMap(({ host, name: pod }) => {
    const [, subdomain = '', namespace] = host.split('.');
    // OpenSSL takes no wildcard before a single label.
    return formsOf(subdomain, namespace).map((form) => `${form.includes('.') ? '*' : pod}.${form}`);
  });
  const hasNodePort = services.some(({ spec }) => spec?.type === 'NodePort' || spec?.type === 'LoadBalancer');
  const addresses = [
    ...services.flatMap(({ status }) => status?.loadBalancer?.ingress ?? []).flatMap((one) => [one.ip, one.hostname]),
    ...members.flatMap(({ pod }) => [hasNodePort && pod?.status?.hostIP, podAddresses && pod?.status?.podIP]),
  ];
  return [
    ...new Set([
      ...pods,
      ...services.flatMap(({ metadata }) => formsOf(metadata.name, metadata.namespace)),
      'localhost',
      '127.0.0.1',
      '::1',
      ...addresses.flatMap((address) => address || []),
    ]),
  ];
}
