// Stackable's ZookeeperCluster and ZookeeperZnode. Defaults are laid under the spec when it is translated.
import * as z from 'zod';
import type { Affinity, ClaimSpec, PodSpec } from './core.ts';
import {
  conditions,
  dnsLabel,
  flag,
  LIMITS,
  native,
  observedGeneration,
  parameters,
  quantity,
  refused,
  resource,
  text,
  textMap,
} from './fields.ts';
import type { KubeObject, Metadata } from './kind.ts';
import { duration } from './stackable-classes.ts';

export const LOG_LEVELS = ['TRACE', 'DEBUG', 'INFO', 'WARN', 'ERROR', 'FATAL', 'NONE'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

const threshold = z.strictObject({ level: z.enum(LOG_LEVELS).optional().describe('INFO by default.') });

const containerLogging = z
  .strictObject({
    custom: z
      .strictObject({ configMap: z.string().min(1).describe('For `zookeeper`, it must hold `logback.xml`.') })
      .optional()
      .describe('Your own configuration, in place of the levels.'),
    console: threshold.optional().describe("The least level that reaches the container's output."),
    file: threshold.optional().describe('The least level that reaches the log file.'),
    loggers: z.record(z.string(), threshold).optional().describe('Levels by logger; ROOT is the root.'),
  })
  .optional();
export type ContainerLogging = NonNullable<z.infer<typeof containerLogging>>;

const positive = (description: string) => z.int32().min(1).optional().describe(description);

const resources = z.strictObject({
  cpu: z
    .strictObject({
      min: quantity.optional().describe('The request; 200m by default.'),
      max: quantity.optional().describe('The limit; 800m by default.'),
    })
    .optional(),
  memory: z
    .strictObject({
      limit: quantity.optional().describe('The request and the limit; 512Mi by default. The heap is 80% of it.'),
      runtimeLimits: refused(),
    })
    .optional(),
  storage: z
    .strictObject({
      data: z
        .strictObject({
          capacity: quantity.optional().describe('1Gi by default. It can grow, and never shrink.'),
          storageClass: text('The default class if absent.'),
          selectors: native<NonNullable<ClaimSpec['selector']>>('Which volumes may be bound.').optional(),
        })
        .optional(),
    })
    .optional(),
});

const config = z.strictObject({
  initLimit: positive('Ticks that a follower may take to catch up; 5 by default.'),
  syncLimit: positive('Ticks that a follower and the leader may go without contact; 2 by default.'),
  tickTime: positive('The length of a tick in milliseconds; 3000 by default.'),
  myidOffset: z.int32().min(0).max(65_535).optional().describe("The id of the group's first server; 1 by default."),
  resources: resources.optional(),
  affinity: z
    .strictObject({
      podAffinity: native<Affinity['podAffinity']>('As in a pod.').optional(),
      podAntiAffinity: native<Affinity['podAntiAffinity']>('By default, servers prefer different nodes.').optional(),
      nodeAffinity: native<Affinity['nodeAffinity']>('As in a pod.').optional(),
      nodeSelector: textMap('Labels that a node must have.'),
    })
    .optional()
    .describe("Where pods may run. Each field of a group replaces the role's whole."),
  gracefulShutdownTimeout: duration('How long a server may take to stop; 2m by default.'),
  requestedSecretLifetime: duration(
    'How long certificates are valid; 1d by default. The shortest of any group counts.',
  ),
  logging: z
    .strictObject({
      enableVectorAgent: flag('Adds a container that sends the log files to an aggregator.'),
      containers: z
        .strictObject({ zookeeper: containerLogging, prepare: containerLogging, vector: containerLogging })
        .optional(),
    })
    .optional(),
});
export type ServerConfig = z.infer<typeof config>;

export interface PodTemplate {
  readonly metadata?: Pick<Metadata, 'labels' | 'annotations'>;
  readonly spec?: Partial<PodSpec>;
}

const flags = (description: string) =>
  z.array(z.string().max(4096)).max(LIMITS.components).optional().describe(description);

const level = z.strictObject({
  config: config.optional().describe('Typed settings.'),
  configOverrides: z
    .strictObject({
      'zoo.cfg': parameters('Keys to set.'),
      'security.properties': parameters('Keys to set.'),
    })
    .optional()
    .describe('Keys of the config files. They win over the typed settings of both levels.'),
  envOverrides: parameters('Variables of the containers `zookeeper` and `prepare`.'),
  jvmArgumentOverrides: z
    .strictObject({
      add: flags('Flags to append.'),
      remove: flags('Flags of the levels before to drop.'),
      removeRegex: flags('The same, as patterns for whole flags.'),
    })
    .optional()
    .describe("Changes to the JVM's flags."),
  podOverrides: native<PodTemplate>('A partial pod template, merged into the pods.').optional(),
  cliOverrides: refused('ZooKeeper takes no options on its command line'),
});
/** What the role and each of its groups can both say. */
export type Level = z.infer<typeof level>;

const roleGroup = level.extend({
  replicas: z.int32().min(0).max(LIMITS.replicas).optional().describe('How many servers it has; 1 by default.'),
});

const servers = level.extend({
  roleConfig: z
    .strictObject({
      listenerClass: text('cluster-internal (the default), external-unstable or external-stable.'),
      podDisruptionBudget: z
        .strictObject({
          enabled: flag('True by default.'),
          maxUnavailable: z.int32().min(0).optional().describe('1 by default.'),
        })
        .optional()
        .describe('One budget over all groups.'),
    })
    .optional()
    .describe('Settings for the role as a whole.'),
  roleGroups: z
    .record(dnsLabel(63), roleGroup)
    .refine((groups) => Object.keys(groups).length <= LIMITS.components, `has more than ${LIMITS.components} groups`)
    .meta({ maxProperties: LIMITS.components })
    .describe('Groups of like servers, by name. Together they are one ensemble.'),
});

const objectOverrides = z
  .array(native<KubeObject>('A partial object, with its apiVersion, kind, name and namespace.'))
  .max(LIMITS.components)
  .optional()
  .describe('Merged, in order, into the objects that are made for this one.');

const tls = z.strictObject({
  serverSecretClass: z
    .string()
    .nullable()
    .meta({ default: 'tls' })
    .optional()
    .describe("Signs the certificate that clients see. Null turns clients' TLS off."),
  quorumSecretClass: text('Signs the certificate that servers show each other; `tls` by default.'),
});

const clusterSpec = z.strictObject({
  image: z.strictObject({
    productVersion: z.string().max(32).describe("ZooKeeper's version."),
    repo: text("With this or `stackableVersion`, Stackable's image is used in place of the official one."),
    stackableVersion: text("The release of Stackable's image."),
    custom: text('A whole image reference, which wins over the others.'),
    pullPolicy: z.enum(['Always', 'IfNotPresent', 'Never']).optional(),
    pullSecrets: z.array(z.strictObject({ name: z.string() })).optional(),
  }),
  clusterConfig: z
    .strictObject({
      tls: tls.nullable().optional().describe("Null turns clients' TLS off."),
      authentication: z
        .array(z.strictObject({ authenticationClass: z.string() }))
        .refine((list) => list.length <= 1, 'name at most one AuthenticationClass')
        .optional()
        .describe('With an AuthenticationClass, only clients with a valid certificate are served.'),
      vectorAggregatorConfigMapName: text('A ConfigMap whose key ADDRESS says where Vector sends the logs.'),
    })
    .optional(),
  clusterOperation: z
    .strictObject({
      stopped: flag('Removes the pods and keeps everything else.'),
      reconciliationPaused: flag('Holds back every change to this object, `stopped` included.'),
    })
    .optional(),
  objectOverrides,
  servers,
});

export const zookeeperClusterSchema = resource(
  "A ZooKeeper ensemble, in Stackable's terms. Keelson runs it as a Cluster of the same name.",
  clusterSpec,
  z.strictObject({
    observedGeneration,
    discoveryHash: text('Changes when the discovery ConfigMap does, and only then.'),
    conditions,
  }),
);
export type ZookeeperCluster = z.infer<typeof zookeeperClusterSchema>;

export const zookeeperZnodeSchema = resource(
  "A node of its own in a ZookeeperCluster, for one application's data. Deleting this deletes that data.",
  z.strictObject({
    clusterRef: z.strictObject({
      name: z.string().min(1).describe('The ZookeeperCluster.'),
      namespace: text('Another namespace works only if that object allows it with `keelson.dev/shared-with`.'),
    }),
    objectOverrides,
  }),
  z.strictObject({
    znodePath: text('The path; /znode-<uid> unless you write another here.'),
    held: z
      .strictObject({ cluster: z.string(), path: z.string() })
      .optional()
      .describe('The node that Keelson has granted it, and deletes with it.'),
    conditions,
  }),
);
export type ZookeeperZnode = z.infer<typeof zookeeperZnodeSchema>;
