// Reconfiguring: edits the ComponentParameter. The Component controller puts the values on trial and gives the verdict.
import type { Component } from '../../../api/kinds.ts';
import type { Edit, OpsRequestSpec } from '../../../api/operations.ts';
import { type Checked, invalid, valid } from '../../../api/problems.ts';
import { checkParameters, layerParameters } from '../../component/parameters.ts';
import { resolveComponent } from '../../component/resolve.ts';
import { same } from '../../digest.ts';
import { planEach, withEdits } from '../edits.ts';
import { type Operation, type Progress, type Scene, UP } from '../operation.ts';
import { valueAt } from '../paths.ts';
import { progressOf, serving } from '../progress.ts';
import { podNamesOf, type Target, targetsOf } from '../target.ts';

type Entry = NonNullable<OpsRequestSpec['reconfigures']>[number];

export const reconfiguring: Operation = {
  field: 'reconfigures',
  condition: 'Reconfigure',
  startsFrom: [...UP, 'Updating'],
  undoesFailure: true,
  plan: (scene) =>
    planEach(scene, 'spec.reconfigures', scene.request.spec.reconfigures, (entry, target) =>
      plan(scene, entry, target),
    ),
  follow,
};

function plan(scene: Scene, { parameters = [] }: Entry, target: Target): Checked<Edit[]> {
  if (parameters.length === 0) return invalid('parameters: list at least one');
  const [first] = target.components;
  if (!first) return invalid(`componentName: ${target.name} has not been created yet`);
  const edit = (field: string, key: string, to: unknown): Edit => {
    const path = ['spec', 'desired', field, key];
    return { kind: 'ComponentParameter', target: target.name, path, from: valueAt(scene.overridesOf(first), path), to };
  };
  // An update comes after the assignments, so each key is settled in both.
  const edits = parameters.flatMap(({ key, value }) => [
    edit('assignments', key, value),
    edit('updates', key, value === undefined ? { type: 'Remove', key } : undefined),
  ]);
  for (const component of target.components) {
    const problems = problemsOf(scene, component, edits);
    if (problems.length > 0) return invalid(...problems.map((problem) => `parameters: ${problem}`));
  }
  return valid(edits);
}

function problemsOf(
  { catalogue, overridesOf }: Scene,
  component: Component,
  edits: readonly Edit[],
): readonly string[] {
  const { name } = component.metadata;
  const resolved = resolveComponent(component, catalogue);
  if (!resolved.ok) return [`${name} is invalid: ${resolved.problems[0]}`];
  const overrides = overridesOf(component);
  if (!overrides) return [`${name} has no parameters`];
  const apart = edits.find(({ path, from }) => !same(valueAt(overrides, path), from));
  if (apart) return [`${name} has its own value of ${apart.path.at(-1)}; edit its ComponentParameter first`];
  return checkParameters(
    resolved.value.parameterFiles,
    layerParameters(component.spec, withEdits(overrides, edits).spec),
  );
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
    return podNamesOf(target, component).map((name) => serving(component, name, phase !== undefined && runsIt(name)));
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
