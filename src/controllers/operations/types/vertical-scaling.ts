// VerticalScaling: changes the amounts that it names, of a component or of its instance templates.
import type { Resources } from '../../../api/component-spec.ts';
import type { Edit, OpsRequestSpec } from '../../../api/operations.ts';
import { type Checked, choices, invalid } from '../../../api/problems.ts';
import { editOf, editsThrough, planEach } from '../edits.ts';
import { type Operation, UP } from '../operation.ts';
import { followRollout, planRollout } from '../rollout.ts';
import { isHiddenFromAll, type SpecEntry, type Target } from '../target.ts';

type Entry = NonNullable<OpsRequestSpec['verticalScaling']>[number];

/** Kubernetes' own resources, and extended ones, which have a domain. */
const RESOURCE = /^(cpu|memory|ephemeral-storage|hugepages-.+|.+\/.+)$/;

export const verticalScaling: Operation = {
  field: 'verticalScaling',
  condition: 'VerticalScaling',
  startsFrom: UP,
  supersedes: ['VerticalScaling'],
  plan: (scene) => planEach(scene, 'spec.verticalScaling', scene.request.spec.verticalScaling, plan),
  follow: followRollout,
};

function plan(entry: Entry, target: Target): Checked<Edit[]> {
  const { instances = [] } = entry;
  const holders = [target, ...target.variants];
  const templatesOf = ({ spec }: SpecEntry) => (spec.instances ?? []).map(({ name }) => name);
  const templates = [...new Set(holders.flatMap(templatesOf))];
  const unknown = instances.find(({ name }) => !templates.includes(name));
  if (unknown) return invalid(`instances: there is no template "${unknown.name}"; ${choices(templates)}`);
  const misspelt = [entry, ...instances].flatMap(amountsOf).find(({ name }) => !RESOURCE.test(name));
  if (misspelt) return invalid(`requests: there is no resource "${misspelt.name}"; choose cpu or memory`);
  const hidden = amountsOf(entry).find(({ side, name }) =>
    isHiddenFromAll(
      target,
      (template) =>
        template.resources?.[side]?.[name] !== undefined && !instances.some((named) => named.name === template.name),
    ),
  );
  if (hidden)
    return invalid(
      `${hidden.side}: every member of ${target.name} has the ${hidden.name} of its instance template; name that in instances`,
    );

  const own = amountsOf(entry).flatMap(({ side, name, amount }) =>
    editsThrough(target, ['resources', side, name], amount, (spec) => spec.resources),
  );
  const ofTemplates = instances.flatMap((instance) =>
    holders
      .filter((holder) => templatesOf(holder).includes(instance.name))
      .flatMap((holder) =>
        amountsOf(instance).map(({ side, name, amount }) =>
          editOf(target, ['instances', instance.name, 'resources', side, name], amount, holder),
        ),
      ),
  );
  const edits = [...own, ...ofTemplates];
  if (edits.length === 0) return invalid('requests: give requests, limits or instances');
  return planRollout(target, edits, { needsNewPods: false });
}

function amountsOf(resources: Resources) {
  return (['requests', 'limits'] as const).flatMap((side) =>
    Object.entries(resources[side] ?? {}).map(([name, amount]) => ({ side, name, amount })),
  );
}
