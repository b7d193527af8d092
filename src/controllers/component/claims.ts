// A member's PersistentVolumeClaims: making them, picking up kept ones, and growing them.
import type { ClaimTemplate } from '../../api/component-spec.ts';
import { Claim } from '../../api/core.ts';
import { ANNOTATION, LABEL } from '../../api/labels.ts';
import { messageOf } from '../../api/problems.ts';
import { amountOf } from '../../api/quantity.ts';
import { isApiError } from '../../kube/errors.ts';
import { digest } from '../digest.ts';
import { NameTaken, type Store } from '../store.ts';
import type { Instance } from './instances.ts';
import { keptObject, metadataPatch, withUserKeys } from './metadata.ts';
import type { Resolved } from './resolve.ts';

export const claimName = (template: string, pod: string): string => `${template}-${pod}`;

export const requestedBytes = (claim: Pick<Claim, 'spec'> | ClaimTemplate): number =>
  amountOf(claim.spec?.resources?.requests?.storage ?? 0);

/** The fields that Kubernetes lets no claim change, with their defaults. */
export function fixedPartOf({
  storageClassName,
  accessModes,
  volumeMode,
  selector,
}: Partial<NonNullable<Claim['spec']> | ClaimTemplate['spec']> = {}) {
  // To Kubernetes an empty name means no class at all. KubeBlocks' manifests use it to mean the default one.
  return {
    storageClassName: storageClassName || undefined,
    accessModes: accessModes ?? ['ReadWriteOnce'],
    volumeMode: volumeMode ?? 'Filesystem',
    selector,
  };
}

export function claimsOf(resolved: Resolved, { name: pod, template }: Instance): Claim[] {
  return resolved.blueprintOf(template).claimTemplates.map(({ name, labels, annotations, spec }) => {
    const { resources, volumeAttributesClassName } = spec;
    const own = {
      [LABEL.pod]: pod,
      [LABEL.claimTemplate]: name,
      ...(template && { [LABEL.instanceTemplate]: template }),
    };
    return {
      ...keptObject(
        Claim,
        resolved,
        claimName(name, pod),
        withUserKeys(
          { labels, annotations },
          { labels: own, annotations: { [ANNOTATION.applied]: digest(fixedPartOf(spec)) } },
        ),
      ),
      spec: { ...fixedPartOf(spec), resources, volumeAttributesClassName } as Claim['spec'],
    };
  });
}

export async function ensureClaim(store: Store, wanted: Claim): Promise<void> {
  const existing = store.get(Claim, wanted.metadata) ?? (await createOrFind(store, wanted));
  if (!existing || existing.metadata.deletionTimestamp) return;
  const differs = (key: string, of: 'labels' | 'annotations') =>
    ![undefined, wanted.metadata[of]?.[key]].includes(existing.metadata[of]?.[key]);
  if (differs(LABEL.cluster, 'labels') || differs(LABEL.component, 'labels')) throw new NameTaken(existing);
  // A claim that was never bound holds nothing. One that asks for a mistyped class would otherwise wait for ever.
  if (
    existing.status?.phase === 'Pending' &&
    !existing.spec?.volumeName &&
    differs(ANNOTATION.applied, 'annotations')
  ) {
    await store.client.delete(Claim, existing.metadata, {
      uid: existing.metadata.uid,
      resourceVersion: existing.metadata.resourceVersion,
    });
    return;
  }

  const metadata = metadataPatch(existing.metadata, wanted.metadata);
  if (metadata) await store.patch(Claim, existing, { metadata });
  const { resources, volumeAttributesClassName = existing.spec?.volumeAttributesClassName } = wanted.spec ?? {};
  const grows = requestedBytes(wanted) > requestedBytes(existing);
  // Kubernetes lets only a bound claim change.
  if (
    existing.status?.phase !== 'Bound' ||
    (!grows && volumeAttributesClassName === existing.spec?.volumeAttributesClassName)
  )
    return;
  await store
    .patch(Claim, existing, { spec: { volumeAttributesClassName, ...(grows && { resources }) } })
    .catch((error: unknown) => {
      throw new Error(`${wanted.metadata.name} cannot be changed: ${messageOf(error)}`, { cause: error });
    });
}

/** Returns a claim of this name that was made by hand, which is then used, as a StatefulSet would. */
async function createOrFind(store: Store, wanted: Claim): Promise<Claim | undefined> {
  try {
    await store.create(Claim, wanted);
    return undefined;
  } catch (error) {
    if (!isApiError(error, 409)) throw error;
    return store.client.get(Claim, wanted.metadata);
  }
}

/** What a bound claim is still waiting for, to reach the size that it asks for. */
export function whyStillGrowing(claim: Claim): string | undefined {
  const capacity = claim.status?.capacity?.storage;
  if (capacity === undefined || amountOf(capacity) >= requestedBytes(claim)) return undefined;
  const detail = claim.status?.conditions?.find(({ status, message }) => status === 'True' && message)?.message;
  return `Waiting for ${claim.metadata.name} to grow from ${capacity} to ${claim.spec?.resources?.requests?.storage}${detail ? `: ${detail}` : ''}`;
}
