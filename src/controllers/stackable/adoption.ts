// Whether a new ZookeeperCluster may start on claims that Keelson did not make, such as those of Stackable's operator.
import { Claim } from '../../api/core.ts';
import { listOf } from '../../api/problems.ts';
import type { ResolvedCluster } from '../cluster/resolve.ts';
import { claimsOf } from '../component/claims.ts';
import type { Store } from '../store.ts';

/** Nothing records who holds that data, so all servers are founders. Empty ones could outvote the others, and wipe them. */
export async function adoptionProblem(store: Store, { components }: ResolvedCluster): Promise<string | undefined> {
  const wanted = components.flatMap((one) => one.instances.flatMap((instance) => claimsOf(one, instance)));
  const found = await Promise.all(wanted.map(({ metadata }) => store.client.get(Claim, metadata)));
  const missing = wanted.filter((_, index) => !found[index]).map(({ metadata }) => metadata.name);
  if (missing.length === 0 || missing.length === wanted.length) return undefined;
  return `spec.servers.roleGroups: some servers have a claim from before, but there is no ${listOf(missing)}; start with only the servers that have one, and scale out afterwards`;
}
