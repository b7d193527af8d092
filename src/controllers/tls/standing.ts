// The certificates that a component has, which of its pods have loaded them, and what to say about that. Pure.
import type { Pod, Secret } from '../../api/core.ts';
import { ANNOTATION, LABEL } from '../../api/labels.ts';
import { isRunning } from '../../api/pod-state.ts';
import { listOf } from '../../api/problems.ts';
import { certificateSecretName, type Purpose, PURPOSES } from '../../api/tls.ts';
import { type Certificates, hasCertificate } from '../../engines/tls.ts';
import type { Resolved } from '../component/resolve.ts';
import { servicesOf } from '../component/services.ts';
import type { Intent, MemberState } from '../component/situation.ts';
import { timestamp } from '../conditions.ts';
import { certificateOf, type Holding, holdingIn, stampOf } from './holding.ts';
import { balancerAddressesOf } from './names.ts';
import { purposesOf } from './wanted.ts';

export interface Standing {
  /** For the driver. One that is no longer asked for is there for as long as a pod has it. */
  readonly certificates: Certificates;
  /** The annotations of a pod that has loaded all that is asked for. Absent until every Secret is there. */
  readonly stamps?: Readonly<Record<string, string>>;
}

export const secretFor = ({ name }: Resolved, purpose: Purpose, secrets: readonly Secret[]): Secret | undefined =>
  secrets.find(({ metadata }) => metadata.name === certificateSecretName(name, purpose));

export function standingOf(resolved: Resolved, secrets: readonly Secret[], pods: readonly Pod[]): Standing {
  const wanted = purposesOf(resolved.spec);
  const held = PURPOSES.flatMap((purpose) => {
    const isUsed = wanted.includes(purpose) || pods.some((pod) => hasCertificate(pod, purpose));
    const holding = isUsed && holdingIn(secretFor(resolved, purpose, secrets));
    return holding ? [{ purpose, holding }] : [];
  });
  const stamps = held
    .filter(({ purpose }) => wanted.includes(purpose))
    .map(({ purpose, holding }) => [ANNOTATION.certificate[purpose], stampOf(holding, resolved.engine.tls?.reloads)]);
  return {
    certificates: Object.fromEntries(held.map(({ purpose, holding }) => [purpose, certificateOf(holding)])),
    stamps: stamps.length === wanted.length ? (Object.fromEntries(stamps) as Standing['stamps']) : undefined,
  };
}

/** What it takes for a pod to serve the present certificates, if it does not. */
export function remedyFor({ engine }: Resolved, { stamps }: Standing, pod?: Pod): 'reload' | 'restart' | undefined {
  if (!pod || !stamps) return undefined;
  const outdated = Object.values(ANNOTATION.certificate).filter(
    (key) => pod.metadata.annotations?.[key] !== stamps[key],
  );
  if (outdated.length === 0) return undefined;
  const isMounted = outdated.every((key) => stamps[key] && pod.metadata.annotations?.[key]);
  return isMounted && engine.tls?.reloads ? 'reload' : 'restart';
}

/** When the first certificate ends that is, or may be, served. `behind` are the pods that have not loaded the latest. */
export function expiryOf(
  { leaf, former }: Holding,
  behind: readonly Pod[],
  now: number,
): { notAfter: number; warning?: string } {
  const names = behind.filter((pod) => isRunning(pod)).map(({ metadata }) => metadata.name);
  const stale = names.length > 0 ? former : [];
  const notAfter = Math.min(...[leaf, ...stale].map((one) => one.notAfter));
  const warning = `${listOf(names, 'and')} may still serve a certificate that ends at ${timestamp(notAfter)}; a restart loads the new one`;
  return stale.some(({ overdueAt }) => now > overdueAt) ? { notAfter, warning } : { notAfter };
}

/** A server that cannot reload is first started once its own load balancer has an address for the certificate to name. */
export function awaitsAddress({ resolved, stored }: Intent, { name, pod, claims }: MemberState): boolean {
  const isIssued = resolved.spec.tls && !resolved.spec.issuer?.secretRef;
  if (pod || claims.length > 0 || !isIssued || resolved.engine.tls?.reloads) return false;
  const addressed = stored.services.filter((one) => balancerAddressesOf(one).length > 0);
  return servicesOf(resolved).some(
    ({ metadata, spec }) =>
      spec?.type === 'LoadBalancer' &&
      spec.selector?.[LABEL.pod] === name &&
      !addressed.some((one) => one.metadata.name === metadata.name),
  );
}
