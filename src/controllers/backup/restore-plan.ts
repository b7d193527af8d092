// Works out whether a Backup fits a new Cluster, and the Jobs that put it there.
import semver from 'semver';
import { isSharedWith } from '../../api/consent.ts';
import { BACKUP_LABEL } from '../../api/backup-labels.ts';
import type { Contents } from '../../api/backups.ts';
import { Claim, type PodSpec } from '../../api/core.ts';
import { keyOf } from '../../api/kind.ts';
import { Backup, type Cluster, type Component, type Restore } from '../../api/kinds.ts';
import { ANNOTATION, LABEL } from '../../api/labels.ts';
import { listOf, summarise } from '../../api/problems.ts';
import type { Restoration } from '../../backup/task.ts';
import { resolveComponent } from '../component/resolve.ts';
import type { Context } from '../controller.ts';
import { scopeOf } from '../store.ts';
import { type Archived, archivedOf, contactOf, doorsOf, holdersOf } from './holders.ts';
import { directoriesOf, type Plan } from './job.ts';
import { fail, type Obstacle, waitFor } from './obstacle.ts';
import { claimsOf, placementOf, userOf } from './save-plan.ts';

export interface Match {
  readonly kind: 'match';
  readonly cluster: Cluster;
  readonly holder: Archived;
  readonly backup: Backup;
  readonly contents: Contents;
}

/** One Job. `name` tells it from the others. */
export type Piece = Omit<Plan, 'place'> & { readonly name: string };

export function matchOf(context: Context, { spec }: Restore, cluster: Cluster): Match | Obstacle {
  const { namespace: home = '' } = cluster.metadata;
  const subject = `Backup ${keyOf(spec.backup)}`;
  const backup = context.store.get(Backup, spec.backup);
  // One message for both cases, so that it does not reveal which Backups another namespace has.
  if (spec.backup.namespace !== home && !(backup && isSharedWith(backup, home)))
    return waitFor(`${subject} must exist and list "${home}" in its annotation ${ANNOTATION.sharedWith}`);
  if (!backup) return waitFor(`there is no ${subject}`);
  const { phase = 'New', contents, failureReason } = backup.status ?? {};
  if (phase === 'Failed' || phase === 'Deleting')
    return fail(`${subject} is ${phase}${failureReason ? `: ${failureReason}` : ''}`);
  if (phase !== 'Completed' || !contents) return waitFor(`${subject} is ${phase}`, Infinity);
  const { sourceTargetName = contents.component } = spec.backup;
  if (sourceTargetName !== contents.component)
    return fail(`${subject} is of ${contents.component}, not of ${sourceTargetName}`);

  const holders = holdersOf(context, cluster);
  const { components = {}, shardings = {}, observedGeneration } = cluster.status ?? {};
  const wantedOf = (name: string) => cluster.spec.shardings?.find((one) => one.name === name)?.shards ?? 1;
  const names = Object.keys({ ...components, ...shardings });
  const isThere = (name: string) => holders.some((one) => one.name === name && one.components.length >= wantedOf(name));
  const alike = holders.flatMap((one) => (one.engine?.name === contents.engine && archivedOf(one)) || []);
  const holder = alike.length === 1 ? alike[0] : alike.find(({ name }) => name === contents.component);
  // A topology may make one component wait for another, and this one for the restore.
  const isSettled = observedGeneration === cluster.metadata.generation && names.length > 0;
  if (!isSettled || !(holder ? isThere(holder.name) : names.every(isThere)))
    return waitFor(`the components of the Cluster have not been made yet`, Infinity);
  if (!holder)
    return fail(
      `${subject} is of the engine ${contents.engine}, and the Cluster has ${listOf(
        holders.map(({ name, engine }) => `${name} (${engine?.name})`),
        'and',
      )}`,
    );
  const misfit = misfitOf(contents, holder);
  return misfit ? fail(`${subject} ${misfit}`) : { kind: 'match', cluster, holder, backup, contents };
}

function misfitOf(
  { serviceVersion, shards = 1 }: Contents,
  { components, archivist }: Pick<Archived, 'components' | 'archivist'>,
) {
  const lineOf = (version = '') => semver.coerce(version.split('.').slice(0, 2).join('.')) ?? '0.0.0';
  const older = components.find(({ spec }) => semver.lt(lineOf(spec.serviceVersion), lineOf(serviceVersion)));
  if (older)
    return `is of version ${serviceVersion}, whose data ${older.spec.serviceVersion} may not be able to read; choose that version or a later one`;
  return archivist.fills && components.length < shards
    ? `has ${shards} shards, and the Cluster ${components.length}; restore into at least as many, and scale in afterwards`
    : undefined;
}

function workOf({ cluster, backup, contents }: Match, part: number, into: Restoration['into']): Restoration {
  const { path = '', checksum = '' } = backup.status ?? {};
  // If the Backup is replaced between attempts, what the first wrote counts as data, and the two are not mixed.
  const id = `${cluster.metadata.uid} ${checksum}`;
  return { kind: 'restore', path, checksum, engine: contents.engine, id, part, into };
}

const KEPT = 'and a restore never overwrites data. To run on them as they are, remove spec.restore';

/** The Jobs that fill the claims, before any pod exists. */
export function fillingsOf(context: Context, match: Match): Piece[] | Obstacle {
  const { cluster, holder, contents } = match;
  const pieces: Piece[] = [];
  const { fills } = holder.archivist;
  for (const [part, component] of fills ? holder.components.entries() : []) {
    const { name, namespace, labels = {} } = component.metadata;
    const group = context.monitors.get(component.metadata)?.heard?.group;
    const resolved = resolveComponent(component, context.catalogue());
    if (!group || !resolved.ok) return waitFor(`${name} has not been set up yet`);
    if (!group.founding) return fail(`${name} has the volumes of an earlier Cluster, ${KEPT}`);
    if (part >= (contents.shards ?? 1)) continue;

    for (const member of fills === 'every member' ? group.members : group.members.slice(0, 1)) {
      const { template } = member as { template?: string };
      const claims = claimsOf(resolved.value, holder, member);
      if (!claims)
        return fail(`${name} needs a volumeClaimTemplate named ${holder.archivist.claims[0]} to be restored into`);
      if (Object.values(claims).some((claim) => !context.store.get(Claim, { namespace, name: claim })))
        return waitFor(`the claims of ${member.name} have not been made yet`);
      // The first pod to use a claim decides where its volume lies, so it is placed by the member's rules and labels.
      const matchLabels = { [LABEL.cluster]: cluster.metadata.name, [LABEL.component]: labels[LABEL.component] ?? '' };
      const podAffinityTerm = { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels } };
      const { schedulingPolicy } = resolved.value.blueprintOf(template);
      const podAntiAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] };
      const nodeAffinity = awayFrom(nodesWithClaims(context, component), schedulingPolicy?.affinity?.nodeAffinity);
      const affinity = { podAntiAffinity, ...schedulingPolicy?.affinity, nodeAffinity };
      pieces.push({
        name: member.name,
        claims,
        work: workOf(match, part, { directories: directoriesOf(claims) }),
        labels: { ...matchLabels, [BACKUP_LABEL.clusterUid]: cluster.metadata.uid ?? '' },
        pod: { ...schedulingPolicy, affinity, securityContext: userOf(resolved.value, template) } as Partial<PodSpec>,
      });
    }
  }
  return pieces;
}

function nodesWithClaims({ store }: Context, { metadata: { namespace, labels = {} } }: Component): string[] {
  return store
    .cache(Claim)
    .byIndex('cluster', scopeOf(namespace, labels[LABEL.cluster] ?? ''))
    .filter(({ metadata }) => metadata.labels?.[LABEL.component] === labels[LABEL.component])
    .flatMap(({ metadata }) => metadata.annotations?.['volume.kubernetes.io/selected-node'] ?? []);
}

type NodeAffinity = NonNullable<PodSpec['affinity']>['nodeAffinity'];

/** A Job that has ended repels no other, so the nodes that already have a member's volume are avoided by name. */
function awayFrom(nodes: readonly string[], given: NodeAffinity): NodeAffinity {
  if (nodes.length === 0) return given;
  const matchFields = [...new Set(nodes)].map((node) => ({
    key: 'metadata.name',
    operator: 'NotIn' as const,
    values: [node],
  }));
  const preferred = [
    ...(given?.preferredDuringSchedulingIgnoredDuringExecution ?? []),
    { weight: 100, preference: { matchFields } },
  ];
  return { ...given, preferredDuringSchedulingIgnoredDuringExecution: preferred };
}

/** The Job that writes through the engine's own protocol, once the group serves. */
export function loadingsOf(context: Context, match: Match): Piece[] | Obstacle {
  const { cluster, holder } = match;
  const doors = doorsOf(context, cluster, holder);
  if (!doors.ok) return fail(summarise(doors.problems));
  const [door] = doors.value;
  const contact = door && contactOf(context, door);
  const resolved = door && resolveComponent(door, context.catalogue());
  if (!contact?.ok || !resolved?.ok) return waitFor(`${door?.metadata.name} is not serving`);
  const { chosen, ...group } = contact.value;
  const labels = { [BACKUP_LABEL.clusterUid]: cluster.metadata.uid ?? '' };
  return [{ name: 'load', work: workOf(match, 0, { group }), labels, pod: placementOf(resolved.value, chosen) }];
}
