// Translates a ZookeeperCluster into the Cluster that runs it and the objects beside that, or into problems. Pure.
import type { ComponentSpec } from '../../api/cluster.ts';
import type { InstanceTemplate } from '../../api/component-spec.ts';
import { type Claim, type ConfigMap, defineKind } from '../../api/core.ts';
import type { KubeObject } from '../../api/kind.ts';
import { Cluster, type Component } from '../../api/kinds.ts';
import { ANNOTATION, LABEL } from '../../api/labels.ts';
import { type Checked, checkSpec, choices, invalid, valid } from '../../api/problems.ts';
import { type PodTemplate, type ZookeeperCluster, zookeeperClusterSchema } from '../../api/stackable.ts';
import { type Issuer, secondsOf } from '../../api/tls.ts';
import { EVERY_SERVER_VOTES, STACKABLE } from '../../engines/zookeeper/stackable.ts';
import { hasCaughtUp } from '../cluster/units.ts';
import { digest } from '../digest.ts';
import { discoveryOf } from './discovery.ts';
import { fileProblems } from './files.ts';
import { groupProblems, groupsOf, type RoleGroup } from './groups.ts';
import { jvmProblems } from './jvm.ts';
import { dependenciesOf, loggingProblems } from './logging.ts';
import { accountName, GROUP_LABEL, headOf, MAX_CLUSTER_NAME, ROLE, stackableLabels } from './metadata.ts';
import { overridden, overrideProblems, overridesFor } from './object-overrides.ts';
import { DEFAULT_LISTENER, groupObjectsOf, LISTENERS, roleObjectsOf } from './objects.ts';
import { restoreOf } from './restore.ts';
import { type Authority, type Classes, type Security, securityOf } from './security.ts';
import { podTemplateProblems, templateOf } from './template.ts';

/** What the translation depends on besides the ZookeeperCluster. */
export interface Referents extends Classes {
  /** A value in a ConfigMap of the ZookeeperCluster's namespace. */
  readonly configValue: (configMap: string, key: string) => string | undefined;
  /** What runs now. */
  readonly cluster?: Cluster;
  readonly component?: Component;
  /** Those that an earlier ZookeeperCluster of this name has left. */
  readonly keptClaims?: readonly Claim[];
}

export interface Translation {
  readonly cluster: Cluster;
  readonly objects: readonly KubeObject[];
  readonly authorities: readonly Authority[];
  readonly groups: readonly RoleGroup[];
  /** Groups that were deleted, and whose objects stay until their servers have left. */
  readonly departing: readonly string[];
}

/** There are none. An override of one is taken for what it says of the group's pods. */
const StatefulSet = defineKind('apps/v1', 'StatefulSet', 'statefulsets');
type StatefulSetOverride = KubeObject & { readonly spec?: { readonly template?: PodTemplate } };

export function translate(zookeeper: ZookeeperCluster, referents: Referents): Checked<Translation> {
  const parsed = checkSpec(zookeeperClusterSchema, zookeeper);
  if (!parsed.ok) return parsed;
  const groups = groupsOf(withKeptGroups(zookeeper, referents));
  const security = securityOf(zookeeper, referents);
  const restore = restoreOf(zookeeper, referents.cluster);
  const problems = [
    ...problemsOf(zookeeper, groups, referents),
    ...[security, restore].flatMap((checked) => (checked.ok ? [] : checked.problems)),
  ];
  if (!security.ok || !restore.ok || problems.length > 0) return invalid(...new Set(problems));

  const { objectOverrides } = zookeeper.spec;
  const wanted = groups.reduce((sum, { replicas }) => sum + replicas, 0);
  const own = [
    ...groups.flatMap((group) => groupObjectsOf(zookeeper, group, security.value)),
    ...roleObjectsOf(zookeeper, security.value, Math.max(wanted, referents.component?.status?.members?.length ?? 0)),
  ];
  // A stopped cluster has no budget, which makes an override of it no mistake.
  const running = { ...zookeeper, spec: { ...zookeeper.spec, clusterOperation: undefined } };
  const targets = [
    ...own,
    ...roleObjectsOf(running, security.value, wanted).filter((one) => overridesFor(one, own).length === 0),
    discoveryOf(zookeeper, { hosts: [] }),
    ...groups.map((group) => statefulSetOf(zookeeper, group)),
  ];
  const unmatched = overrideProblems(targets, objectOverrides);
  if (unmatched.length > 0) return invalid(...unmatched);

  const templates = groups.map((group) =>
    templateOf(zookeeper, group, {
      security: security.value,
      filesRevision: filesRevisionOf(zookeeper, group, security.value, referents),
      lastWords: overridesFor<StatefulSetOverride>(statefulSetOf(zookeeper, group), objectOverrides).flatMap(
        ({ spec }) => spec?.template ?? [],
      ),
    }),
  );
  const departing = departingOf(templates, referents);
  const { server, quorum } = security.value;
  return valid({
    cluster: clusterOf(zookeeper, restore.value, {
      replicas: wanted,
      instances: [...templates, ...departing],
      tls: server !== undefined,
      issuer: server && issuerOf(server, groups),
      peerIssuer: issuerOf(quorum, groups),
      annotations: restartOf(referents),
    }),
    objects: own.map((object) => overridden(object, objectOverrides)),
    authorities: server ? [server, quorum] : [quorum],
    groups,
    departing: departing.flatMap(({ labels }) => labels?.[GROUP_LABEL] ?? []),
  });
}

/** The servers of a group that only kept claims know of are still members. They have to run in order to hand their data on. */
function withKeptGroups(zookeeper: ZookeeperCluster, { keptClaims = [] }: Referents): ZookeeperCluster {
  const { servers } = zookeeper.spec;
  const templates = new Set(groupsOf(zookeeper).map(({ template }) => template));
  const kept = keptClaims
    .flatMap(({ metadata }) => metadata.labels?.[LABEL.instanceTemplate] ?? [])
    .flatMap((template) => (templates.has(template) ? [] : [[template, { replicas: 0 }] as const]));
  const roleGroups = { ...Object.fromEntries(kept), ...servers.roleGroups };
  return { ...zookeeper, spec: { ...zookeeper.spec, servers: { ...servers, roleGroups } } };
}

const statefulSetOf = (zookeeper: ZookeeperCluster, { qualified }: RoleGroup) =>
  headOf(StatefulSet, zookeeper, qualified, {});

function problemsOf(zookeeper: ZookeeperCluster, groups: readonly RoleGroup[], { configValue }: Referents): string[] {
  const { metadata, spec } = zookeeper;
  const { listenerClass = DEFAULT_LISTENER } = spec.servers.roleConfig ?? {};
  return [
    ...(metadata.name.length > MAX_CLUSTER_NAME ? [`metadata.name: use at most ${MAX_CLUSTER_NAME} characters`] : []),
    ...(LISTENERS.has(listenerClass)
      ? []
      : [
          `spec.servers.roleConfig.listenerClass: "${listenerClass}" is not supported; ${choices([...LISTENERS.keys()])}`,
        ]),
    ...groupProblems(metadata.name, groups),
    ...groups.flatMap((group) => [
      ...fileProblems(group),
      ...jvmProblems(group),
      ...loggingProblems(zookeeper, group),
      ...group.levels.flatMap(({ field, podOverrides = {} }) =>
        podTemplateProblems(`${field}.podOverrides`, podOverrides),
      ),
      ...dependenciesOf(zookeeper, group)
        .filter(({ name, key }) => configValue(name, key) === undefined)
        .map(({ field, name, key }) => `${field}: there is no ConfigMap "${name}" with the key ${key}`),
    ]),
    ...(spec.objectOverrides ?? []).flatMap((override, index) =>
      override.kind === StatefulSet.kind ? statefulSetProblems(`spec.objectOverrides[${index}]`, override) : [],
    ),
  ];
}

function statefulSetProblems(field: string, { metadata, spec = {} }: Partial<StatefulSetOverride>): string[] {
  const { template = {}, ...others } = spec;
  const unused = [
    ...(['labels', 'annotations'] as const).flatMap((key) => (metadata?.[key] ? [`metadata.${key}`] : [])),
    ...Object.keys(others).map((key) => `spec.${key}`),
  ];
  return [
    ...unused.map((key) => `${field}.${key}: Keelson makes no StatefulSet, and takes only spec.template of one`),
    ...podTemplateProblems(`${field}.spec.template`, template),
  ];
}

/** Of what the user asked for and never of the files themselves, so that an operator with other defaults restarts nothing. */
function filesRevisionOf(
  zookeeper: ZookeeperCluster,
  group: RoleGroup,
  { clients }: Security,
  { configValue }: Referents,
): string {
  const { initLimit, syncLimit, tickTime, logging } = group.config;
  const overrides: Partial<ConfigMap>[] = (zookeeper.spec.objectOverrides ?? []).filter(
    ({ kind, metadata }) => kind === 'ConfigMap' && metadata.name === group.qualified,
  );
  return digest([
    { clients, initLimit, syncLimit, tickTime, logging: logging?.containers?.zookeeper },
    group.levels.map(({ configOverrides }) => configOverrides),
    overrides.map(({ data }) => data).filter(Boolean),
    dependenciesOf(zookeeper, group).map(({ name, key }) => configValue(name, key)),
  ]);
}

/** A deleted group's template stays, with no replicas, until the Component shows that its last member has left. */
function departingOf(templates: readonly InstanceTemplate[], { cluster, component }: Referents): InstanceTemplate[] {
  const isEmpty = ({ name, replicas }: InstanceTemplate) =>
    replicas === 0 &&
    hasCaughtUp(component) &&
    !component?.spec.instances?.some((template) => template.name === name && template.replicas !== 0) &&
    component?.status?.members?.every(
      (member) => member.name.replace(/-\d+$/, '') !== `${component.metadata.name}-${name}`,
    );
  return (cluster?.spec.componentSpecs?.[0]?.instances ?? [])
    .filter((earlier) => !templates.some(({ name }) => name === earlier.name) && !isEmpty(earlier))
    .map((earlier) => ({ ...earlier, replicas: 0 }));
}

/** A Restart request leaves its mark on the Cluster. Taking that away would roll the pods once more. */
function restartOf({ cluster }: Referents): Record<string, string> | undefined {
  const value = cluster?.spec.componentSpecs?.[0]?.annotations?.[ANNOTATION.restart];
  return value === undefined ? undefined : { [ANNOTATION.restart]: value };
}

function issuerOf({ secret, maxCertificateLifetime }: Authority, groups: readonly RoleGroup[]): Issuer {
  const lifetimes = [maxCertificateLifetime, ...groups.map(({ config }) => config.requestedSecretLifetime)];
  const [lifetime] = lifetimes.toSorted((a, b) => secondsOf(a) - secondsOf(b));
  return { name: 'KubeBlocks', authorityRef: secret, lifetime };
}

function clusterOf(
  zookeeper: ZookeeperCluster,
  restore: Cluster['spec']['restore'],
  fields: Partial<ComponentSpec>,
): Cluster {
  const { name } = zookeeper.metadata;
  const { image, clusterOperation } = zookeeper.spec;
  const head = headOf(Cluster, zookeeper, name, stackableLabels(name));
  const component: ComponentSpec = {
    name: ROLE,
    componentDef: STACKABLE.definition,
    serviceVersion: image.productVersion,
    stop: clusterOperation?.stopped === true,
    serviceAccountName: accountName(name),
    configs: [EVERY_SERVER_VOTES],
    // The admin port shows a digest of this password, which must be of no use to anyone.
    systemAccounts: [{ name: 'admin', passwordConfig: { length: 32 } }],
    // As with Stackable, claims are never deleted.
    persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain', whenScaled: 'Retain' },
    disableDisruptionBudget: true,
    ...fields,
  };
  return {
    ...head,
    metadata: { ...head.metadata, annotations: { [ANNOTATION.translatedFrom]: zookeeper.kind } },
    spec: { terminationPolicy: 'Delete', componentSpecs: [component], restore },
  };
}
