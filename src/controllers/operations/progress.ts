// Reads how far a request has come from the Components' statuses, which hold the engine's own view. Pure.
import { ENGINE_STATE, type MemberStatus } from '../../api/component.ts';
import type { KubeObject } from '../../api/kind.ts';
import type { Component, ComponentDefinition } from '../../api/kinds.ts';
import { ANNOTATION, LABEL } from '../../api/labels.ts';
import type { Edit } from '../../api/operations.ts';
import { isReady } from '../../api/pod-state.ts';
import { findCondition } from '../conditions.ts';
import { reversed, withEdits } from './edits.ts';
import type { Item, Progress, Scene } from './operation.ts';
import { podNamesOf, type Target, targetsOf } from './target.ts';

export const membersOf = ({ status }: Component): readonly MemberStatus[] => status?.members ?? [];

export function definitionOf({ catalogue }: Scene, { spec }: Component): ComponentDefinition['spec'] | undefined {
  return catalogue.offers.get(spec.compDef)?.definition.spec;
}

/** Members without roles know nothing of each other, so each has data of its own. */
export function replicates(scene: Scene, component: Component): boolean {
  return Boolean(definitionOf(scene, component)?.roles?.length);
}

function isSinceStart({ request }: Scene, { metadata }: KubeObject): boolean {
  return (metadata.creationTimestamp ?? '') > (request.status?.startTimestamp ?? '');
}

/** The members whose volumes are newer than the request. Those of a member with no claim are as old as its pod. */
export function renewedMembers(scene: Scene, edits: readonly Edit[]): string[] {
  return targetsOf(scene, edits).flatMap(({ components }) =>
    components.flatMap((component) => {
      const claims = Map.groupBy(scene.claimsOf(component), ({ metadata }) => metadata.labels?.[LABEL.pod] ?? '');
      return scene
        .podsOf(component)
        .filter((pod) => (claims.get(pod.metadata.name) ?? [pod]).some((holder) => isSinceStart(scene, holder)))
        .map(({ metadata }) => metadata.name);
    }),
  );
}

/** A member that is to serve. Its failure counts only once the request has `changed` it. */
export function serving(component: Component, name: string, changed?: boolean): Item {
  const objectKey = `Pod/${name}`;
  const member = membersOf(component).find((candidate) => candidate.name === name);
  const failure = component.status?.message?.[objectKey];
  if (!(changed ?? member?.upToDate)) return { objectKey, status: member?.serving ? 'Pending' : 'Processing' };
  if (failure) return { objectKey, status: 'Failed', message: `${name} ${failure}` };
  return { objectKey, status: member?.serving ? 'Succeed' : 'Processing' };
}

/** The members that the edits add come to serve, and those that they remove are gone. */
export function membershipItems(scene: Scene, edits: readonly Edit[]): ItemsOf {
  const earlier = targetsOf({ ...scene, cluster: withEdits(scene.cluster, reversed(edits)) }, edits);
  return (component, target) => {
    const before = podNamesOf(earlier.find(({ name }) => name === target.name) ?? target, component);
    const after = podNamesOf(target, component);
    const left = [...membersOf(component), ...scene.podsOf(component).map(({ metadata }) => metadata)];
    const leaving = (name: string): Item => ({
      objectKey: `Pod/${name}`,
      status: left.some((other) => other.name === name) ? 'Processing' : 'Succeed',
    });
    return [
      ...after.filter((name) => !before.includes(name)).map((name) => serving(component, name)),
      ...before.filter((name) => !after.includes(name)).map(leaving),
    ];
  };
}

type ItemsOf = (component: Component, target: Target) => Item[];

/** Done when every item is, in a status that reflects the edits, and the Components have come to rest. */
export function progressOf(scene: Scene, edits: readonly Edit[], itemsOf: ItemsOf): Progress {
  const targets = targetsOf(scene, edits);
  const editsCluster = edits.some(({ kind }) => kind === 'Cluster');
  const parts = targets.flatMap((target) =>
    target.components.map((component) => {
      const { metadata, status } = component;
      const items = itemsOf(component, target).map((item) => ({ ...item, target: target.name }));
      if (status?.observedGeneration === metadata.generation && (!editsCluster || hasEdit(scene, target, component)))
        return { items, waiting: whyUnsettled(scene, component, items) };
      return {
        items: items.map((item): Item => ({ ...item, status: 'Pending', message: undefined })),
        waiting: scene.cluster.status?.message ?? `Waiting for ${metadata.name} to take up the change`,
      };
    }),
  );
  // The next request in the queue is judged by the Cluster's phase, so that has to have caught up as well.
  const behind = targets.find(
    ({ components, summary }) => components.every(({ status }) => isAtRest(status)) && !isAtRest(summary),
  );
  return {
    items: parts.flatMap(({ items }) => items),
    waiting: parts.find(({ waiting }) => waiting)?.waiting ?? (behind && `Waiting for ${behind.name} to settle`),
  };
}

const isAtRest = ({ phase }: { phase?: string } = {}): boolean => phase === 'Running' || phase === 'Stopped';

export function hasObserved({ request }: Scene, generation: number | undefined): boolean {
  return (generation ?? 0) >= (request.status?.clusterGeneration ?? Infinity);
}

/** An edit that makes no difference to a Component leaves no stamp on it. Then the Cluster vouches for it. */
function hasEdit(scene: Scene, { summary }: Target, { metadata }: Component): boolean {
  if (hasObserved(scene, Number(metadata.annotations?.[ANNOTATION.clusterGeneration]))) return true;
  return summary?.upToDate === true && hasObserved(scene, summary.observedGeneration);
}

function whyUnsettled(scene: Scene, component: Component, items: readonly Item[]): string | undefined {
  const open = items.find(({ status }) => status !== 'Succeed');
  if (!open && (isAtRest(component.status) || lacksOnlyOldCasualties(scene, component))) return undefined;
  const news = findCondition(component, 'Progressing')?.message;
  return open?.message || news || `Waiting for ${open?.objectKey ?? component.metadata.name}`;
}

export function wasDownBefore({ request, podsOf }: Scene, component: Component, name: string): boolean {
  const pod = podsOf(component).find(({ metadata }) => metadata.name === name);
  const ready = pod?.status?.conditions?.find(({ type }) => type === 'Ready');
  const since = pod
    ? (ready?.lastTransitionTime ?? pod.metadata.creationTimestamp)
    : findCondition(component, 'Healthy')?.lastTransitionTime;
  return !isReady(pod) && since !== undefined && since <= (request.status?.startTimestamp ?? '');
}

/** A member that was down before the request began keeps its Component from Running, but is not the request's concern. */
function lacksOnlyOldCasualties(scene: Scene, component: Component): boolean {
  const { request } = scene;
  const unhealthy = findCondition(component, 'Healthy');
  const wasDown = ({ name }: MemberStatus) => wasDownBefore(scene, component, name);
  const idle = membersOf(component).filter((member) => !member.serving);
  // An engine that waits for the casualty may be putting off the very change of membership that was asked for.
  const changesMembership = request.spec.type === 'HorizontalScaling' || request.spec.type === 'RebuildInstance';
  const isEngineDone =
    unhealthy?.reason === ENGINE_STATE.done || (unhealthy?.reason === ENGINE_STATE.wait && !changesMembership);
  return (
    isEngineDone && idle.length > 0 && idle.every(wasDown) && findCondition(component, 'Available')?.status === 'True'
  );
}
