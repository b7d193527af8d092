// VolumeExpansion: raises the size in a claim template, and waits for every volume to have it.
import { type Claim, StorageClass } from '../../../api/core.ts';
import type { Component } from '../../../api/kinds.ts';
import type { Edit } from '../../../api/operations.ts';
import { type Checked, choices, invalid, valid } from '../../../api/problems.ts';
import { amountOf } from '../../../api/quantity.ts';
import type { Client } from '../../../kube/client.ts';
import { claimName, requestedBytes, whyStillGrowing } from '../../component/claims.ts';
import { instancesOf } from '../../component/instances.ts';
import { mergeByName } from '../../component/resolve.ts';
import { findCondition } from '../../conditions.ts';
import { collect, editOf, planEach, withEdits } from '../edits.ts';
import type { Item, Operation, Scene } from '../operation.ts';
import { progressOf } from '../progress.ts';
import { isHiddenFromAll, specOf, type Target, targetsOf } from '../target.ts';

const SIZE = ['spec', 'resources', 'requests', 'storage'];

export const volumeExpansion: Operation = {
  field: 'volumeExpansion',
  condition: 'VolumeExpanding',
  hasOwnQueue: true,
  worksWhenStopped: true,
  undoesFailure: true,
  plan: (scene) =>
    planEach(scene, 'spec.volumeExpansion', scene.request.spec.volumeExpansion, (entry, target) =>
      collect('volumeClaimTemplates', entry.volumeClaimTemplates, ({ name, storage }) => plan(target, name, storage)),
    ),
  confirm,
  follow: (scene, edits) =>
    progressOf(scene, edits, (component, target) =>
      volumesOf(scene, edits, component, target).map((volume) => growthOf(component, volume)),
    ),
};

function plan(target: Target, name: string, storage: unknown): Checked<Edit[]> {
  const namesIn = ({ volumeClaimTemplates = [] }: Pick<Target['spec'], 'volumeClaimTemplates'>) =>
    volumeClaimTemplates.map((template) => template.name);
  const entries = [target, ...target.variants];
  const holders = entries.filter(({ spec }) => namesIn(spec).includes(name));
  if (holders.length === 0)
    return invalid(
      `name: there is no template "${name}"; ${choices([...new Set(entries.flatMap(({ spec }) => namesIn(spec)))])}`,
    );
  if (isHiddenFromAll(target, (template) => namesIn(template).includes(name)))
    return invalid(
      `name: every member of ${target.name} has the "${name}" of its instance template; edit the Cluster instead`,
    );
  return valid(holders.map((holder) => editOf(target, ['volumeClaimTemplates', name, ...SIZE], storage, holder)));
}

interface Volume {
  readonly name: string;
  readonly claim: Claim;
  readonly bytes: number;
}

/** The claims of the edited templates, each with the size that the target now asks of it. */
function volumesOf(scene: Scene, edits: readonly Edit[], component: Component, target: Target): Volume[] {
  const claims = new Map(scene.claimsOf(component).map((claim) => [claim.metadata.name, claim]));
  const edited = edits.filter((edit) => edit.target === target.name).map(({ path }) => path.at(-SIZE.length - 1));
  const spec = specOf(target, component);
  const instances = instancesOf(component.metadata.name, spec);
  return (instances.ok ? instances.value : []).flatMap(({ name: pod, template }) => {
    const own = spec.instances?.find(({ name }) => name === template)?.volumeClaimTemplates;
    return mergeByName(spec.volumeClaimTemplates, own).flatMap((wanted) => {
      const name = claimName(wanted.name, pod);
      const claim = claims.get(name);
      return claim && edited.includes(wanted.name) ? [{ name, claim, bytes: requestedBytes(wanted) }] : [];
    });
  });
}

async function confirm(scene: Scene, edits: readonly Edit[], client: Client): Promise<string[]> {
  const growing = targetsOf({ ...scene, cluster: withEdits(scene.cluster, edits) }, edits)
    .flatMap((target) => target.components.flatMap((component) => volumesOf(scene, edits, component, target)))
    .filter(({ claim, bytes }) => bytes > requestedBytes(claim));
  const examples = new Map(growing.map(({ name, claim }) => [claim.spec?.storageClassName, name]));
  const problems = await Promise.all(
    [...examples].map(async ([name, claim]) => {
      if (!name) return [`${claim} has no StorageClass, so it cannot grow`];
      const storageClass = await client.get(StorageClass, { name });
      if (!storageClass) return [`${claim} cannot grow: its StorageClass ${name} no longer exists`];
      return storageClass.allowVolumeExpansion
        ? []
        : [`${claim} cannot grow: its StorageClass ${name} does not have allowVolumeExpansion`];
    }),
  );
  return problems.flat();
}

function growthOf(component: Component, { name, claim, bytes }: Volume): Item {
  const objectKey = `PersistentVolumeClaim/${name}`;
  const { capacity, conditions = [], allocatedResourceStatuses } = claim.status ?? {};
  // A file system grows when it is next mounted, which a stopped component puts off.
  const growsAtStart = component.spec.stop && conditions.some(({ type }) => type === 'FileSystemResizePending');
  if (amountOf(capacity?.storage ?? 0) >= bytes || (growsAtStart && requestedBytes(claim) >= bytes))
    return { objectKey, status: 'Succeed' };

  const news = findCondition(component, 'Progressing');
  if (news?.reason === 'Blocked' && news.message.startsWith(`${name} `))
    return { objectKey, status: 'Failed', message: news.message };
  const message = whyStillGrowing(claim);
  const isInfeasible = message && allocatedResourceStatuses?.storage?.endsWith('Infeasible');
  return { objectKey, status: isInfeasible ? 'Failed' : 'Processing', message };
}
