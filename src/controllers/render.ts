// The objects that a Cluster would be made of when first created, worked out without a cluster.
import type { KubeObject } from '../api/kind.ts';
import type { ResolvedCluster } from './cluster/resolve.ts';
import { accountsOf, secretOf } from './component/accounts.ts';
import { overridesOf } from './component/overrides.ts';
import { claimsOf } from './component/claims.ts';
import { configMapsOf } from './component/files.ts';
import { podOf } from './component/pod.ts';
import type { Resolved } from './component/resolve.ts';
import { revisionsOf } from './component/revision.ts';
import { budgetsOf, servicesOf } from './component/services.ts';
import { intentOf } from './component/situation.ts';

/** Passwords are left empty: they are generated in the cluster, and never printed. */
export function renderCluster(
  { components, shardings, services }: ResolvedCluster,
  clusterDomain: string,
): KubeObject[] {
  const shards = shardings.flatMap(({ shards: all, resolveShard }) =>
    all.flatMap(({ component }) => resolveShard(component) ?? []),
  );
  return [...[...components, ...shards].flatMap((component) => renderComponent(component, clusterDomain)), ...services];
}

function renderComponent(resolved: Resolved, clusterDomain: string): KubeObject[] {
  const { record, configuration } = intentOf(
    resolved,
    { pods: [], claims: [], secrets: [], services: [] },
    clusterDomain,
    [],
  );
  const members = resolved.spec.stop ? [] : record.members;
  return [
    resolved.component,
    ...(resolved.parameterFiles.length > 0 ? [overridesOf(resolved)] : []),
    ...accountsOf(resolved).map((account) => secretOf(resolved, account, '')),
    ...configMapsOf(resolved, configuration, [], []),
    ...servicesOf(resolved),
    ...budgetsOf(resolved),
    ...members.flatMap((member) => claimsOf(resolved, member)),
    ...members.map((member) =>
      podOf(
        resolved,
        member,
        configuration,
        revisionsOf(resolved, resolved.blueprintOf(member.template), configuration.revision, ''),
      ),
    ),
  ];
}
