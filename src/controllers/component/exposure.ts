// The address at which clients outside the Kubernetes cluster reach a member through its own Service.
import type { Pod, Service } from '../../api/core.ts';
import { LABEL } from '../../api/labels.ts';
import type { Member } from '../../engines/engine.ts';

const isExternal = ({ spec }: Service): boolean => spec?.type === 'NodePort' || spec?.type === 'LoadBalancer';

/** The wanted external Services' names, by pod. Of several for one pod, the last in the definition counts. */
export function externalServices(wanted: readonly Service[]): Map<string | undefined, string> {
  return new Map(wanted.filter(isExternal).map(({ spec, metadata }) => [spec?.selector?.[LABEL.pod], metadata.name]));
}

export function exposureOf(service: Service | undefined, pod: Pod | undefined): Member['exposed'] {
  if (!service || !isExternal(service)) return 'pending';
  const isBalanced = service.spec?.type === 'LoadBalancer';
  const ingress = service.status?.loadBalancer?.ingress?.[0];
  const host = isBalanced ? (ingress?.ip ?? ingress?.hostname) : pod?.status?.hostIP;
  const ports = (service.spec?.ports ?? []).map(
    ({ name = '', port, nodePort = 0 }) => [name, isBalanced ? port : nodePort] as const,
  );
  return host ? { host, ports: Object.fromEntries(ports) } : 'pending';
}
