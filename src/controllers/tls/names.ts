// The names and addresses under which a component's members are reached. Pure.
import type { Service } from '../../api/core.ts';
import { LABEL } from '../../api/labels.ts';
import type { Member } from '../../engines/engine.ts';

export interface Reach {
  readonly namespace: string;
  readonly members: readonly Member[];
  /** Those that select its pods. */
  readonly services: readonly Service[];
  readonly clusterDomain: string;
  readonly podAddresses?: boolean;
  /** Under a CA that other namespaces trust too, a short name could pass for one of their Services. */
  readonly qualifiedOnly?: boolean;
}

export interface Names {
  readonly names: readonly string[];
  /**
   * Those that are worth a restart: of Services that lead to running pods. A node's address is not among them, as a
   * restart may well end on another node.
   */
  readonly vital: readonly string[];
}

export const balancerAddressesOf = ({ status }: Service): string[] =>
  (status?.loadBalancer?.ingress ?? []).flatMap(({ ip, hostname }) => [ip ?? [], hostname ?? []].flat());

/** Pods are named by wildcards, so that a new one needs no new certificate. */
export function namesOf({ namespace, members, services, clusterDomain, podAddresses, qualifiedOnly }: Reach): Names {
  // A CA may be shared, so the namespace never comes from anything that a spec can say.
  const formsOf = (name: string) => [
    `${name}.${namespace}.svc.${clusterDomain}`,
    `${name}.${namespace}.svc`,
    ...(qualifiedOnly ? [] : [`${name}.${namespace}`, name]),
  ];
  const ofService = (service: Service) => [...formsOf(service.metadata.name), ...balancerAddressesOf(service)];
  const hasNodePort = services.some(({ spec }) => spec?.type === 'NodePort');
  const ofMember = ({ host, name, pod }: Member) => {
    const [, subdomain = ''] = host.split('.');
    // OpenSSL takes no wildcard before a single label.
    const hosts = formsOf(subdomain).map((form) => `${form.includes('.') ? '*' : name}.${form}`);
    return [...hosts, (hasNodePort && pod?.status?.hostIP) || [], (podAddresses && pod?.status?.podIP) || []].flat();
  };
  const isInUse = ({ spec }: Service, only = spec?.selector?.[LABEL.pod]) =>
    spec?.clusterIP !== 'None' && members.some(({ name, pod }) => pod && (only ?? name) === name);
  return {
    names: [
      ...new Set([...members.flatMap(ofMember), ...services.flatMap(ofService), 'localhost', '127.0.0.1', '::1']),
    ],
    vital: services.filter((service) => isInUse(service)).flatMap(ofService),
  };
}
