// A ZookeeperCluster's role groups, each with the defaults, the role's settings and its own laid over one another. Pure.
import type { Level, ServerConfig, ZookeeperCluster } from '../../api/stackable.ts';
import { CONFIG } from '../../engines/zookeeper/definitions.ts';
import { merged } from '../merge.ts';
import { podSelector, qualifiedName, roleName } from './metadata.ts';

const DEFAULTS = {
  initLimit: 5,
  syncLimit: 2,
  tickTime: 3000,
  myidOffset: 1,
  resources: { cpu: { min: '200m', max: '800m' }, memory: { limit: '512Mi' }, storage: { data: { capacity: '1Gi' } } },
  gracefulShutdownTimeout: '2m',
  requestedSecretLifetime: '1d',
} satisfies ServerConfig;

export interface RoleGroup {
  readonly name: string;
  /** Where it is in the spec, for messages. */
  readonly field: string;
  readonly qualified: string;
  /** The name of its instance template: what `qualified` adds to the role's name. */
  readonly template: string;
  readonly replicas: number;
  readonly config: typeof DEFAULTS & ServerConfig;
  /** The role and then the group, each with its field. A later one wins. */
  readonly levels: readonly (Level & { readonly field: string })[];
}

export function groupsOf({ metadata: { name: cluster }, spec: { servers } }: ZookeeperCluster): RoleGroup[] {
  return Object.entries(servers.roleGroups)
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, group]) => {
      const field = `spec.servers.roleGroups.${name}`;
      const qualified = qualifiedName(cluster, name);
      return {
        name,
        field,
        qualified,
        template: qualified.slice(roleName(cluster).length + 1),
        replicas: group.replicas ?? 1,
        config: configOf(cluster, servers.config, group.config),
        levels: [
          { ...servers, field: 'spec.servers' },
          { ...group, field },
        ],
      };
    });
}

/** Leaf by leaf, but for the affinities and the volumes' selector, which are each replaced whole. */
function configOf(cluster: string, role: ServerConfig = {}, group: ServerConfig = {}): RoleGroup['config'] {
  const config = merged<RoleGroup['config']>(DEFAULTS, role, group);
  const data = {
    ...config.resources.storage.data,
    ...role.resources?.storage?.data,
    ...group.resources?.storage?.data,
  };
  const podAffinityTerm = {
    topologyKey: 'kubernetes.io/hostname',
    labelSelector: { matchLabels: podSelector(cluster) },
  };
  const podAntiAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 70, podAffinityTerm }] };
  const containers = { ...config.logging?.containers };
  // A group that gives levels does without the role's custom configuration.
  for (const name of ['zookeeper', 'prepare', 'vector'] as const) {
    const own = group.logging?.containers?.[name];
    if (own && !own.custom) containers[name] = { ...containers[name], custom: undefined };
  }
  return {
    ...config,
    resources: { ...config.resources, storage: { data } },
    affinity: { podAntiAffinity, ...role.affinity, ...group.affinity },
    logging: { ...config.logging, containers },
  } as RoleGroup['config'];
}

/** A group's ConfigMap would have the same name as one of the Component's own. */
const RESERVED = ['record', ...Object.values(CONFIG)];

export function groupProblems(cluster: string, groups: readonly RoleGroup[]): string[] {
  const populated = groups
    .filter(({ replicas }) => replicas > 0)
    .toSorted((a, b) => a.config.myidOffset - b.config.myidOffset);
  if (populated.length === 0)
    return ['spec.servers.roleGroups: there is no server; to remove all pods, set clusterOperation.stopped'];
  const lastId = ({ config, replicas }: RoleGroup) => config.myidOffset + replicas - 1;
  return [
    ...groups.flatMap(({ name, field, qualified }) => {
      if (RESERVED.includes(name)) return [`${field}: Keelson has another use for this name; choose a different one`];
      return qualified.startsWith(`${roleName(cluster)}-`)
        ? []
        : [`${field}: is too long for this cluster; shorten it`];
    }),
    ...populated.flatMap((group, index) => {
      const before = populated[index - 1];
      return before && lastId(before) >= group.config.myidOffset
        ? [
            `${group.field}.config.myidOffset: its ids from ${group.config.myidOffset} overlap those of "${before.name}", ` +
              `which are ${before.config.myidOffset} to ${lastId(before)}; give each group a range of its own`,
          ]
        : [];
    }),
  ];
}
