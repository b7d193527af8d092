// RebuildInstance: throws a member's data away, so that it is copied again from the others.
import { rebuildRequest } from '../../../api/component.ts';
import type { Claim, Pod } from '../../../api/core.ts';
import type { Component } from '../../../api/kinds.ts';
import { ANNOTATION, LABEL } from '../../../api/labels.ts';
import type { Edit, OpsRequestSpec } from '../../../api/operations.ts';
import { isReady } from '../../../api/pod-state.ts';
import { type Checked, choices, invalid, listOf, valid } from '../../../api/problems.ts';
import { editOf, planEach } from '../edits.ts';
import { type Item, type Operation, type Scene, UP } from '../operation.ts';
import { definitionOf, membersOf, membershipItems, progressOf, replicates, serving } from '../progress.ts';
import { podNamesOf, type Target } from '../target.ts';
import { isWish, wishFor, wishOf } from '../wishes.ts';

type Entry = NonNullable<OpsRequestSpec['rebuildFrom']>[number];

export const rebuildInstance: Operation = {
  field: 'rebuildFrom',
  condition: 'InstancesRebuilding',
  startsFrom: [...UP, 'Updating'],
  plan: (scene) =>
    planEach(scene, 'spec.rebuildFrom', scene.request.spec.rebuildFrom, (entry, target) => plan(scene, entry, target)),
  follow(scene, edits) {
    const replaced = membershipItems(scene, edits);
    return progressOf(scene, edits, (component, target) => {
      const uids = wishFor(edits, component, rebuildRequest)?.uids;
      return uids ? rebuiltItems(scene, component, target, uids) : replaced(component, target);
    });
  },
  whyNoWayBack: (edits) =>
    edits.some(isWish)
      ? 'A member whose volumes are already deleted is still rebuilt; the others are spared'
      : undefined,
};

function askedFor({ request }: Scene): string[] {
  return request.spec.rebuildFrom?.flatMap(({ instances }) => instances.map(({ name }) => name)) ?? [];
}

function plan(scene: Scene, { instances, inPlace }: Entry, target: Target): Checked<Edit[]> {
  const names = instances.map(({ name }) => name);
  if (names.length === 0) return invalid('instances: list at least one');
  if (!target.components.every((component) => replicates(scene, component)))
    return invalid(
      `componentName: the definition of ${target.name} has no roles, so no member could copy its data back from another`,
    );
  if (scene.isForecast) return valid([]);
  const online = target.components.flatMap((component) => podNamesOf(target, component));
  const unknown = names.find((name) => !online.includes(name));
  if (unknown) return invalid(`instances: ${target.name} has no member "${unknown}"; ${choices(online)}`);

  const hit = target.components.filter((component) => podNamesOf(target, component).some((pod) => names.includes(pod)));
  if (!hit.every((component) => hasOtherCopy(scene, component, askedFor(scene))))
    return invalid(
      `instances: no other serving member could stand in for ${listOf(names, 'and')}; the only copy of the data is never rebuilt`,
    );

  if (!inPlace)
    return valid([editOf(target, ['offlineInstances'], [...(target.spec.offlineInstances ?? []), ...names])]);
  return valid(
    hit.map((component) => {
      const uids = names
        .flatMap((name) => partsOf(scene, component, name))
        .flatMap(({ metadata }) => metadata.uid ?? []);
      return wishOf(scene, target, component, ANNOTATION.rebuild, { uids });
    }),
  );
}

/** A member outside the quorum may lack the latest writes, so it does not count. */
function hasOtherCopy(scene: Scene, component: Component, doomed: readonly string[]): boolean {
  const voting = (definitionOf(scene, component)?.roles ?? []).filter(
    ({ participatesInQuorum }) => participatesInQuorum,
  );
  return membersOf(component).some(
    (member) =>
      member.serving &&
      !member.leaving &&
      !doomed.includes(member.name) &&
      (voting.length === 0 ? member.role !== undefined : voting.some(({ name }) => name === member.role)),
  );
}

/** A member's pod and claims. */
function partsOf({ podsOf, claimsOf }: Scene, component: Component, member: string): (Pod | Claim)[] {
  return [
    ...podsOf(component).filter(({ metadata }) => metadata.name === member),
    ...claimsOf(component).filter(({ metadata }) => metadata.labels?.[LABEL.pod] === member),
  ];
}

function rebuiltItems(scene: Scene, component: Component, target: Target, uids: readonly string[]): Item[] {
  const asked = askedFor(scene);
  return podNamesOf(target, component)
    .filter((name) => asked.includes(name))
    .map((name) => {
      const isNew = !partsOf(scene, component, name).some(({ metadata }) => uids.includes(metadata.uid ?? ''));
      const pod = scene.podsOf(component).find(({ metadata }) => metadata.name === name);
      const item = serving(component, name, isNew && pod !== undefined);
      // The Component's generation does not change, so only the new pod itself shows that the status is about it.
      return item.status === 'Succeed' && !isReady(pod) ? { ...item, status: 'Processing' } : item;
    });
}
