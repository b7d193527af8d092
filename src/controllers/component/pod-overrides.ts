// An instance template's `podOverrides`: the last word on a pod, within bounds.
//
// Keelson makes pods with its own permissions, on behalf of someone who may have none. So a pod with overrides has to
// pass the `restricted` Pod Security level, whatever its namespace enforces.
import type { Container, PodSpec } from '../../api/core.ts';
import { messageOf } from '../../api/problems.ts';
import { restricted } from '../../engines/built-in.ts';
import { merged } from '../merge.ts';
import type { Blueprint, Resolved } from './resolve.ts';

const SAFE_VOLUMES = [
  'name',
  'configMap',
  'csi',
  'downwardAPI',
  'emptyDir',
  'ephemeral',
  'image',
  'persistentVolumeClaim',
  'projected',
  'secret',
];

const containersOf = ({ containers = [], initContainers = [] }: Partial<PodSpec>): Container[] => [
  ...containers,
  ...initContainers,
];

/** A container that the overrides add gets the restricted settings, unless it states others. */
export function withOverrides(pod: PodSpec, overrides: Partial<PodSpec> | undefined): PodSpec {
  if (!overrides) return pod;
  const result = merged(pod, overrides);
  const confine = (container: Container) => merged(restricted(0).container as Container, container);
  return { ...result, containers: result.containers.map(confine), initContainers: result.initContainers?.map(confine) };
}

export function overrideProblems(resolved: Resolved, blueprint: Blueprint): string[] {
  if (!blueprint.podOverrides) return [];
  try {
    return problemsOf(resolved, blueprint, blueprint.podOverrides).map((problem) => `podOverrides: ${problem}`);
  } catch (error) {
    // The API server stores the overrides unchecked, so a list may be anything.
    return [`podOverrides: is not in the shape of a pod's spec (${messageOf(error)})`];
  }
}

function problemsOf({ definition, spec }: Resolved, blueprint: Blueprint, overrides: Partial<PodSpec>): string[] {
  const { runtime } = definition.spec;
  const volumes = [...(runtime.volumes ?? []), ...(spec.volumes ?? [])];
  const pod = withOverrides({ ...runtime, volumes }, overrides);
  const main = runtime.containers[0]?.name;
  return [
    ...(['hostname', 'restartPolicy', 'ephemeralContainers'] as const)
      .filter((field) => overrides[field] !== undefined)
      .map((field) => `${field} cannot be set`),
    ...(overrides.containers?.some(({ name, resources }) => name === main && resources)
      ? [`set the resources of "${main}" in \`resources\``]
      : []),
    ...(overrides.volumes ?? [])
      .filter(({ name }) => blueprint.claims.includes(name))
      .map(({ name }) => `the volume "${name}" holds the member's data, and cannot be replaced`),
    ...containersOf(pod)
      .filter(({ name, image }) => !image && !blueprint.release.images[name])
      .map(({ name }) => `there is no container "${name}"; to add one, give it an image`),
    ...(overrides.priorityClassName?.startsWith('system-')
      ? ["priorityClassName: the system's classes are its own"]
      : []),
    ...breaches(pod).map((breach) => `the pod must pass the restricted Pod Security level, which forbids ${breach}`),
  ];
}

function breaches(pod: PodSpec): string[] {
  const containers = containersOf(pod);
  const contexts = [pod.securityContext, ...containers.map(({ securityContext }) => securityContext)];
  const ofContainers = containers.map(({ securityContext }) => securityContext ?? {});
  const found = {
    hostNetwork: pod.hostNetwork,
    hostPID: pod.hostPID,
    hostIPC: pod.hostIPC,
    hostPort: containers.some(({ ports }) => ports?.some(({ hostPort }) => hostPort)),
    "a probe's or hook's host": containers
      .flatMap((one) => [
        one.livenessProbe,
        one.readinessProbe,
        one.startupProbe,
        ...Object.values(one.lifecycle ?? {}),
      ])
      .some((handler?: Container['livenessProbe']) => handler?.httpGet?.host || handler?.tcpSocket?.host),
    sysctls: pod.securityContext?.sysctls?.length,
    'running as root':
      !pod.securityContext?.runAsNonRoot || contexts.some((one) => one?.runAsUser === 0 || one?.runAsNonRoot === false),
    'an Unconfined profile':
      !pod.securityContext?.seccompProfile ||
      contexts.some((one) => [one?.seccompProfile?.type, one?.appArmorProfile?.type].includes('Unconfined')),
    'an SELinux user, role or type': contexts.some(
      (one) => one?.seLinuxOptions?.user || one?.seLinuxOptions?.role || one?.seLinuxOptions?.type,
    ),
    hostProcess: contexts.some((one) => one?.windowsOptions?.hostProcess),
    privileged: ofContainers.some(({ privileged }) => privileged),
    allowPrivilegeEscalation: ofContainers.some(({ allowPrivilegeEscalation }) => allowPrivilegeEscalation),
    procMount: ofContainers.some(({ procMount = 'Default' }) => procMount !== 'Default'),
    capabilities: ofContainers.some(
      ({ capabilities }) =>
        !capabilities?.drop?.includes('ALL') || capabilities.add?.some((name) => name !== 'NET_BIND_SERVICE'),
    ),
  };
  return [
    ...Object.entries(found).flatMap(([breach, isFound]) => (isFound ? [breach] : [])),
    ...(pod.volumes ?? [])
      .flatMap((volume) => Object.keys(volume))
      .filter((source) => !SAFE_VOLUMES.includes(source))
      .map((source) => `${source} volumes`),
  ];
}
