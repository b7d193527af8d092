// Builds a member's pod.
import { type Affinity, type Container, Pod, type Volume } from '../../api/core.ts';
import { ANNOTATION, componentLabels, LABEL } from '../../api/labels.ts';
import type { MemberView } from '../../engines/engine.ts';
import { certificateVolumesOf, mountsOf } from '../tls/wanted.ts';
import { secretName } from './accounts.ts';
import { claimName } from './claims.ts';
import { type Configuration, fileVolumesOf } from './files.ts';
import { grantedAccountOf } from './inputs/access.ts';
import { envFromOf } from './inputs/delivery.ts';
import { ownedObject, withUserKeys } from './metadata.ts';
import { withOverrides } from './pod-overrides.ts';
import type { Enrolled } from './record.ts';
import { type Blueprint, mergeByName, type Resolved } from './resolve.ts';
import type { Revisions } from './revision.ts';
import { headlessName } from './services.ts';

/** The labels and annotations that follow the spec on a running pod. */
export function liveMetadataOf(resolved: Resolved, { name, template }: Enrolled, { live }: Configuration) {
  const { labels, annotations: { [ANNOTATION.restart]: _, ...annotations } = {} } = resolved.blueprintOf(template);
  const own = {
    ...componentLabels(resolved.cluster, resolved.shortName),
    [LABEL.pod]: name,
    [LABEL.releasePhase]: 'stable',
    [LABEL.workload]: resolved.name,
    [LABEL.workloadKind]: 'InstanceSet',
    ...(template && { [LABEL.instanceTemplate]: template }),
  };
  return withUserKeys({ labels, annotations }, { labels: own, annotations: { [ANNOTATION.files]: live } });
}

export function podOf(
  resolved: Resolved,
  member: Enrolled & MemberView,
  configuration: Configuration,
  revisions: Revisions,
): Pod {
  const { spec, definition } = resolved;
  const { runtime, exporter } = definition.spec;
  const blueprint = resolved.blueprintOf(member.template);
  const live = liveMetadataOf(resolved, member, configuration);
  const restart = blueprint.annotations?.[ANNOTATION.restart];
  const labels = {
    [LABEL.definition]: definition.metadata.name,
    ...live.labels,
    [LABEL.serviceVersion]: blueprint.release.serviceVersion,
  };
  const annotations = {
    ...live.annotations,
    ...(restart && { [ANNOTATION.restart]: restart }),
    [ANNOTATION.memberId]: String(member.id),
    [ANNOTATION.revision]: revisions.pod,
    [ANNOTATION.resources]: revisions.resources,
    ...revisions.stamps,
    [ANNOTATION.configRevision]: configuration.revision,
  };

  const containers = runtime.containers
    .filter(({ name }, index) => index === 0 || spec.disableExporter === false || name !== exporter?.containerName)
    .map((container, index) => containerOf(resolved, blueprint, container, index === 0));
  const initContainers = runtime.initContainers?.map((container) => containerOf(resolved, blueprint, container, false));
  const { hostAliases, dnsPolicy, dnsConfig } = spec.network ?? {};
  const serviceAccountName = spec.serviceAccountName || runtime.serviceAccountName || grantedAccountOf(resolved);
  const affinity = { podAntiAffinity: apart(resolved), ...runtime.affinity, ...blueprint.schedulingPolicy?.affinity };
  const given = Object.entries({
    hostAliases,
    dnsPolicy,
    dnsConfig,
    serviceAccountName,
    runtimeClassName: spec.runtimeClassName,
  });
  const pod = {
    ...ownedObject(Pod, resolved, member.name, { labels, annotations }),
    spec: {
      automountServiceAccountToken: serviceAccountName !== undefined,
      enableServiceLinks: false,
      ...runtime,
      ...blueprint.schedulingPolicy,
      ...Object.fromEntries(given.filter(([, value]) => value)),
      hostname: member.name,
      subdomain: headlessName(resolved),
      affinity,
      initContainers,
      containers,
      volumes: volumesOf(resolved, member, configuration, [...containers, ...(initContainers ?? [])]),
    },
  };
  const overridden = { ...pod, spec: withOverrides(pod.spec, blueprint.podOverrides) };
  const plan = { ...blueprint.release, definition: definition.spec, shardingActions: spec.shardingActions };
  return resolved.engine.fitOut?.(overridden, { ...plan, needsData: member.needsData }) ?? overridden;
}

function containerOf(resolved: Resolved, blueprint: Blueprint, container: Container, isMain: boolean): Container {
  const secretOf = (account: string) => secretName(resolved, account);
  const fromEngine = resolved.engine.environment({ ...blueprint, container: container.name, secretOf });
  return {
    // A server that refuses to start says why in its log, and this carries those lines into the pod's status.
    terminationMessagePolicy: 'FallbackToLogsOnError',
    ...container,
    image: blueprint.release.images[container.name] ?? container.image,
    env: mergeByName(fromEngine, resolved.inputs?.env, container.env, blueprint.env),
    envFrom: envFromOf(resolved, container),
    volumeMounts: mountsOf(resolved, container),
    resources: isMain ? resourcesOf(container, blueprint) : container.resources,
  };
}

export function resourcesOf(
  { resources: own }: Pick<Container, 'resources'>,
  { resources }: Blueprint,
): Container['resources'] {
  return { requests: { ...own?.requests, ...resources?.requests }, limits: { ...own?.limits, ...resources?.limits } };
}

function volumesOf(
  resolved: Resolved,
  { name: pod, template }: Enrolled,
  configuration: Configuration,
  containers: readonly Container[],
): Volume[] {
  return mergeByName<Volume>(
    containers.flatMap(({ volumeMounts = [] }) => volumeMounts.map(({ name }) => ({ name, emptyDir: {} }))),
    resolved.definition.spec.runtime.volumes,
    resolved.spec.volumes,
    resolved
      .blueprintOf(template)
      .claims.map((name) => ({ name, persistentVolumeClaim: { claimName: claimName(name, pod) } })),
    fileVolumesOf(resolved, configuration),
    certificateVolumesOf(resolved),
  );
}

/** Preferred rather than required, so that a cluster with fewer nodes than members still runs them all. */
function apart({ cluster, shortName }: Resolved): Affinity['podAntiAffinity'] {
  const podAffinityTerm = {
    topologyKey: 'kubernetes.io/hostname',
    labelSelector: { matchLabels: componentLabels(cluster, shortName) },
  };
  return { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm }] };
}

/** Keeps of a pod what the controllers read, which is about a third of it. */
export function trimPod({ spec, status, ...head }: Pod): Pod {
  const lean = (statuses: NonNullable<Pod['status']>['containerStatuses']) =>
    statuses?.map(({ volumeMounts: _, user: __, ...container }) => ({ ...container, imageID: '' }));
  return {
    ...head,
    spec: {
      nodeName: spec?.nodeName,
      serviceAccountName: spec?.serviceAccountName,
      containers: spec?.containers.map(({ name, resources }) => ({ name, resources })) ?? [],
    },
    status: status && {
      phase: status.phase,
      reason: status.reason,
      message: status.message,
      podIP: status.podIP,
      hostIP: status.hostIP,
      conditions: status.conditions,
      containerStatuses: lean(status.containerStatuses),
      initContainerStatuses: lean(status.initContainerStatuses),
    },
  };
}
