// Whether a new ZookeeperCluster may start on claims that Keelson did not make, such as those of Stackable's operator.
import { Claim } from '../../api/core.ts';
import { selectorOf } from '../../api/labels.ts';
import { listOf } from '../../api/problems.ts';
import type { ResolvedCluster } from '../cluster/resolve.ts';
import { claimsOf } from '../component/claims.ts';
import type { Store } from '../store.ts';
import { podSelector } from './metadata.ts';

/**
 * Nothing records who holds that data, so all servers are founders. Empty ones could outvote the others, and wipe them.
 * Too few could found the ensemble without the writes that only the rest had.
 */
export async function adoptionProblem(
  { client }: Store,
  { cluster, components }: ResolvedCluster,
): Promise<string | undefined> {
  const wanted = components.flatMap((one) => one.instances.flatMap((instance) => claimsOf(one, instance)));
  const labelSelector = selectorOf(podSelector(cluster.metadata.name));
  const [found, labelled] = await Promise.all([
    Promise.all(wanted.map(({ metadata }) => client.get(Claim, metadata))),
    client.list(Claim, { namespace: cluster.metadata.namespace, labelSelector }),
  ]);
  const names = wanted.map(({ metadata }) => metadata.name);
  const leftOut = labelled
    .map(({ metadata }) => metadata.name)
    .filter((name) => name.startsWith('data-') && !names.includes(name));
  if (leftOut.length > 0)
    return `spec.servers.roleGroups: no server would use ${listOf(leftOut)}, which may hold the latest writes; start with the groups and replicas from before, and delete the claims of servers that had already left`;
  const missing = names.filter((_, index) => !found[index]);
  if (missing.length === 0 || missing.length === wanted.length) return undefined;
  return `spec.servers.roleGroups: some servers have a claim from before, but there is no ${listOf(missing)}; start with only the servers that have one, and scale out afterwards`;
}
