// The edits that a running component cannot take, because they would cut it off from its data.
import type { Claim } from '../../api/core.ts';
import type { Component } from '../../api/kinds.ts';
import { listOf } from '../../api/problems.ts';
import { claimName, requestedBytes } from '../component/claims.ts';
import { resolveComponent, type Resolved } from '../component/resolve.ts';
import type { Catalogue } from '../definitions/catalogue.ts';
import { same } from '../digest.ts';

export function changeProblems(
  next: Resolved,
  before: Component,
  catalogue: Catalogue,
  claims: readonly Claim[],
): string[] {
  const resolved = resolveComponent(before, catalogue);
  if (!resolved.ok) return [];
  const previous = resolved.value;
  if (previous.engine !== next.engine) {
    return [
      `componentDef: ${next.spec.compDef} cannot open the volumes of ${before.spec.compDef}; make a new Cluster and move the data`,
    ];
  }
  const stored = new Map(claims.map((claim) => [claim.metadata.name, claim]));
  const earlier = new Map(
    previous.instances.map((instance) => [instance.name, previous.blueprintOf(instance.template)]),
  );

  const problems = next.instances.flatMap(({ name: pod, template }) => {
    const [was, is] = [earlier.get(pod), next.blueprintOf(template)];
    if (!was) return [];
    if (!same(was.claims, is.claims)) {
      return [
        `volumeClaimTemplates: cannot be added, removed or renamed; the members have ${listOf(was.claims, 'and') || 'none'}`,
      ];
    }
    return is.claimTemplates.flatMap((wanted) => {
      const claim = stored.get(claimName(wanted.name, pod));
      const old = was.claimTemplates.find(({ name }) => name === wanted.name);
      // Going back after an expansion that was refused is no shrinking, as the claim itself never grew.
      const shrinks = claim && old && requestedBytes(wanted) < Math.min(requestedBytes(claim), requestedBytes(old));
      const moves =
        claim?.status?.phase === 'Bound' &&
        wanted.spec.storageClassName &&
        ![claim.spec?.storageClassName, old?.spec.storageClassName].includes(wanted.spec.storageClassName);
      if (shrinks)
        return [
          `volumeClaimTemplates: "${wanted.name}" cannot shrink from ${claim.spec?.resources?.requests?.storage} to ${wanted.spec.resources.requests.storage}`,
        ];
      return moves
        ? [
            `volumeClaimTemplates: "${wanted.name}" cannot move to another storage class; add an instance template with that class, and scale over to it`,
          ]
        : [];
    });
  });
  return [...new Set(problems)];
}
