// Reconfiguring: edits the ComponentParameter. The Component controller puts the values on trial and gives the verdict.
import type { Component } from '../../../api/kinds.ts';
import type { Edit, OpsRequestSpec } from '../../../api/operations.ts';
import { whyUnscheduled } from '../../../api/pod-state.ts';
import { type Checked, invalid, valid } from '../../../api/problems.ts';
import { checkParameters, isStatic, layerParameters, type ParameterFile } from '../../component/parameters.ts';
import { resolveComponent } from '../../component/resolve.ts';
import { matches } from '../../definitions/catalogue.ts';
import { same } from '../../digest.ts';
import { planEach, withEdits } from '../edits.ts';
import { type Operation, type Progress, type Scene, UP } from '../operation.ts';
import { valueAt } from '../paths.ts';
import { progressOf, serving, wasDownBefore } from '../progress.ts';
import { planRollout } from '../rollout.ts';
import { podNamesOf, specOf, type Target, targetsOf } from '../target.ts';

type Entry = NonNullable<OpsRequestSpec['reconfigures']>[number];

export const reconfiguring: Operation = {
  field: 'reconfigures',
  condition: 'Reconfigure',
  startsFrom: [...UP, 'Updating'],
  undoesFailure: true,
  // A value that is left behind would be tried again with every later change.
  undoesTimeout: true,
  triesOneShard: true,
  plan: (scene) =>
    planEach(scene, 'spec.reconfigures', scene.request.spec.reconfigures, (entry, target) =>
      plan(scene, entry, target),
    ),
  follow,
};

function plan(scene: Scene, { parameters = [] }: Entry, target: Target): Checked<Edit[]> {
  if (parameters.length === 0) return invalid('parameters: list at least one');
  if (target.components.length === 0) return invalid(`componentName: ${target.name} has not been created yet`);
  // An update comes after the assignments, so each key is settled in both.
  const edits = parameters.flatMap(({ key, value }) => [
    ...editsOf(scene, target, ['assignments', key], value),
    ...editsOf(scene, target, ['updates', key], value === undefined ? { type: 'Remove', key } : undefined),
  ]);
  let restarts = false;
  for (const component of target.components) {
    // Another version may have other parameters.
    if (scene.isForecast && isToBeUpgraded(target, component)) continue;
    const files = checkedFiles(scene, component, edits);
    if (!files.ok) return invalid(...files.problems.map((problem) => `parameters: ${problem}`));
    restarts ||= parameters.some(({ key }) => isStatic(files.value, key));
  }
  const [stuck] =
    scene.isForecast || scene.request.spec.force
      ? []
      : target.components.flatMap((component) => stuckIn(scene, component));
  if (stuck)
    return invalid(
      `componentName: ${stuck} is down, and new values stay on trial until every member runs them; repair it first, or set force if they are the repair`,
    );
  return restarts ? planRollout(target, edits) : valid(edits);
}

/** One edit serves for all the shards, unless each has to go back to a value of its own. */
function editsOf({ overridesOf }: Scene, target: Target, field: readonly string[], to: unknown): Edit[] {
  const path = ['spec', 'desired', ...field];
  const edit = { kind: 'ComponentParameter', target: target.name, path, to } as const;
  const each = target.components.map((component) => ({
    ...edit,
    name: component.metadata.name,
    from: valueAt(overridesOf(component), path),
  }));
  const from = each[0]?.from;
  return each.every((other) => same(other.from, from)) ? [{ ...edit, from }] : each;
}

function isToBeUpgraded(target: Target, component: Component): boolean {
  const { serviceVersion, componentDef } = specOf(target, component);
  return Boolean(
    (serviceVersion && serviceVersion !== component.spec.serviceVersion) ||
    (componentDef && !matches(component.spec.compDef, componentDef)),
  );
}

/** The Component's files, if they can take the edits. */
function checkedFiles(
  { catalogue, overridesOf }: Scene,
  component: Component,
  edits: readonly Edit[],
): Checked<readonly ParameterFile[]> {
  const { name } = component.metadata;
  const resolved = resolveComponent(component, catalogue);
  if (!resolved.ok) return invalid(`${name} is invalid: ${resolved.problems[0]}`);
  const overrides = overridesOf(component);
  if (!overrides) return invalid(`${name} has no parameters`);
  const files = resolved.value.parameterFiles;
  const problems = checkParameters(files, layerParameters(component.spec, withEdits(overrides, edits).spec));
  return problems.length > 0 ? invalid(...problems) : valid(files);
}

/** The members that are down, and not merely on their way up. */
function stuckIn({ podsOf, now }: Scene, component: Component): string[] {
  return podsOf(component)
    .filter((pod) => component.status?.message?.[`Pod/${pod.metadata.name}`] ?? whyUnscheduled(pod, now))
    .map(({ metadata }) => metadata.name);
}

function follow(scene: Scene, edits: readonly Edit[]): Progress {
  const verdictOn = (component: Component) => {
    const { metadata, status } = scene.overridesOf(component) ?? {};
    return status?.observedGeneration === metadata?.generation ? status : undefined;
  };
  const progress = progressOf(scene, edits, (component, target) => {
    const phase = verdictOn(component)?.phase;
    const { configRevision, members = [] } = component.status ?? {};
    const runsIt = (name: string) =>
      members.some((member) => member.name === name && member.configRevision === configRevision);
    // Only a forced request starts beside a member that is failing already, and is not to blame for it.
    const isBystander = (name: string) => scene.request.spec.force === true && wasDownBefore(scene, component, name);
    return podNamesOf(target, component).map((name) =>
      serving(component, name, phase !== undefined && runsIt(name) && !isBystander(name)),
    );
  });
  const verdicts = targetsOf(scene, edits).flatMap(({ components }) => components.map(verdictOn));
  const refusal = verdicts.find((verdict) => verdict?.phase === 'MergeFailed' || verdict?.phase === 'FailedAndPause');
  const finished = verdicts.every((verdict) => verdict?.phase === 'Finished');
  return {
    items: progress.items,
    waiting: progress.waiting ?? (finished ? undefined : 'Waiting for the members to take up the parameters'),
    failure: refusal && (refusal.message ?? refusal.phase),
  };
}
