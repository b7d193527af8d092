// How a component is told of a service that it depends on: in another Cluster, or described by a ServiceDescriptor.
import * as z from 'zod';
import { definitionStatus, flag, namedList, refused, resource, text } from './fields.ts';
import { keyRef } from './variables.ts';

export const serviceRefDeclarations = namedList(
  z.strictObject({
    name: z.string(),
    optional: flag('Whether a Cluster may leave it out.'),
    serviceRefDeclarationSpecs: z
      .array(z.strictObject({ serviceKind: z.string(), serviceVersion: z.string().describe('A regular expression.') }))
      .describe('A ServiceDescriptor has to fit one of these.'),
  }),
  "The services that a component depends on, which a Cluster's `serviceRefs` supply.",
);

const clusterServiceSelector = z.strictObject({
  cluster: z.string().describe("The other Cluster's name."),
  service: z
    .strictObject({
      component: text("The component that has the service. Without it, the service is one of the Cluster's own."),
      service: z.string().describe('Its name in the definition, `headless`, or empty for the default one.'),
      port: text("The port's name."),
    })
    .optional()
    .describe('Gives the endpoint, host and port.'),
  podFQDNs: z
    .strictObject({ component: z.string(), role: text('Only the members in these roles, comma-separated.') })
    .optional()
    .describe("Gives the DNS names of a component's pods."),
  credential: z
    .strictObject({ component: z.string(), name: z.string().describe('The account.') })
    .optional()
    .describe('Gives the username and password.'),
});
export type ClusterServiceSelector = z.infer<typeof clusterServiceSelector>;

const serviceRef = z
  .strictObject({
    name: z.string().describe('A service reference that the definition declares.'),
    namespace: text('Another namespace works only if the referent allows it with `keelson.dev/shared-with`.'),
    clusterServiceSelector: clusterServiceSelector.optional().describe('A service of another Cluster.'),
    serviceDescriptor: text('The name of a ServiceDescriptor.'),
  })
  .refine(
    ({ clusterServiceSelector: selector, serviceDescriptor }) => Boolean(selector) !== Boolean(serviceDescriptor),
    'set either clusterServiceSelector or serviceDescriptor',
  );
export type ServiceRef = z.infer<typeof serviceRef>;

export const serviceRefs = namedList(serviceRef, 'The services that the definition depends on.');

const detail = (description: string) =>
  z
    .strictObject({
      value: z.string().optional(),
      valueFrom: z
        .strictObject({
          secretKeyRef: keyRef.optional(),
          configMapKeyRef: keyRef.optional(),
          fieldRef: refused('use a value, a Secret or a ConfigMap'),
          resourceFieldRef: refused('use a value, a Secret or a ConfigMap'),
        })
        .optional(),
    })
    .refine(({ value, valueFrom }) => !(value && valueFrom), 'set either value or valueFrom')
    .optional()
    .describe(description);
export type Detail = z.infer<ReturnType<typeof detail>>;

/** An address is written into ConfigMaps, where nothing from a Secret may go. */
const address = (description: string) =>
  detail(description).refine((given) => !given?.valueFrom?.secretKeyRef, {
    path: ['valueFrom', 'secretKeyRef'],
    message: 'not supported for an address; use a value or a ConfigMap, and put credentials under auth',
  });

export const serviceDescriptorSchema = resource(
  'A service that runs elsewhere, for components to refer to.',
  z.strictObject({
    serviceKind: z.string().min(1).describe('The protocol that it serves, such as zookeeper.'),
    serviceVersion: z.string().min(1).describe('Its version.'),
    endpoint: address('Its address as clients write it, usually host:port.'),
    host: address('Its host.'),
    port: address('Its port.'),
    podFQDNs: address('The DNS names of its members, comma-separated.'),
    auth: z.strictObject({ username: detail('The account to use.'), password: detail('Its password.') }).optional(),
  }),
  definitionStatus,
);
export type ServiceDescriptor = z.infer<typeof serviceDescriptorSchema>;
