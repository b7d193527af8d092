// Turns a role group into an instance template. Pure.
import type { ClaimTemplate, InstanceTemplate } from '../../api/component-spec.ts';
import type { PodSpec } from '../../api/core.ts';
import type { PodTemplate, ZookeeperCluster } from '../../api/stackable.ts';
import { secondsOf } from '../../api/tls.ts';
import { PORT } from '../../engines/zookeeper/servers.ts';
import { merged } from '../merge.ts';
import { clientPortOf, metricsPortOf, plainPortOf } from './files.ts';
import type { RoleGroup } from './groups.ts';
import { flagsOf, heapOf } from './jvm.ts';
import { customLogConfigOf, hasVector, prepareOutputsOf, vectorOf } from './logging.ts';
import { podSelector, stackableLabels } from './metadata.ts';
import type { Security } from './security.ts';

const MAIN = 'zookeeper';
const STACKABLE_REPOSITORY = 'oci.stackable.tech/sdp';
const STACKABLE_RELEASE = '26.7.0';

export interface Inputs {
  readonly security: Security;
  /** Changes when the group's files do, which rolls its pods. */
  readonly filesRevision: string;
  /** What object overrides ask of its pods. */
  readonly lastWords: readonly PodTemplate[];
}

export function templateOf(zookeeper: ZookeeperCluster, group: RoleGroup, inputs: Inputs): InstanceTemplate {
  const { myidOffset, affinity: { nodeSelector, ...affinity } = {} } = group.config;
  const { metadata, spec = {} } = merged(
    ownPodOf(zookeeper, group, inputs.security),
    ...group.levels.map(({ podOverrides }) => podOverrides),
    ...inputs.lastWords,
  );
  // The server's resources are the template's own, where a change of CPU needs no new pod.
  const containers = spec.containers?.map((one) => (one.name === MAIN ? { ...one, resources: undefined } : one));
  return {
    name: group.template,
    replicas: group.replicas,
    firstMemberId: myidOffset,
    labels: metadata?.labels,
    annotations: metadata?.annotations,
    env: environmentOf(group, inputs),
    resources: spec.containers?.find(({ name }) => name === MAIN)?.resources,
    schedulingPolicy: { affinity, nodeSelector },
    volumeClaimTemplates: [claimOf(group)],
    podOverrides: { ...spec, containers },
  };
}

function claimOf({ config }: RoleGroup): ClaimTemplate {
  const { capacity: storage, storageClass, selectors } = config.resources.storage.data;
  return {
    name: 'data',
    spec: { storageClassName: storageClass, selector: selectors, resources: { requests: { storage } } },
  };
}

function environmentOf(group: RoleGroup, { security, filesRevision }: Inputs): InstanceTemplate['env'] {
  const own = {
    MYID_OFFSET: String(group.config.myidOffset),
    ZK_LOCAL_PORT: String(plainPortOf(security)),
    ZK_SERVER_HEAP: String(heapOf(group)),
    SERVER_JVMFLAGS: flagsOf(group).join(' '),
  };
  const variables = merged(own, ...group.levels.map(({ envOverrides }) => envOverrides), {
    FILES_REVISION: filesRevision,
  });
  return Object.entries(variables).map(([name, value]) => ({ name, value }));
}

/** Undefined for the official image. */
function imageOf({ custom, repo, stackableVersion, productVersion }: ZookeeperCluster['spec']['image']) {
  if (custom || !(repo ?? stackableVersion)) return custom;
  return `${repo ?? STACKABLE_REPOSITORY}/zookeeper:${productVersion}-stackable${stackableVersion ?? STACKABLE_RELEASE}`;
}

/** What the group's typed settings add to the definition's pod. It is part of the pods' revision, so a change here rolls them. */
function ownPodOf(zookeeper: ZookeeperCluster, group: RoleGroup, security: Security): PodTemplate {
  const { name: cluster } = zookeeper.metadata;
  const { pullPolicy: imagePullPolicy, pullSecrets } = zookeeper.spec.image;
  const { resources, gracefulShutdownTimeout } = group.config;
  const image = imageOf(zookeeper.spec.image);
  const memory = resources.memory.limit;
  const ports = {
    zk: clientPortOf(security),
    'zk-leader': PORT.quorum,
    'zk-election': PORT.election,
    metrics: metricsPortOf(group),
  };
  const spec: PodSpec = {
    subdomain: `${group.qualified}-headless`,
    automountServiceAccountToken: false,
    terminationGracePeriodSeconds: secondsOf(gracefulShutdownTimeout),
    imagePullSecrets: pullSecrets,
    initContainers: [{ name: 'prepare', image, imagePullPolicy, env: [prepareOutputsOf(group)] }],
    containers: [
      {
        name: MAIN,
        image,
        imagePullPolicy,
        ports: Object.entries(ports).map(([name, containerPort]) => ({ name, containerPort })),
        resources: { requests: { cpu: resources.cpu.min, memory }, limits: { cpu: resources.cpu.max, memory } },
      },
      ...(hasVector(group) ? [{ ...vectorOf(zookeeper, group, image), imagePullPolicy }] : []),
    ],
    volumes: [
      { name: 'config', configMap: { name: group.qualified } },
      { name: 'log-config', configMap: { name: customLogConfigOf(group) ?? group.qualified } },
    ],
  };
  const labels = {
    ...stackableLabels(cluster, zookeeper.spec.image.productVersion),
    ...podSelector(cluster, group.name),
  };
  return { metadata: { labels }, spec };
}

/** What is particular to Stackable's pod templates. The Component's own checks do the rest. */
export function podTemplateProblems(field: string, { metadata = {}, spec, ...others }: PodTemplate): string[] {
  const { labels = {}, annotations: _, ...otherMetadata } = metadata;
  return [
    ...[...Object.keys(others), ...Object.keys(otherMetadata).map((key) => `metadata.${key}`)].map(
      (key) => `${field}.${key}: cannot be set`,
    ),
    ...Object.keys(podSelector('', 'any'))
      .filter((key) => key in labels)
      .map((key) => `${field}.metadata.labels.${key}: Services select by this label, so it cannot be set`),
    ...(spec?.subdomain === undefined
      ? []
      : [`${field}.spec.subdomain: servers find each other by it, so it cannot be set`]),
  ];
}
