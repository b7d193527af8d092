// Cluster: the object that a user writes.
import * as z from 'zod';
import { clusterBackup, clusterRestore } from './backup-terms.ts';
import { componentFields, componentPhase, podFields, schedulingPolicy, terminationPolicy } from './component-spec.ts';
import type { ServiceSpec } from './core.ts';
import {
  annotations,
  conditions,
  count,
  dnsLabel,
  flag,
  LIMITS,
  namedList,
  native,
  observedGeneration,
  refused,
  resource,
  rule,
  text,
  textMap,
} from './fields.ts';

const componentSpec = z.strictObject({
  name: dnsLabel(22).describe("The component's name within the Cluster."),
  componentDef: z
    .string()
    .max(64)
    .optional()
    .describe("A ComponentDefinition's name, a prefix of it, or a regular expression."),
  ...componentFields,
});
export type ComponentSpec = z.infer<typeof componentSpec>;

const shardCount = z.int32().min(0).max(LIMITS.shards).optional();
const { replicas, instances, flatInstanceOrdinal } = componentFields;

const shardTemplate = z.strictObject({
  name: dnsLabel(15).describe('Identifies the template, in a label on its shards.'),
  shards: shardCount.describe("How many of the sharding's shards follow this template."),
  shardIDs: z
    .array(dnsLabel(6))
    .max(LIMITS.shards)
    .optional()
    .describe('Shards that it takes first, by the last part of their names.'),
  replicas: replicas.meta({ default: undefined }),
  ...podFields,
  instances,
  flatInstanceOrdinal,
  compDef: refused("shards share their sharding's definition"),
  shardingDef: refused("shards share their sharding's definition"),
});

const sharding = z.strictObject({
  name: dnsLabel(15).describe("The sharding's name. Each shard is a component named <name>-<id>."),
  shardingDef: z
    .string()
    .max(64)
    .optional()
    .describe("A ShardingDefinition's name, a prefix of it, or a regular expression."),
  shards: shardCount.describe('How many shards there are. A shard is drained before it is removed.'),
  template: componentSpec.extend({ name: text('Not used.') }).describe('What each shard is.'),
  shardTemplates: namedList(shardTemplate, 'Shards that differ from the rest.').max(LIMITS.components).optional(),
  offline: z
    .array(z.string())
    .max(LIMITS.shards)
    .optional()
    .describe('Full names of shards to drain and remove. Lower `shards` too, or another takes the place.'),
});
export type ShardingSpec = z.infer<typeof sharding>;

export const serviceFields = {
  name: z.string().max(25).describe('Identifies this entry.'),
  serviceName: z.string().max(25).optional().describe("A suffix for the Service's name."),
  annotations: annotations('Added to the Service.'),
  roleSelector: text('Sends traffic only to members in this role.'),
  spec: native<ServiceSpec>('As in a Service. Keelson adds to the selector.').optional(),
};

const clusterService = z.strictObject({
  ...serviceFields,
  componentSelector: text('Sends traffic only to this component or sharding.'),
});
export type ClusterService = z.infer<typeof clusterService>;

const keepsItsValue = (field: string) => ({
  rule: `!has(oldSelf.${field}) || (has(self.${field}) && self.${field} == oldSelf.${field})`,
  message: `${field} cannot be changed`,
});

const restoresOnce = {
  rule: '!has(self.restore) || (has(oldSelf.restore) && self.restore == oldSelf.restore)',
  message: 'restore cannot be added or changed; a restore makes a new Cluster',
};

const spec = z
  .strictObject({
    terminationPolicy,
    clusterDef: z.string().max(63).optional().describe('The ClusterDefinition that offers the topology.'),
    topology: z
      .string()
      .max(32)
      .optional()
      .describe("One of the ClusterDefinition's topologies; its default if absent."),
    componentSpecs: namedList(componentSpec, 'The components, each a group of like members.')
      .max(LIMITS.components)
      .meta(rule('self.all(a, self.exists_one(b, a.name == b.name))', 'component names must differ'))
      .optional(),
    services: namedList(clusterService, 'Services beyond those of the definitions.').optional(),
    schedulingPolicy: schedulingPolicy.optional(),
    runtimeClassName: text('The RuntimeClass of every pod.'),
    shardings: namedList(sharding, 'Groups of like components that each hold a part of the data.').max(16).optional(),
    backup: clusterBackup.optional(),
    restore: clusterRestore.optional(),
  })
  .meta({ 'x-kubernetes-validations': [keepsItsValue('clusterDef'), keepsItsValue('topology'), restoresOnce] });

const part = z.strictObject({
  phase: componentPhase.optional(),
  message: textMap('What is wrong, by pod or shard.'),
  observedGeneration,
  upToDate: flag('Whether the members run the present spec.'),
});

const shardingPart = part.extend({
  shards: count('How many shards exist.'),
  readyShards: count('How many of them are running the present spec.'),
  drainingShards: count('How many of them are being emptied.'),
});

const status = z.strictObject({
  observedGeneration,
  phase: z
    .enum(['Creating', 'Running', 'Updating', 'Stopping', 'Stopped', 'Deleting', 'Failed', 'Abnormal'])
    .optional(),
  message: text('What Keelson is doing or waiting for, or why the spec is invalid.'),
  components: z.record(z.string(), part).optional().describe('Each component, by name.'),
  shardings: z
    .record(z.string(), shardingPart)
    .optional()
    .describe("Each sharding, by name. A shard's own state is on its Component."),
  conditions,
});

export const clusterSchema = resource('A database, made of one or more components.', spec, status);
export type Cluster = z.infer<typeof clusterSchema>;
export type ClusterStatus = z.infer<typeof status>;
