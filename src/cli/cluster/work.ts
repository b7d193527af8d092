// Turns each verb's flags into the work of an OpsRequest, and says what it would destroy. Pure.
import { LABEL } from '../../api/labels.ts';
import type { OpsRequestSpec } from '../../api/operations.ts';
import { choices, listOf, listOfNames } from '../../api/problems.ts';
import { counted } from '../terminal/text.ts';
import { fateOfVolumes, lossOnRestart, lossOnStop } from './loss.ts';
import { instanceNamed, namedOrAll, namedOrOnly, type Part, partNamed } from './parts.ts';
import { leadersOf, leadingRoleOf, type Survey } from './survey.ts';

export interface WorkFlags {
  readonly components?: readonly string[];
  readonly replicas?: number;
  readonly shards?: number;
  readonly instances?: readonly string[];
  readonly onlineInstances?: readonly string[];
  readonly offlineInstances?: readonly string[];
  readonly cpu?: string;
  readonly memory?: string;
  readonly instanceTpl?: readonly string[];
  readonly storage?: string;
  readonly volumeClaimTemplates?: readonly string[];
  readonly serviceVersion?: string;
  readonly componentDef?: string;
  readonly candidate?: string;
  readonly instance?: string;
  readonly enable?: 'true' | 'false';
  readonly type?: 'intranet' | 'internet';
  readonly subType?: 'LoadBalancer' | 'NodePort';
  readonly roleSelector?: string;
  readonly inPlace?: boolean;
}

export interface Work {
  readonly spec: Omit<OpsRequestSpec, 'clusterName'>;
  /** What the user must agree to first. */
  readonly warning?: string;
}

type Plan = (found: Survey, flags: WorkFlags) => Work;

const targets = (parts: readonly Part[]) => parts.map(({ name }) => ({ componentName: name }));

function scalingOf({ parts }: Survey, flags: WorkFlags) {
  const { replicas, shards } = flags;
  const pods = [flags.instances, flags.onlineInstances, flags.offlineInstances].flatMap((given = []) => given);
  if (!replicas && !shards && pods.length === 0)
    throw new Error('give --replicas or --shards, as a number to add or remove, or name pods with --instances');
  const candidates = shards && !flags.components ? parts.filter((part) => part.shards !== undefined) : parts;
  const chosen = namedOrOnly(candidates.length > 0 ? candidates : parts, flags.components);
  const unsharded = shards ? chosen.find((part) => part.shards === undefined) : undefined;
  if (unsharded) throw new Error(`${unsharded.name} is not a sharding; use --replicas`);
  return { chosen, replicas, shards, pods: pods.length > 0 ? pods : undefined };
}

const scaleOut: Plan = (found, flags) => {
  const { chosen, replicas, shards, pods } = scalingOf(found, flags);
  const horizontalScaling = chosen.map(({ name: componentName, shards: now = 0 }) =>
    shards
      ? { componentName, shards: now + shards }
      : { componentName, scaleOut: { replicaChanges: replicas, offlineInstancesToOnline: pods } },
  );
  return { spec: { type: 'HorizontalScaling', horizontalScaling } };
};

const scaleIn: Plan = (found, flags) => {
  const { chosen, replicas, shards, pods } = scalingOf(found, flags);
  const horizontalScaling = chosen.map(({ name: componentName, shards: now = 0 }) => {
    if (!shards) return { componentName, scaleIn: { replicaChanges: replicas, onlineInstancesToOffline: pods } };
    if (shards >= now) throw new Error(`${componentName} has ${counted(now, 'shard')}, and must keep one`);
    return { componentName, shards: now - shards };
  });
  const members = replicas ? counted(replicas, 'member') : listOf(pods ?? [], 'and');
  const warnings = chosen.map((part) => {
    const { name, spec } = part;
    const volumes = fateOfVolumes(found, part);
    if (shards)
      return `This removes ${counted(shards, 'shard')} from ${name}, each once it has been drained${volumes}.`;
    if (part.shards === undefined)
      return `This removes ${members} from ${name}, which has ${spec?.replicas ?? 1}${volumes}.`;
    const named = pods ? `, ${listOf(pods, 'and')} among them` : '';
    const each = counted(replicas ?? pods?.length ?? 0, 'member');
    return `This removes ${each} from each of the ${counted(part.shards, 'shard')} of ${name}${named}${volumes}.`;
  });
  return { spec: { type: 'HorizontalScaling', horizontalScaling }, warning: warnings.join('\n') };
};

const vscale: Plan = (found, { components, cpu, memory, instanceTpl }) => {
  if (!cpu && !memory) throw new Error('give --cpu, --memory or both');
  const amounts = { ...(cpu && { cpu }), ...(memory && { memory }) };
  const resources = { requests: amounts, limits: amounts };
  const change = instanceTpl ? { instances: instanceTpl.map((name) => ({ name, ...resources })) } : resources;
  const chosen = namedOrOnly(found.parts, components);
  const verticalScaling = targets(chosen).map((target) => ({ ...target, ...change }));
  return { spec: { type: 'VerticalScaling', verticalScaling }, warning: lossOnRestart(found, chosen) };
};

const volumeExpand: Plan = ({ parts }, { components, storage = '', volumeClaimTemplates: given }) => {
  const volumeExpansion = namedOrOnly(parts, components).map(({ name: componentName, spec }) => {
    const offered = (spec?.volumeClaimTemplates ?? []).map(({ name }) => name);
    if (!given && offered.length !== 1)
      throw new Error(`say which volume of ${componentName} with --volume-claim-templates; ${choices(offered)}`);
    return { componentName, volumeClaimTemplates: (given ?? offered).map((name) => ({ name, storage })) };
  });
  return { spec: { type: 'VolumeExpansion', volumeExpansion } };
};

const restart: Plan = (found, { components }) => {
  const chosen = namedOrAll(found.parts, components);
  return { spec: { type: 'Restart', restart: targets(chosen) }, warning: lossOnRestart(found, chosen) };
};

const stop: Plan = (found, { components }) => {
  const chosen = namedOrAll(found.parts, components);
  return {
    spec: { type: 'Stop', stop: components && targets(chosen) },
    warning: `This stops ${listOfNames(chosen)}, so clients get no answer until it is started. ${lossOnStop(found, chosen) ?? 'The volumes stay.'}`,
  };
};

const upgrade: Plan = (found, { components, serviceVersion, componentDef: componentDefinitionName }) => {
  if (!serviceVersion && !componentDefinitionName) throw new Error('give --service-version, --component-def or both');
  const chosen = namedOrOnly(found.parts, components);
  const moves = targets(chosen).map((target) => ({
    ...target,
    serviceVersion,
    componentDefinitionName,
  }));
  return { spec: { type: 'Upgrade', upgrade: { components: moves } }, warning: lossOnRestart(found, chosen) };
};

const promote: Plan = (found, { components, candidate, instance }) => {
  const parts = namedOrAll(found.parts, components);
  const pod = instance ?? candidate;
  const mentioned = pod === undefined ? undefined : instanceNamed(parts, pod);
  const leaders = leadersOf(found, parts).filter(({ component }) => !mentioned || component === mentioned.component);
  if (leaders.length > 1 && !mentioned)
    throw new Error(`say which leader with --instance; ${choices(leaders.map(({ member }) => member.name))}`);
  const leader = instance === undefined ? leaders[0] : mentioned;
  if (!leader) throw new Error('no member leads at the moment, so there is nothing to hand over');
  if (leader.member.name === candidate) throw new Error(`${candidate} leads already`);
  const { name, labels } = leader.component.metadata;
  const target = labels?.[LABEL.sharding] ? { componentObjectName: name } : { componentName: leader.part.name };
  return {
    spec: {
      type: 'Switchover',
      switchover: [{ ...target, instanceName: leader.member.name, candidateName: candidate }],
    },
  };
};

/** Kubernetes has no field for this. Each cloud reads its own annotation, and ignores the others'. */
const PRIVATE_LOAD_BALANCER = {
  'service.beta.kubernetes.io/aws-load-balancer-internal': 'true',
  'service.beta.kubernetes.io/aws-load-balancer-scheme': 'internal',
  'service.beta.kubernetes.io/azure-load-balancer-internal': 'true',
  'networking.gke.io/load-balancer-type': 'Internal',
  'service.beta.kubernetes.io/alibaba-cloud-loadbalancer-address-type': 'intranet',
};

const expose: Plan = (found, { components, enable, type: name = 'intranet', subType, roleSelector }) => {
  const entries = namedOrOnly(found.parts, components).map((part) => {
    if (enable === 'false') return { componentName: part.name, switch: 'Disable' as const, services: [{ name }] };
    const service = {
      name,
      serviceType: subType,
      roleSelector: (roleSelector ?? leadingRoleOf(found, part.components[0])) || undefined,
      annotations: name === 'intranet' && subType === 'LoadBalancer' ? PRIVATE_LOAD_BALANCER : undefined,
    };
    return { componentName: part.name, switch: 'Enable' as const, services: [service] };
  });
  return { spec: { type: 'Expose', expose: entries } };
};

const rebuild: Plan = (found, { instances = [], inPlace }) => {
  const { parts } = found;
  const byPart = Map.groupBy(instances, (pod) => instanceNamed(parts, pod).part.name);
  const rebuildFrom = [...byPart].map(([componentName, pods]) => ({
    componentName,
    instances: pods.map((name) => ({ name })),
    inPlace,
  }));
  const replacements = [...byPart].map(
    ([name, pods]) =>
      `This replaces ${listOf(pods, 'and')} by new members, which copy their data from the others. It then removes the old ones${fateOfVolumes(found, partNamed(parts, name))}.`,
  );
  return {
    spec: { type: 'RebuildInstance', rebuildFrom },
    warning: inPlace
      ? `This DELETES the data of ${listOf(instances, 'and')}, which is then copied again from the other members.`
      : replacements.join('\n'),
  };
};

export const PLANS = {
  'scale-out': scaleOut,
  'scale-in': scaleIn,
  vscale,
  'volume-expand': volumeExpand,
  restart,
  stop,
  start: ({ parts }, { components }) => ({
    spec: { type: 'Start', start: components && targets(namedOrAll(parts, components)) },
  }),
  upgrade,
  promote,
  expose,
  'rebuild-instance': rebuild,
} satisfies Record<string, Plan>;

export type Verb = keyof typeof PLANS;
