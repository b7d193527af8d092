// `keelson cluster delete`, and `update`, which changes what a deletion does.
import { Claim } from '../../api/core.ts';
import { Cluster, Component } from '../../api/kinds.ts';
import { listOf } from '../../api/problems.ts';
import { isDryRun, type WriteFlags } from '../flags.ts';
import { type ApprovalFlags, confirm } from '../terminal/confirm.ts';
import { printLines, resourceName } from '../terminal/print.ts';
import { counted } from '../terminal/text.ts';
import { untilGone } from './follow.ts';
import { partsOf, shortNameOf } from './parts.ts';
import { headlineOf } from './picture.ts';
import { clusterSelector, findCluster, madeFor, openSession, type Session } from './session.ts';

export interface DeleteFlags extends WriteFlags, ApprovalFlags {
  readonly wait: boolean;
}

export interface UpdateFlags extends WriteFlags, ApprovalFlags {
  readonly terminationPolicy: Cluster['spec']['terminationPolicy'];
}

/** As the operator decides it: the Cluster has the last word, and a claim that no Component uses is left alone. */
export function fateOfClaims(cluster: Cluster, components: readonly Component[], claims: readonly Claim[]) {
  const dropping = partsOf(cluster, components).flatMap((part) =>
    part.components
      .filter(({ spec }) => (part.spec ?? spec).persistentVolumeClaimRetentionPolicy?.whenDeleted !== 'Retain')
      .map(shortNameOf),
  );
  const namesOf = (isDropped: boolean) =>
    claims.filter((claim) => dropping.includes(shortNameOf(claim)) === isDropped).map(({ metadata }) => metadata.name);
  return { dropped: namesOf(true), kept: namesOf(false) };
}

async function consequencesOf(session: Session, cluster: Cluster): Promise<string[]> {
  const { name, namespace } = cluster.metadata;
  const [components, claims] = await Promise.all([madeFor(session, Component, name), madeFor(session, Claim, name)]);
  const { dropped, kept } = fateOfClaims(cluster, components, claims);
  const volumes = (names: readonly string[]) => `${counted(names.length, 'volume claim')} (${listOf(names, 'and')})`;
  return [
    `Deleting Cluster ${name} in namespace ${namespace} removes its pods and Services.`,
    claims.length === 0 && 'It has no volume claims, so any data goes with the pods.',
    dropped.length > 0 && `The data on ${volumes(dropped)} WILL BE DELETED.`,
    kept.length > 0 &&
      `The data on ${volumes(kept)} stays, with its passwords, for a Cluster of the same name to pick up.`,
    kept.length > 0 &&
      `To delete that too, afterwards:\n  ${session.kubectl(`delete pvc,secret,configmap,cmpp -l ${clusterSelector(name)}`)}`,
  ].filter((line) => line !== false);
}

export async function deleteCluster(name: string, flags: DeleteFlags): Promise<void> {
  const session = await openSession(flags);
  const cluster = await findCluster(session, name);
  if (cluster.spec.terminationPolicy === 'DoNotTerminate') {
    throw new Error(
      `Cluster ${name} is protected by its termination policy, DoNotTerminate, and nothing was changed. To lift that:\n` +
        `  ${session.suggest(`update ${name} --termination-policy Delete`)}`,
    );
  }
  console.error((await consequencesOf(session, cluster)).join('\n'));
  if (!isDryRun(flags)) await confirm('Delete it?', flags, name);

  // What the user agreed to was worked out from this spec.
  const { uid, generation } = cluster.metadata;
  if ((await findCluster(session, name)).metadata.generation !== generation)
    throw new Error(`Cluster ${name} was edited in the meantime, and was not deleted; run the command again`);
  if (flags.dryRun !== 'client')
    await session.client.delete(Cluster, cluster.metadata, { uid, dryRun: isDryRun(flags) });
  if (isDryRun(flags)) return printLines([`${resourceName(cluster)} deleted (dry run)`]);
  const farewell = `The deletion goes on. To follow it: ${session.suggest(`describe ${name} --watch`)}`;
  if (flags.wait) await untilGone(session, Cluster, cluster, headlineOf, farewell);
  printLines([`${resourceName(cluster)} ${flags.wait ? 'deleted' : 'is being deleted'}`]);
}

export async function update(name: string, flags: UpdateFlags): Promise<void> {
  const session = await openSession(flags);
  const cluster = await findCluster(session, name);
  const { terminationPolicy } = flags;
  const resumesDeletion = cluster.metadata.deletionTimestamp && terminationPolicy !== 'DoNotTerminate';
  if (resumesDeletion && !isDryRun(flags)) {
    console.error(
      ['A deletion is waiting, and this lets it go ahead.', ...(await consequencesOf(session, cluster))].join('\n'),
    );
    await confirm('Delete it?', flags, name);
  }
  if (flags.dryRun !== 'client')
    await session.client.patch(Cluster, cluster.metadata, { spec: { terminationPolicy } }, { dryRun: isDryRun(flags) });
  printLines([`${resourceName(cluster)} updated${isDryRun(flags) ? ' (dry run)' : ''}`]);
}
