// The labels and annotations that users, addons and Keelson itself find objects by.

export const LABEL = {
  managedBy: 'app.kubernetes.io/managed-by',
  cluster: 'app.kubernetes.io/instance',
  definition: 'app.kubernetes.io/component',
  component: 'apps.kubeblocks.io/component-name',
  serviceVersion: 'apps.kubeblocks.io/service-version',
  releasePhase: 'apps.kubeblocks.io/release-phase',
  pod: 'apps.kubeblocks.io/pod-name',
  claimTemplate: 'apps.kubeblocks.io/vct-name',
  instanceTemplate: 'apps.kubeblocks.io/instance-template',
  sharding: 'apps.kubeblocks.io/sharding-name',
  shardTemplate: 'apps.kubeblocks.io/shard-template',
  account: 'apps.kubeblocks.io/system-account',
  role: 'kubeblocks.io/role',
  workload: 'workloads.kubeblocks.io/instance',
  workloadKind: 'workloads.kubeblocks.io/managed-by',
  operationType: 'operations.kubeblocks.io/ops-type',
  operationName: 'operations.kubeblocks.io/ops-name',
  /** On the definitions that a driver publishes: the name of that driver. */
  engine: 'keelson.dev/engine',
} as const;

export const ANNOTATION = {
  /** In a component's `annotations`: a new value rolls its pods. */
  restart: 'kubeblocks.io/restart',
  /** On a Backup or a Cluster: the UID of the OpsRequest that made it. */
  madeBy: 'keelson.dev/made-by',
  /** On an OpsRequest: the requests, comma-separated, that must succeed before it starts. */
  dependsOn: 'operations.kubeblocks.io/dependent-on-successful-ops',
  /** On what others may refer to, such as a Secret: the namespaces, comma-separated or `*`, that may. */
  sharedWith: 'keelson.dev/shared-with',
  /** On a Cluster or a Component: `true` deletes it without its preTerminate action. */
  skipPreTerminate: 'apps.kubeblocks.io/skip-pre-terminate',
  /** On a leaving member's pod, or a leaving shard's Component: `true` removes it without its leave or remove action. */
  skipLeave: 'keelson.dev/skip-leave',
  /** On a Component: a `SwitchoverRequest`. */
  switchover: 'keelson.dev/switchover',
  /** On a Component: a `RebuildRequest`. */
  rebuild: 'keelson.dev/rebuild',
  /** On a shard's Component: a `Drain`. */
  drain: 'keelson.dev/drain',
  /** On a Component: its Cluster has let go of it. The value, Retain or Delete, is for its volumes. */
  retired: 'keelson.dev/retired',
  /** On a Cluster: the kind of the object, of the same name, that it is a translation of. On a definition: only those use it. */
  translatedFrom: 'keelson.dev/translated-from',
  /** On a Component or a translated Cluster: the generation of the object that last changed it. */
  clusterGeneration: 'keelson.dev/cluster-generation',
  /** On a Component: the topology that its Cluster was created with. */
  topology: 'keelson.dev/topology',
  /** On a Component: the full name of the ClusterDefinition that its Cluster was created with. */
  clusterDefinition: 'keelson.dev/cluster-definition',
  /** On a definition: `true` lets its spec change. */
  mutable: 'apps.kubeblocks.io/skip-immutable-check',
  /** On a Cluster: the components, comma-separated, to put on the host's network. */
  hostNetwork: 'kubeblocks.io/host-network',
  /** On a Component: the ports on the host that it has been given. */
  hostPorts: 'keelson.dev/host-ports',
  /** On a component's `-env` ConfigMap: what else it takes to make a pod while the inputs cannot be had. */
  inputs: 'keelson.dev/inputs',
  /** On the ConfigMap of an addon's files: the parameters that have been set in them. */
  parameters: 'keelson.dev/parameters',
  /** A digest of the object as Keelson asked for it. */
  applied: 'keelson.dev/applied',
  /** On pods and claims: the label and annotation keys that came from the user's spec. */
  userKeys: 'keelson.dev/user-keys',
  /** On a pod: its member's id. */
  memberId: 'keelson.dev/member-id',
  /** On a pod: a digest of the settings that only a new pod can change. */
  revision: 'keelson.dev/revision',
  /** On a pod: a digest of the resources that it was given. */
  resources: 'keelson.dev/resources',
  /** On a pod: a digest of the static parameters that it runs. */
  configRevision: 'keelson.dev/config-revision',
  /** On a pod: a digest of its live files. Changing it makes the kubelet refresh them at once. */
  files: 'keelson.dev/files',
  /** On a pod: a digest of each certificate that its server is known to have loaded. */
  certificate: { server: 'keelson.dev/certificate', peer: 'keelson.dev/peer-certificate' },
  /** On a pod: changing it makes the kubelet deliver a new certificate at once. */
  certificateNudge: 'keelson.dev/certificate-nudge',
  /** On a CA's Secret: the namespaces, comma-separated or `*`, whose Clusters may have it sign. It shares no key. */
  signsFor: 'keelson.dev/signs-for',
  /** On the Secret of a CA that Keelson renews: how long each is valid. */
  authorityLifetime: 'keelson.dev/authority-lifetime',
  /** On an account's Secret: the `secretRef` that its password came from. */
  passwordSource: 'keelson.dev/password-source',
} as const;

export const FINALIZER = 'keelson.dev/finalizer';

/** Selects everything that Keelson makes for a Cluster. The value is the one that users' selectors already hold. */
export const MANAGED = `${LABEL.managedBy}=kubeblocks`;

export function clusterLabels(cluster: string): Record<string, string> {
  return { [LABEL.managedBy]: 'kubeblocks', [LABEL.cluster]: cluster };
}

export function componentLabels(cluster: string, component: string): Record<string, string> {
  return { ...clusterLabels(cluster), [LABEL.component]: component };
}

/** An object's name, which may be too long for a label, cut to fit one. */
export const labelValueOf = (name: string): string => name.slice(0, 63).replace(/[.-]+$/, '');

export function selectorOf(labels: Readonly<Record<string, string>>): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',');
}
