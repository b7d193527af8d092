// Says what becomes of a part's data when its members are removed, stopped or restarted. Pure.
import { listOfNames } from '../../api/problems.ts';
import { engineOf } from '../../engines/engines.ts';
import type { Part } from './parts.ts';
import { definitionOf, type Survey } from './survey.ts';

type Spec = NonNullable<Part['spec']>;

const hasClaims = ({ volumeClaimTemplates = [] }: Pick<Spec, 'volumeClaimTemplates'>): boolean =>
  volumeClaimTemplates.length > 0;

/** The part's own spec, and what each of its shard templates makes of it. */
function specsOf({ cluster }: Survey, { name, spec = {} }: Part): Spec[] {
  const variants = cluster.spec.shardings?.find((sharding) => sharding.name === name)?.shardTemplates ?? [];
  return [spec, ...variants.map((variant) => ({ ...spec, ...variant }))];
}

function hasUnclaimedMember(spec: Spec): boolean {
  const claimed = (spec.instances ?? []).filter(hasClaims).reduce((sum, { replicas = 1 }) => sum + replicas, 0);
  return !hasClaims(spec) && claimed < (spec.replicas ?? 1);
}

/** A clause on the volumes of the members that leave the part. Empty if it has none. */
export function fateOfVolumes(found: Survey, part: Part): string {
  if (!specsOf(found, part).some((spec) => [spec, ...(spec.instances ?? [])].some(hasClaims))) return '';
  const keeps = part.spec?.persistentVolumeClaimRetentionPolicy?.whenScaled === 'Retain';
  return `, and ${keeps ? 'keeps' : 'DELETES'} their volumes`;
}

function lossIn(found: Survey, exposed: readonly Part[], when = ''): string | undefined {
  const parts = exposed.filter(({ components }) => {
    const definition = definitionOf(found, components[0]);
    return !(definition && engineOf(definition)?.holdsNoData);
  });
  return parts.length > 0
    ? `Without a volume claim, the data in the pods of ${listOfNames(parts)} WILL BE LOST${when}.`
    : undefined;
}

export function lossOnStop(found: Survey, parts: readonly Part[]): string | undefined {
  return lossIn(
    found,
    parts.filter((part) => specsOf(found, part).some(hasUnclaimedMember)),
  );
}

/** A member with no claim gets its data back only from another, and only an engine with roles copies it. */
export function lossOnRestart(found: Survey, parts: readonly Part[]): string | undefined {
  const isExposed = (part: Part) => {
    const replicates = definitionOf(found, part.components[0])?.spec.roles?.length;
    return specsOf(found, part).some((spec) => hasUnclaimedMember(spec) && !(replicates && (spec.replicas ?? 1) > 1));
  };
  return lossIn(found, parts.filter(isExposed), ' when they restart');
}
