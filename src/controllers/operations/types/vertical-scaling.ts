// VerticalScaling: changes the amounts that it names, of a component or of its instance templates.
import type { Resources } from '../../../api/component-spec.ts';
import type { Edit } from '../../../api/operations.ts';
import { choices, invalid, valid } from '../../../api/problems.ts';
import { editOf, planEach } from '../edits.ts';
import { type Operation, UP } from '../operation.ts';
import { followRollout } from '../progress.ts';
import type { Target } from '../target.ts';

/** Kubernetes' own resources, and extended ones, which have a domain. */
const RESOURCE = /^(cpu|memory|ephemeral-storage|hugepages-.+|.+\/.+)$/;

export const verticalScaling: Operation = {
  field: 'verticalScaling',
  condition: 'VerticalScaling',
  startsFrom: UP,
  supersedes: ['VerticalScaling'],
  plan: (scene) =>
    planEach(scene, 'spec.verticalScaling', scene.request.spec.verticalScaling, (entry, target) => {
      const { instances = [] } = entry;
      const templates = (target.spec.instances ?? []).map(({ name }) => name);
      const unknown = instances.find(({ name }) => !templates.includes(name));
      if (unknown) return invalid(`instances: there is no template "${unknown.name}"; ${choices(templates)}`);
      const resources = [entry, ...instances].flatMap(({ requests, limits }) =>
        Object.keys({ ...requests, ...limits }),
      );
      const misspelt = resources.find((name) => !RESOURCE.test(name));
      if (misspelt) return invalid(`requests: there is no resource "${misspelt}"; choose cpu or memory`);
      const edits = [
        ...resize(target, [], entry),
        ...instances.flatMap((instance) => resize(target, ['instances', instance.name], instance)),
      ];
      return edits.length > 0 ? valid(edits) : invalid('requests: give requests, limits or instances');
    }),
  follow: followRollout,
};

function resize(target: Target, holder: readonly string[], resources: Resources): Edit[] {
  return (['requests', 'limits'] as const).flatMap((side) =>
    Object.entries(resources[side] ?? {}).map(([name, amount]) =>
      editOf(target, [...holder, 'resources', side, name], amount),
    ),
  );
}
