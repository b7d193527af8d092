// A ComponentDefinition's `vars`: values that its containers, actions and templates are given, and where each comes from.
import * as z from 'zod';
import { flag, LIMITS, text } from './fields.ts';

const need = z.enum(['Required', 'Optional']);
const option = (description: string) => need.optional().describe(description);

const several = z
  .strictObject({
    strategy: z
      .enum(['individual', 'combined'])
      .describe('`individual` defines NAME_<COMPONENT> for each; `combined` gives component:value,component:value.'),
    requireAllComponentObjects: flag('Waits until every matching component of the Cluster has been created.'),
    combinedOption: z
      .strictObject({
        newVarSuffix: text('Puts the value in NAME_<suffix>.'),
        valueFormat: z.enum(['Flatten']).optional(),
        flattenFormat: z
          .strictObject({
            delimiter: text('Between components; a comma by default.'),
            keyValueDelimiter: text('Between a name and its value; a colon by default.'),
          })
          .optional(),
      })
      .optional(),
  })
  .describe('What to do when `compDef` matches several components.');

const referent = z.strictObject({
  compDef: text("Picks components of the same Cluster by their definition. By default, the variable's own."),
  name: text('The service, account or service reference.'),
  optional: flag('Leaves the variable unset if there is no such thing.'),
  multipleClusterObjectOption: several.optional(),
});
export type Referent = z.infer<typeof referent>;

const named = z.strictObject({ name: z.string().optional(), option: need.optional() });
const ofRole = z.strictObject({ role: text('Roles, comma-separated.'), option: need.optional() });

export const keyRef = z.strictObject({ name: z.string(), key: z.string(), optional: z.boolean().optional() });
export type KeyRef = z.infer<typeof keyRef>;

const sources = {
  clusterVarRef: z.strictObject({
    namespace: option("The Cluster's namespace."),
    clusterName: option('Its name.'),
    clusterUID: option('Its UID.'),
  }),
  componentVarRef: referent.extend({
    componentName: option("The Cluster's name, a hyphen, and the component's."),
    shortName: option("The component's name within the Cluster."),
    replicas: option('How many members it should have.'),
    podNames: option('Their names, comma-separated.'),
    podFQDNs: option('Their DNS names, comma-separated.'),
    podNamesForRole: ofRole.optional(),
    podFQDNsForRole: ofRole.optional(),
    serviceVersion: option('The version of its engine.'),
  }),
  serviceVarRef: referent.extend({
    serviceType: option("The Service's type."),
    host: option('Its name.'),
    loadBalancer: option("Its load balancer's address."),
    port: named.optional().describe('One of its ports; the node port, if it has one.'),
  }),
  credentialVarRef: referent.extend({
    username: option("The account's name."),
    password: option('Its password.'),
  }),
  serviceRefVarRef: referent.extend({
    endpoint: option("The referenced service's host and port."),
    host: option('Its host.'),
    port: option('Its port.'),
    podFQDNs: option('The DNS names of its pods.'),
    username: option('The account to use.'),
    password: option('Its password.'),
  }),
  resourceVarRef: referent.extend({
    cpu: option('The requested cores, rounded up.'),
    cpuLimit: option('The limit of cores, rounded up.'),
    memory: option('The requested bytes of memory.'),
    memoryLimit: option('The limit of memory, in bytes.'),
    storage: named.optional().describe('The bytes that a claim template asks for.'),
  }),
  hostNetworkVarRef: referent.extend({
    container: z
      .strictObject({ name: z.string(), port: named.optional() })
      .optional()
      .describe("The host's port that a container's port was given."),
  }),
  tlsVarRef: referent.extend({ enabled: option('Whether the component has TLS on.') }),
  configMapKeyRef: keyRef,
  secretKeyRef: keyRef,
};

const source = z
  .strictObject(sources)
  .partial()
  .refine((given) => Object.keys(given).length <= 1, 'name one source')
  .describe('Where the value comes from.');
export type Source = z.infer<typeof source>;

const variable = z.strictObject({
  name: z.string().regex(/^[A-Za-z_.-][\w.-]*$/, 'use letters, digits, dots, hyphens and underscores'),
  value: text('The value. $(OTHER) stands for another variable, and $$(OTHER) for those very characters.'),
  valueFrom: source.optional(),
  expression: text('A Go template over the variables that are not secret. Its output becomes the value.'),
});
export type Variable = z.infer<typeof variable>;

export const variables = z
  .array(variable)
  .max(LIMITS.entries)
  .describe('Variables for every container, action and template. A new value restarts nothing.');
