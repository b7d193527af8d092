// Upgrade: moves a component to another version of its engine, or to another definition.
import { invalid, valid } from '../../../api/problems.ts';
import { matches, releaseOf } from '../../definitions/catalogue.ts';
import { editOf, planEach } from '../edits.ts';
import { type Operation, type Scene, UP } from '../operation.ts';
import { followRollout } from '../progress.ts';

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
      return valid([
        ...(asked === undefined ? [] : [editOf(target, ['serviceVersion'], version)]),
        ...(definition ? [editOf(target, ['componentDef'], definition)] : []),
      ]);
    }),
  follow: followRollout,
  whyNoWayBack: ({ items }, edits) => {
    if (items.some(({ status }) => status === 'Succeed'))
      return 'A member already serves with the new version, whose data the old one may not read, so the rest follow';
    // A component whose spec names no version keeps the one that it was last given.
    return edits.some(({ from }) => from === undefined)
      ? 'The Cluster did not name what it ran before; to go back, upgrade to what status.lastConfiguration shows'
      : undefined;
  },
};

function highestVersion({ catalogue }: Scene, reference = ''): string | undefined {
  const offers = [...catalogue.offers.values()].filter(({ definition }) =>
    matches(definition.metadata.name, reference),
  );
  const found = releaseOf(offers, undefined);
  return found.ok ? found.value.release.serviceVersion : undefined;
}
