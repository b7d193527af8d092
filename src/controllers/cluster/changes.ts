// The edits that a running component cannot take, because they would cut it off from its data.
import type { ClaimTemplate } from '../../api/component-spec.ts';
import type { Claim } from '../../api/core.ts';
import type { Component } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { listOf } from '../../api/problems.ts';
import { isBuiltInName } from '../../engines/built-in.ts';
import { claimName, fixedPartOf, requestedBytes } from '../component/claims.ts';
import { resolveComponent, type Resolved } from '../component/resolve.ts';
import { headlessName } from '../component/services.ts';
import type { Catalogue } from '../definitions/catalogue.ts';
import { same } from '../digest.ts';
import { toggleProblems } from '../tls/wanted.ts';

export function changeProblems(
  next: Resolved,
  before: Component | undefined,
  catalogue: Catalogue,
  claims: readonly Claim[],
): string[] {
  const own = claims.filter(
    ({ metadata }) => metadata.labels?.[LABEL.component] === next.shortName && !metadata.deletionTimestamp,
  );
  const resolved = before && resolveComponent(before, catalogue);
  const previous = resolved?.ok ? resolved.value : undefined;
  // Removing a chart must not hand its volumes to the built-in engine that answers to the same name.
  const isOtherEngine = (was: string) =>
    previous ? previous.engine !== next.engine : isBuiltInName(was) !== isBuiltInName(next.spec.compDef);
  if (before && isOtherEngine(before.spec.compDef)) {
    return [
      `componentDef: ${next.spec.compDef} cannot open the volumes of ${before.spec.compDef}; make a new Cluster and move the data`,
    ];
  }
  if (!previous) return keptVolumeProblems(next, own);
  const stored = new Map(own.map((claim) => [claim.metadata.name, claim]));
  const earlier = new Map(
    previous.instances.map((instance) => [instance.name, previous.blueprintOf(instance.template)]),
  );

  const problems = next.instances.flatMap(({ name: pod, template }) => {
    const [was, is] = [earlier.get(pod), next.blueprintOf(template)];
    if (!was) return [];
    if (!same(was.claims, is.claims))
      return [`cannot be added, removed or renamed; the members have ${listOf(was.claims, 'and') || 'none'}`];
    return is.claimTemplates.flatMap((wanted) => {
      const claim = stored.get(claimName(wanted.name, pod));
      const old = was.claimTemplates.find(({ name }) => name === wanted.name);
      return (claim && old && claimProblem(wanted, old, claim)) ?? [];
    });
  });
  return [
    ...[...new Set(problems)].map((problem) => `volumeClaimTemplates: ${problem}`),
    ...identityProblems(previous, next),
    ...toggleProblems(next, previous.component),
  ];
}

/** The engine knows a member by its host and its id, also while that member leaves. */
function identityProblems(previous: Resolved, next: Resolved): string[] {
  const templatesOf = ({ instances }: Resolved) => new Set(instances.map(({ template }) => template));
  const staying = templatesOf(next);
  return [...templatesOf(previous)].flatMap((template) => {
    const moves = headlessName(previous, template) !== headlessName(next, template);
    const renumbers =
      staying.has(template) &&
      previous.blueprintOf(template).firstMemberId !== next.blueprintOf(template).firstMemberId;
    return moves || renumbers
      ? [
          `instances: "${template}" has members, so its ${moves ? 'subdomain' : 'firstMemberId'} must stay; scale it to 0 first`,
        ]
      : [];
  });
}

/** Going back to what the claim really has is always allowed, as after an expansion that was refused. */
function claimProblem(wanted: ClaimTemplate, old: ClaimTemplate, claim: Claim): string | undefined {
  if (requestedBytes(wanted) < Math.min(requestedBytes(claim), requestedBytes(old))) {
    return `"${wanted.name}" cannot shrink from ${claim.spec?.resources?.requests?.storage} to ${wanted.spec.resources.requests.storage}`;
  }
  const others = [old.spec, claim.spec].map((spec): Record<string, unknown> => fixedPartOf(spec));
  const [field] =
    Object.entries(fixedPartOf(wanted.spec)).find(
      ([key, value]) => value !== undefined && !others.some((other) => same(other[key], value)),
    ) ?? [];
  if (!field || claim.status?.phase !== 'Bound') return undefined;
  return `the ${field} of "${wanted.name}" cannot be changed; add an instance template with the new one, and scale over to it`;
}

/** A server that is given only some of its volumes has lost the data on the rest. */
function keptVolumeProblems(next: Resolved, claims: readonly Claim[]): string[] {
  const mounted = new Map(next.instances.map(({ name, template }) => [name, next.blueprintOf(template).claims]));
  const leftOut = claims.find(
    ({ metadata: { labels = {} } }) =>
      mounted.get(labels[LABEL.pod] ?? '')?.includes(labels[LABEL.claimTemplate] ?? '') === false,
  );
  if (!leftOut) return [];
  const { name, labels } = leftOut.metadata;
  return [
    `volumeClaimTemplates: the kept claim ${name} needs a template named "${labels?.[LABEL.claimTemplate]}"; add it, or delete the kept claims`,
  ];
}
