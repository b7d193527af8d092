// The objects that a Cluster would be made of when first created, worked out without a cluster.
import type { KubeObject } from '../api/kind.ts';
import type { ResolvedCluster } from './cluster/resolve.ts';
import { accountsOf, secretOf } from './component/accounts.ts';
import { overridesOf } from './component/overrides.ts';
import { claimsOf } from './component/claims.ts';
import { configMapsOf } from './component/files.ts';
import { accessOf } from './component/inputs/access.ts';
import { environmentOf } from './component/inputs/delivery.ts';
import { everyComponentOf, suppliedOffline } from './component/inputs/offline.ts';
import type { Surroundings } from './component/inputs/surroundings.ts';
import { podOf } from './component/pod.ts';
import type { Resolved } from './component/resolve.ts';
import { revisionsOf } from './component/revision.ts';
import { budgetsOf, servicesOf } from './component/services.ts';
import { intentOf } from './component/situation.ts';

/** Passwords are left empty: they are generated in the cluster, and never printed. An addon's needs `around`. */
export function renderCluster(cluster: ResolvedCluster, clusterDomain: string, around?: Surroundings): KubeObject[] {
  const components = around ? suppliedOffline(around, cluster) : everyComponentOf(cluster);
  const halted = components.find(({ halt }) => halt);
  if (halted) throw new Error(`${halted.name} cannot be rendered from these manifests alone: ${halted.halt?.message}`);
  return [...components.flatMap((component) => renderComponent(component, clusterDomain)), ...cluster.services];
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
    ...environmentOf(resolved, configuration),
    ...accessOf(resolved),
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
