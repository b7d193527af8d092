// Switchover: wishes that a member no longer leads, or that another does.
import { isDefined, leadingRoles } from '../../../api/actions.ts';
import { type MemberStatus, switchoverRequest } from '../../../api/component.ts';
import type { Component } from '../../../api/kinds.ts';
import { ANNOTATION } from '../../../api/labels.ts';
import type { Edit, OpsRequestSpec } from '../../../api/operations.ts';
import { type Checked, choices, invalid, valid } from '../../../api/problems.ts';
import { planEach } from '../edits.ts';
import { type Operation, type Progress, type Scene, UP } from '../operation.ts';
import { definitionOf, membersOf, progressOf } from '../progress.ts';
import { type Target, targetsOf } from '../target.ts';
import { wishFor, wishOf } from '../wishes.ts';

type Entry = NonNullable<OpsRequestSpec['switchover']>[number];

export const switchover: Operation = {
  field: 'switchover',
  condition: 'Switchover',
  startsFrom: UP,
  plan: (scene) =>
    planEach(scene, 'spec.switchover', scene.request.spec.switchover, (entry, target) => plan(scene, entry, target)),
  follow,
  whyNoWayBack: () => 'The switchover is called off; leadership that has already moved stays where it is',
};

function voters(scene: Scene, component: Component): MemberStatus[] {
  const roles = definitionOf(scene, component)?.roles ?? [];
  // Where no role votes, as among a primary and its replicas, any member can take over.
  const isAny = !roles.some((declared) => declared.participatesInQuorum);
  return membersOf(component).filter(
    ({ role, serving }) =>
      serving && roles.some((declared) => declared.name === role && (isAny || declared.participatesInQuorum)),
  );
}

function leaderOf(scene: Scene, component: Component): string | undefined {
  const leading = leadingRoles(definitionOf(scene, component) ?? {});
  return membersOf(component).find(({ role = '', serving }) => serving && leading.includes(role))?.name;
}

function plan(scene: Scene, { instanceName: from, candidateName: to }: Entry, target: Target): Checked<Edit[]> {
  if (scene.isForecast) return valid([]);
  const component = target.components.find((candidate) => membersOf(candidate).some(({ name }) => name === from));
  if (!component) {
    const leaders = target.components.flatMap((candidate) => leaderOf(scene, candidate) ?? []);
    return invalid(`instanceName: ${target.name} has no member "${from}"; ${choices(leaders)}`);
  }
  const { lifecycleActions: actions } = definitionOf(scene, component) ?? {};
  if (actions && !isDefined(actions.switchover))
    return invalid(`instanceName: ${component.spec.compDef} has no switchover action`);
  const leader = leaderOf(scene, component);
  if (leader !== from) return invalid(`instanceName: ${from} does not lead; ${leader ?? 'no member'} does`);

  const heirs = voters(scene, component)
    .filter(({ name, leaving }) => name !== from && !leaving)
    .map(({ name }) => name);
  if (heirs.length === 0) return invalid(`instanceName: no other serving member could take over from ${from}`);
  if (to && !heirs.includes(to))
    return invalid(`candidateName: ${to} is not a serving member that could take over; ${choices(heirs)}`);
  return valid([wishOf(scene, target, component, ANNOTATION.switchover, { from, to: to || undefined })]);
}

function follow(scene: Scene, edits: readonly Edit[]): Progress {
  const stateOf = (component: Component) => {
    const { from, to } = wishFor(edits, component, switchoverRequest) ?? {};
    const leader = leaderOf(scene, component);
    const moved = to ? leader === to : leader !== undefined && leader !== from;
    const isWished = component.metadata.annotations?.[ANNOTATION.switchover] !== undefined;
    return { name: component.metadata.name, from, leader, moved, lapsed: leader !== undefined && !moved && !isWished };
  };
  const states = targetsOf(scene, edits).flatMap(({ components }) => components.map(stateOf));
  const lapsed = states.find((state) => state.lapsed);
  return {
    ...progressOf(scene, edits, (component) => {
      const { from, leader, moved } = stateOf(component);
      const objectKey = `Pod/${from}`;
      return [
        moved ? { objectKey, status: 'Succeed', message: `${leader} leads` } : { objectKey, status: 'Processing' },
      ];
    }),
    // Left on the Component, the wish would undo the engine's next election.
    granted: states.filter(({ moved }) => moved).map(({ name }) => name),
    failure: lapsed && `${lapsed.leader} leads after all, and the switchover is not repeated`,
  };
}
