// The kinds that describe an engine: its topologies, its pods and its versions.
import * as z from 'zod';
import { action, lifecycleActions, shardingActions } from './actions.ts';
import { serviceFields } from './cluster.ts';
import { passwordConfig } from './component-spec.ts';
import type { PodSpec } from './core.ts';
import {
  annotations,
  count,
  definitionStatus,
  dnsLabel,
  flag,
  labels,
  namedList,
  native,
  refused,
  resource,
  text,
  texts,
} from './fields.ts';
import { serviceRefDeclarations } from './service-references.ts';
import { shardingTls, tlsDefinitionFields } from './tls.ts';
import { variables } from './variables.ts';

/** The status of a definition that cannot be changed. */
const immutableStatus = definitionStatus.extend({
  accepted: text('The spec that is in force, packed. Running clusters keep to it while an edit is refused.'),
});

const stages = (verb: string) =>
  texts(`Stages in which components are ${verb}. A comma joins the members of one stage.`);

const topology = z.strictObject({
  name: z.string().max(32),
  default: flag('Used when a Cluster names no topology.'),
  components: namedList(
    z.strictObject({
      name: dnsLabel(16),
      compDef: z.string().max(64).describe("A ComponentDefinition's name, a prefix of it, or a regular expression."),
      template: flag('Stands for any number of components whose names start with this one.'),
    }),
    'The components that a Cluster of this topology has.',
  ).optional(),
  shardings: namedList(
    z.strictObject({
      name: dnsLabel(16),
      shardingDef: z.string().max(64).describe("A ShardingDefinition's name, a prefix of it, or a regular expression."),
    }),
    'The shardings that a Cluster of this topology has.',
  ).optional(),
  orders: z
    .strictObject({ provision: stages('created'), update: stages('updated'), terminate: stages('deleted') })
    .optional(),
});
export type Topology = z.infer<typeof topology>;

export const clusterDefinitionSchema = resource(
  'The topologies in which an engine can run.',
  z.strictObject({ topologies: namedList(topology, 'The shapes on offer.').optional() }),
  definitionStatus.extend({ topologies: text('Their names, comma-separated.') }),
);
export type ClusterDefinition = z.infer<typeof clusterDefinitionSchema>;

const role = z.strictObject({
  name: z.string().max(32),
  updatePriority: z.int32().optional().describe('Members roll from the lowest priority to the highest.'),
  participatesInQuorum: flag('Whether members in this role vote.'),
  isExclusive: flag('Whether only one member holds it at a time.'),
});

const service = z.strictObject({
  ...serviceFields,
  podService: flag('Makes one Service for each pod.'),
  disableAutoProvision: flag('Made only when a Cluster names it.'),
});
export type ServiceDefinition = z.infer<typeof service>;

const fileSet = z.strictObject({
  name: dnsLabel(63),
  volumeName: z.string().max(63).describe('The volume that holds these files.'),
  restartOnFileChange: flag('Whether each pod keeps the files that it started with, so that a change rolls the pods.'),
  defaultMode: count('The mode of the files; 0444 by default.'),
  template: text('The ConfigMap that holds the files, each a Go template.'),
  namespace: text('The namespace of the template; `default` by default.'),
  externalManaged: flag('Whether parameters can change the files.'),
  variables: namedList(
    z.strictObject({ name: z.string(), description: z.string().optional(), defaultValue: z.string().optional() }),
    "Values for the templates, which a Cluster's `configs` can set.",
  ).optional(),
  reconfigure: action.optional().describe('Tells a running server that these files have changed.'),
});
export type FileSet = z.infer<typeof fileSet>;

const policyRule = z.strictObject({
  verbs: z.array(z.string()),
  apiGroups: z.array(z.string()).optional(),
  resources: z.array(z.string()).optional(),
  resourceNames: z.array(z.string()).optional(),
  nonResourceURLs: refused("the rules hold within the Cluster's namespace"),
});
export type PolicyRule = z.infer<typeof policyRule>;

const account = z.strictObject({
  name: z.string(),
  initAccount: flag('Whether the engine creates it when it first starts.'),
  passwordConfig: passwordConfig.optional(),
  passwordGenerationPolicy: passwordConfig.optional().describe('Another name for `passwordConfig`.'),
  statement: z
    .strictObject({ create: z.string().optional(), update: z.string().optional(), delete: z.string().optional() })
    .optional()
    .describe('What the accountProvision action is given to run.'),
});

const updatePolicy = z.enum(['PreferInPlace', 'ReCreate']).optional();

const componentDefinitionSpec = z.strictObject({
  provider: text('Who maintains the definition.'),
  description: text('What it runs.'),
  serviceKind: text('The protocol that it serves.'),
  serviceVersion: text('The version that `runtime` holds, where no ComponentVersion offers others.'),
  runtime: native<PodSpec>('The pod, as a pod spec.'),
  labels: labels('Added to the pods.'),
  annotations: annotations('Added to the pods.'),
  replicasLimit: z
    .strictObject({ minReplicas: z.int32().min(0), maxReplicas: z.int32().min(0) })
    .optional()
    .describe('The sizes that a component may have.'),
  roles: namedList(role, 'The roles that members can have.').optional(),
  services: namedList(service, 'The Services that each component gets.').optional(),
  disableDefaultHeadlessService: flag('Leaves out the Service that gives pods their DNS names.'),
  systemAccounts: namedList(account, 'Accounts, each with a generated Secret.').optional(),
  configs: namedList(fileSet, 'Sets of config files, each in a ConfigMap.').optional(),
  volumes: z
    .array(z.strictObject({ name: z.string(), needSnapshot: z.boolean().optional(), highWatermark: refused() }))
    .optional()
    .describe('The volumes that hold data.'),
  logConfigs: z
    .array(z.strictObject({ name: z.string(), filePathPattern: z.string() }))
    .optional()
    .describe('Where log files are, for collectors.'),
  exporter: z
    .strictObject({
      containerName: z.string().optional(),
      scrapePath: z.string().optional(),
      scrapePort: z.string().optional(),
      scrapeScheme: z.enum(['http', 'https']).optional(),
    })
    .optional()
    .describe('Where metrics are served, and the container that `disableExporter: false` adds.'),
  podManagementPolicy: z
    .enum(['OrderedReady', 'Parallel'])
    .optional()
    .describe('OrderedReady, the default, creates a pod once the one before it serves.'),
  updateStrategy: z
    .enum(['Serial', 'BestEffortParallel', 'Parallel'])
    .optional()
    .describe('An upper bound. Keelson rolls one member at a time.'),
  podUpdatePolicy: updatePolicy.describe('ReCreate never resizes a running pod.'),
  podUpgradePolicy: updatePolicy.describe('A new image always gets a new pod.'),
  minReadySeconds: count('How long a pod has to have been ready before a rollout goes on to the next.'),
  available: z
    .strictObject({
      withPhases: text('The phases that count as available, comma-separated.'),
      withRole: text('A role that some member must have.'),
      withProbe: refused('use `withRole` or a readiness probe'),
    })
    .optional()
    .describe('When the Available condition is true. By default, whenever clients are served.'),
  hostNetwork: z
    .strictObject({
      containerPorts: z.array(z.strictObject({ container: z.string(), ports: z.array(z.string()) })).optional(),
    })
    .optional()
    .describe("Lets a Cluster put the pods on the host's network. These ports then get numbers of their own."),
  lifecycleActions: lifecycleActions.optional(),
  policyRules: z.array(policyRule).optional().describe("What the pods may do in the Cluster's namespace."),
  scripts: namedList(fileSet, 'Sets of scripts, each in a ConfigMap.').optional(),
  serviceRefDeclarations: serviceRefDeclarations.optional(),
  ...tlsDefinitionFields,
  vars: variables.optional(),
});

export const componentDefinitionSchema = resource(
  'How to run one kind of component.',
  componentDefinitionSpec,
  immutableStatus,
);
export type ComponentDefinition = z.infer<typeof componentDefinitionSchema>;

const release = z.strictObject({
  name: z.string().max(32),
  serviceVersion: z.string().max(32).describe('A full semantic version, such as 3.9.5.'),
  changes: text('What is new in it.'),
  images: z.record(z.string(), z.string()).describe('Images, by container name.'),
});

export const componentVersionSchema = resource(
  'The versions of an engine, and their images.',
  z.strictObject({
    compatibilityRules: z
      .array(z.strictObject({ compDefs: z.array(z.string()), releases: z.array(z.string()) }))
      .describe('Which ComponentDefinitions can run which releases. A built-in definition must be named in full.'),
    releases: namedList(release, 'The versions on offer.'),
  }),
  definitionStatus.extend({ serviceVersions: text('The versions, comma-separated.') }),
);
export type ComponentVersion = z.infer<typeof componentVersionSchema>;

const shardStrategy = z.enum(['Serial', 'BestEffortParallel', 'Parallel']).optional();

export const shardingDefinitionSchema = resource(
  'How to run a group of like components as shards.',
  z.strictObject({
    template: z
      .strictObject({
        compDef: z.string().describe("A ComponentDefinition's name, a prefix of it, or a regular expression."),
      })
      .describe('What each shard is.'),
    shardsLimit: z
      .strictObject({ minShards: z.int32().min(0), maxShards: z.int32().min(0) })
      .optional()
      .describe('The sizes that a sharding may have.'),
    provisionStrategy: shardStrategy.describe('Serial, the default, creates a shard once the one before it runs.'),
    updateStrategy: shardStrategy.describe('Serial, the default, updates a shard once the one before it has settled.'),
    systemAccounts: namedList(
      z.strictObject({ name: z.string(), shared: flag('Gives all shards one password.') }),
      "Changes to the shards' accounts.",
    ).optional(),
    lifecycleActions: shardingActions.optional(),
    tls: shardingTls,
  }),
  immutableStatus,
);
export type ShardingDefinition = z.infer<typeof shardingDefinitionSchema>;
