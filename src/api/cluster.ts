// Cluster: the object that a user writes.
import { z } from 'zod';
import { componentFields, componentPhase, schedulingPolicy, terminationPolicy } from './component-spec.ts';
import type { ServiceSpec } from './core.ts';
import {
  conditions,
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

export const serviceFields = {
  name: z.string().max(25).describe('Identifies this entry.'),
  serviceName: z.string().max(25).optional().describe("A suffix for the Service's name."),
  annotations: textMap('Added to the Service.'),
  roleSelector: text('Sends traffic only to members in this role.'),
  spec: native<ServiceSpec>('As in a Service. Keelson adds to the selector.').optional(),
};

const clusterService = z.strictObject({
  ...serviceFields,
  componentSelector: text('Sends traffic only to this component.'),
});
export type ClusterService = z.infer<typeof clusterService>;

const keepsItsValue = (field: string) => ({
  rule: `!has(oldSelf.${field}) || (has(self.${field}) && self.${field} == oldSelf.${field})`,
  message: `${field} cannot be changed`,
});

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
    shardings: refused(),
    backup: refused(),
    restore: refused(),
  })
  .meta({ 'x-kubernetes-validations': [keepsItsValue('clusterDef')] });

const status = z.strictObject({
  observedGeneration,
  phase: z
    .enum(['Creating', 'Running', 'Updating', 'Stopping', 'Stopped', 'Deleting', 'Failed', 'Abnormal'])
    .optional(),
  message: text('What Keelson is doing or waiting for, or why the spec is invalid.'),
  components: z
    .record(
      z.string(),
      z.strictObject({
        phase: componentPhase.optional(),
        message: textMap('What is wrong, by pod.'),
        observedGeneration,
        upToDate: flag('Whether the members run the present spec.'),
      }),
    )
    .optional()
    .describe('Each component, by name.'),
  conditions,
});

export const clusterSchema = resource('A database, made of one or more components.', spec, status);
export type Cluster = z.infer<typeof clusterSchema>;
export type ClusterStatus = z.infer<typeof status>;
