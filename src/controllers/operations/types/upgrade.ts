// Upgrade: moves a component to another version of its engine, or to another definition.
import { invalid } from '../../../api/problems.ts';
import { matches, releaseOf } from '../../definitions/catalogue.ts';
import { editOf, editsThrough, planEach } from '../edits.ts';
import { type Operation, type Scene, UP } from '../operation.ts';
import { followRollout, planRollout } from '../rollout.ts';
import { isHiddenFromAll } from '../target.ts';

export const upgrade: Operation = {
  field: 'upgrade',
  condition: 'VersionUpgrading',
  startsFrom: UP,
  supersedes: ['Upgrade'],
  plan: (scene) =>
    planEach(scene, 'spec.upgrade.components', scene.request.spec.upgrade?.components, (entry, target) => {
      const { serviceVersion: asked, componentDefinitionName: definition } = entry;
      if (asked === undefined && !definition)
        return invalid('serviceVersion: give it, componentDefinitionName or both');
      const version = asked === '' ? highestVersion(scene, definition || target.components[0]?.spec.compDef) : asked;
      if (version && isHiddenFromAll(target, ({ serviceVersion: own }) => own && own !== version))
        return invalid(
          `serviceVersion: every member of ${target.name} has that of its instance template; edit the Cluster instead`,
        );
      return planRollout(target, [
        ...(asked === undefined
          ? []
          : editsThrough(target, ['serviceVersion'], version, (spec) => spec.serviceVersion)),
        ...(definition ? [editOf(target, ['componentDef'], definition)] : []),
      ]);
    }),
  follow(scene, edits) {
    const progress = followRollout(scene, edits);
    const noWayBack =
      'A member has served with the new version, whose data the old one may not read, so the rest follow';
    return progress.items.some(({ status }) => status === 'Succeed') ? { ...progress, noWayBack } : progress;
  },
  // A component whose spec names no version keeps the one that it was last given.
  whyNoWayBack: (edits) =>
    edits.some(({ from }) => from === undefined)
      ? 'The Cluster did not name what it ran before; to go back, upgrade to what status.lastConfiguration shows'
      : undefined,
};

function highestVersion({ catalogue }: Scene, reference = ''): string | undefined {
  const offers = [...catalogue.offers.values()].filter(({ definition }) =>
    matches(definition.metadata.name, reference),
  );
  const found = releaseOf(offers, undefined);
  return found.ok ? found.value.release.serviceVersion : undefined;
}
