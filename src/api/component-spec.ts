// What a user can say about one component. A Cluster's `componentSpecs` and a Component's `spec` share it.
import * as z from 'zod';
import type { Affinity, ClaimSpec, EnvVar, PodSpec, Volume } from './core.ts';
import {
  annotations,
  dnsLabel,
  flag,
  intOrString,
  labels,
  LIMITS,
  namedList,
  native,
  parameters,
  quantity,
  refused,
  text,
  textMap,
  texts,
} from './fields.ts';
import { serviceRefs } from './service-references.ts';
import { tlsFields } from './tls.ts';

type Entry<Field extends keyof PodSpec> = NonNullable<PodSpec[Field]> extends readonly (infer T)[] ? T : never;

export const amounts = z.record(z.string(), quantity).optional();

const resources = z
  .strictObject({
    requests: amounts.describe('What the scheduler sets aside, by resource name.'),
    limits: amounts.describe('The most that the container may use, by resource name.'),
    claims: refused(),
  })
  .describe("CPU and memory of the pod's first container.");
export type Resources = z.infer<typeof resources>;

export const schedulingPolicy = z
  .strictObject({
    schedulerName: text('The scheduler that places the pods.'),
    nodeName: text('The one node to run on.'),
    nodeSelector: textMap('Labels that a node must have.'),
    affinity: native<Affinity>('As in a pod. Without `podAntiAffinity`, members prefer different nodes.').optional(),
    tolerations: z.array(native<Entry<'tolerations'>>('As in a pod.')).optional(),
    topologySpreadConstraints: z.array(native<Entry<'topologySpreadConstraints'>>('As in a pod.')).optional(),
  })
  .describe('Where pods may run. The most specific policy replaces the others whole.');

const claimTemplate = z.strictObject({
  name: dnsLabel(63).describe('The name of a volume that the definition mounts.'),
  labels: labels('Added to each claim.'),
  annotations: annotations('Added to each claim.'),
  persistentVolumeClaimName: refused('claims are named <template>-<pod>'),
  spec: z
    .strictObject({
      storageClassName: text('Empty or absent means the default class.'),
      accessModes: texts('ReadWriteOnce by default.'),
      resources: z.strictObject({
        requests: z.strictObject({ storage: quantity.describe('The size. It can grow, and never shrink.') }),
        limits: amounts,
      }),
      volumeMode: text('Filesystem by default.'),
      volumeAttributesClassName: text('As in a claim.'),
      selector: native<NonNullable<ClaimSpec['selector']>>('Which volumes may be bound.').optional(),
      volumeName: refused('one volume cannot serve every member; use a selector'),
      dataSource: refused(),
      dataSourceRef: refused(),
    })
    .describe('The claim that each member gets.'),
});
export type ClaimTemplate = z.infer<typeof claimTemplate>;

const ordinal = z.int32().min(0).max(LIMITS.ordinal);
const ordinals = z
  .strictObject({
    ranges: z
      .array(z.strictObject({ start: ordinal, end: ordinal }))
      .max(LIMITS.replicas)
      .optional()
      .describe('Both ends are included.'),
    discrete: z.array(ordinal).max(LIMITS.replicas).optional().describe('Single ordinals.'),
  })
  .describe('The ordinals that pods take, lowest first. By default they count from 0.');
export type Ordinals = z.infer<typeof ordinals>;

const replicas = z.int32().min(0).max(LIMITS.replicas).optional().meta({ default: 1 });

/** The fields that an instance template can override. */
export const podFields = {
  serviceVersion: z
    .string()
    .max(32)
    .optional()
    .describe('The version of the engine. By default, the highest on offer when first created.'),
  labels: labels('Added to the pods.'),
  annotations: annotations('Added to the pods. A new value of `kubeblocks.io/restart` rolls them.'),
  env: z
    .array(native<EnvVar>('As in a container.'))
    .max(LIMITS.entries)
    .optional()
    .describe('Added to every container.'),
  resources: resources.optional(),
  schedulingPolicy: schedulingPolicy.optional(),
  volumeClaimTemplates: namedList(
    claimTemplate,
    'Persistent volumes. A mount that has none gets an emptyDir.',
  ).optional(),
  ordinals: ordinals.optional(),
};

export const instanceTemplate = z.strictObject({
  name: dnsLabel(54).describe('Becomes part of the names of its pods.'),
  replicas: replicas.describe("How many of the component's replicas use this template."),
  ...podFields,
  firstMemberId: z
    .int32()
    .min(0)
    .max(65_535)
    .optional()
    .describe('A member gets this plus its ordinal as its id in the engine, if that is free.'),
  podOverrides: native<Partial<PodSpec>>(
    "Merged into the pods' spec, which must still pass the `restricted` Pod Security level.",
  ).optional(),
  compDef: refused("instances share their component's definition"),
  canary: refused(),
});
export type InstanceTemplate = z.infer<typeof instanceTemplate>;

export const passwordConfig = z
  .strictObject({
    length: z.int32().min(8).max(32).optional().describe('16 by default.'),
    numDigits: z.int32().min(0).max(8).optional().describe('4 by default.'),
    numSymbols: z.int32().min(0).max(8).optional().describe('0 by default.'),
    symbolCharacters: text('The symbols to choose from; `!@#&*` by default.'),
    letterCase: z.enum(['LowerCases', 'UpperCases', 'MixedCases']).optional().describe('MixedCases by default.'),
    seed: text('The same seed gives the same password, to anyone who can read the seed.'),
  })
  .describe('How the password is generated.');
export type PasswordConfig = z.infer<typeof passwordConfig>;

const account = z.strictObject({
  name: z
    .string()
    .max(40)
    .regex(/^[A-Za-z0-9]([\w-]*[A-Za-z0-9])?$/, 'use letters, digits, and inner hyphens or underscores')
    .describe('An account that the definition declares or, where the engine can add accounts, a new one.'),
  disabled: flag('Leaves the account out. An init account cannot be disabled.'),
  passwordConfig: passwordConfig.optional(),
  secretRef: z
    .strictObject({
      name: z.string(),
      namespace: text('Another namespace works only if the Secret allows it with `keelson.dev/shared-with`.'),
      password: text('The key that holds the password; `password` by default.'),
    })
    .optional()
    .describe('A Secret to copy the password from.'),
  secretRefRevision: text('A new value copies the password again.'),
});
export type AccountSpec = z.infer<typeof account>;

const service = z.strictObject({
  name: z.string().max(25).describe('A service that the definition declares.'),
  serviceType: z.enum(['ClusterIP', 'NodePort', 'LoadBalancer']).optional().describe('ClusterIP by default.'),
  annotations: annotations('Added to the Service.'),
  podService: flag('Makes one Service for each pod.'),
});

const config = z.strictObject({
  name: z.string().max(63).describe('A config that the definition declares.'),
  variables: parameters(
    'For a built-in engine, parameters, which a ComponentParameter overrides. For an addon, values for its templates.',
  ),
  configMap: z
    .strictObject({
      name: z.string(),
      defaultMode: z.int32().min(0).optional().describe('The mode of the files.'),
      items: refused('every key becomes a file'),
      optional: refused(),
    })
    .optional()
    .describe("A ConfigMap in the Cluster's namespace whose templates take the place of an addon's."),
  configHash: refused(),
  externalManaged: refused(),
  reconfigure: refused(),
  reconfigureAction: refused(),
  reconfigureArgs: refused(),
  restart: refused('the ParametersDefinition decides what needs a restart'),
});

const retention = z.enum(['Retain', 'Delete']).optional();

export const componentFields = {
  replicas: replicas.describe('How many members there are.'),
  ...podFields,
  persistentVolumeClaimRetentionPolicy: z
    .strictObject({
      whenDeleted: retention.describe('When the component is deleted; Delete by default.'),
      whenScaled: retention.describe('When a member is scaled in; Delete by default.'),
    })
    .optional()
    .describe('Whether claims outlive their members.'),
  volumes: z
    .array(native<Volume>('As in a pod.'))
    .optional()
    .describe('Sources for volumes that the definition mounts.'),
  services: namedList(service, "Changes to the definition's services.").optional(),
  systemAccounts: namedList(account, "Changes to the definition's accounts.").optional(),
  configs: namedList(config, "Settings for the definition's config files.").optional(),
  serviceAccountName: text('The pods run as this account, and mount its token.'),
  network: z
    .strictObject({
      hostAliases: z.array(native<Entry<'hostAliases'>>('As in a pod.')).optional(),
      dnsPolicy: z.enum(['ClusterFirst', 'ClusterFirstWithHostNet', 'Default', 'None']).optional(),
      dnsConfig: native<NonNullable<PodSpec['dnsConfig']>>('As in a pod.').optional(),
      hostNetwork: flag("Puts the pods on the host's network, if the definition allows it."),
      hostPorts: namedList(
        z.strictObject({ name: z.string().describe("A container's port."), port: z.int32().min(1).max(65_535) }),
        "The host's ports to use for the containers' ports.",
      ).optional(),
    })
    .optional()
    .describe("The pods' network and name resolution."),
  instances: namedList(instanceTemplate, 'Members that differ from the rest.').max(LIMITS.components).optional(),
  flatInstanceOrdinal: flag("Leaves the template's name out of pod names. Each template then needs `ordinals`."),
  offlineInstances: z
    .array(z.string())
    .max(LIMITS.replicas)
    .optional()
    .describe('Pod names to skip. Lower `replicas` too, or another pod takes the place.'),
  instanceUpdateStrategy: z
    .strictObject({
      type: z
        .enum(['RollingUpdate', 'OnDelete'])
        .optional()
        .describe('With OnDelete, a pod changes only when you delete it.'),
      rollingUpdate: z
        .strictObject({
          replicas: intOrString.optional().describe('How many members to update, as a number or a percentage.'),
          maxUnavailable: intOrString.optional().describe('An upper bound. Keelson rolls one member at a time.'),
        })
        .optional(),
    })
    .optional()
    .describe('How a change reaches running pods.'),
  podUpdatePolicy: z
    .enum(['StrictInPlace', 'PreferInPlace'])
    .optional()
    .describe('StrictInPlace holds back a change that needs a new pod.'),
  podUpgradePolicy: z
    .enum(['StrictInPlace', 'PreferInPlace'])
    .refine((policy) => policy !== 'StrictInPlace', 'StrictInPlace is not supported; a new image always gets a new pod')
    .optional()
    .describe('A new image always gets a new pod.'),
  disableExporter: flag("False adds the definition's exporter container, if it has one."),
  disableDisruptionBudget: flag('Makes no PodDisruptionBudget, so that you can write your own.'),
  stop: flag('Removes the pods and keeps everything else.'),
  parallelPodManagementConcurrency: refused(),
  enableInstanceAPI: refused(),
  serviceRefs: serviceRefs.optional(),
  ...tlsFields,
};

export const terminationPolicy = z
  .enum(['DoNotTerminate', 'Delete', 'WipeOut'])
  .describe(
    'DoNotTerminate holds a deleted Cluster back. Delete and WipeOut remove it, and its claims unless they are retained.',
  );

export const componentPhase = z.enum([
  'Creating',
  'Running',
  'Updating',
  'Stopping',
  'Stopped',
  'Starting',
  'Failed',
  'Deleting',
]);
export type ComponentPhase = z.infer<typeof componentPhase>;
