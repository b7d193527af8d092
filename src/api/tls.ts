// What a user and a definition say about TLS, and the names under which certificates are found.
import * as z from 'zod';
import { count, flag, text } from './fields.ts';
import { ANNOTATION } from './labels.ts';

/** `server` is shown to clients, and to other members too unless there is a `peer` certificate for that. */
export const PURPOSES = ['server', 'peer'] as const;
export type Purpose = (typeof PURPOSES)[number];

/** The keys of a certificate's Secret. `pem` holds the key and then the chain. */
export const TLS_KEY = { ca: 'ca.crt', cert: 'tls.crt', key: 'tls.key', pem: 'tls.pem' } as const;

export const certificateSecretName = (component: string, purpose: Purpose = 'server'): string =>
  `${component}-${purpose === 'peer' ? 'peer-' : ''}tls-certs`;

/** The ConfigMap that holds, under `ca.crt`, what a Cluster's clients should trust. */
export const trustConfigMapName = (cluster: string): string => `${cluster}-ca`;

const SECONDS = { d: 86_400, h: 3600, m: 60, s: 1 };
const DURATION = /^(\d{1,9}[dhms]){1,4}$/;
export const secondsOf = (duration: string): number =>
  [...duration.matchAll(/(\d+)([dhms])/g)].reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * SECONDS[unit as keyof typeof SECONDS],
    0,
  );

const secretFields = (consent: string) => ({
  name: z.string().regex(/^[a-z0-9][a-z0-9.-]{0,252}$/, 'is not the name of a Secret'),
  namespace: text(`Another namespace works only if the Secret allows it with \`${consent}\`.`),
});

const issuer = z
  .strictObject({
    name: z
      .enum(['KubeBlocks', 'UserProvided'])
      .meta({ default: 'KubeBlocks' })
      .optional()
      .describe('With KubeBlocks, Keelson issues and renews the certificate. With UserProvided, you do.'),
    secretRef: z
      .strictObject({
        ...secretFields(ANNOTATION.sharedWith),
        ca: text('The key that holds the CA; `ca.crt` by default.'),
        cert: text('The key that holds the certificate and its chain; `tls.crt` by default.'),
        key: text('The key that holds the private key; `tls.key` by default.'),
      })
      .optional()
      .describe('For UserProvided: the Secret to follow.'),
    authorityRef: z
      .strictObject(secretFields(ANNOTATION.signsFor))
      .optional()
      .describe("For KubeBlocks: a Secret with the CA to sign with, in place of the Cluster's own."),
    lifetime: z
      .string()
      .regex(DURATION, 'write a duration such as 90d or 12h')
      .refine((value) => !DURATION.test(value) || secondsOf(value) >= 10, 'is too short; give it at least 10s')
      .refine((value) => secondsOf(value) <= 730 * SECONDS.d, 'is too long; give it at most 730d')
      .optional()
      .describe('For KubeBlocks: how long a certificate is valid; 365d by default. It is renewed after two thirds.'),
  })
  .superRefine((value, context) => {
    const provided = value.name === 'UserProvided';
    const add = (field: string, message: string) => context.addIssue({ code: 'custom', path: [field], message });
    if (provided && !value.secretRef) add('secretRef', 'name the Secret that holds the certificate');
    for (const field of provided ? (['authorityRef', 'lifetime'] as const) : (['secretRef'] as const)) {
      if (value[field]) add(field, `needs the issuer ${provided ? 'KubeBlocks' : 'UserProvided'}`);
    }
  });
export type Issuer = z.infer<typeof issuer>;

/** Of a component. */
export const tlsFields = {
  tls: flag('Serves TLS, with a certificate from `issuer`.'),
  issuer: issuer.optional().describe('Where the certificate comes from. By default, Keelson issues it.'),
  peerIssuer: issuer
    .optional()
    .describe('Gives members a second certificate for talking to each other, if the definition has `peerTls`.'),
};

const fileName = (description: string) =>
  z
    .string()
    .regex(/^\.?[\w-][\w.-]{0,250}$/, 'write a file name, without a directory')
    .optional()
    .describe(description);

const tlsFiles = z.strictObject({
  volumeName: z.string().min(1).max(63).describe('The name of the volume that is added to the pod.'),
  mountPath: z.string().min(1).describe('Where the containers find it.'),
  defaultMode: count('The mode of the files; 0600 by default.'),
  caFile: fileName('The file for the certificates to trust.'),
  certFile: fileName('The file for the certificate and its chain.'),
  keyFile: fileName('The file for the private key, in PKCS #8.'),
  pemFile: fileName('A file that holds the private key and then the chain.'),
});
export type TlsFiles = z.infer<typeof tlsFiles>;

/** Of a ComponentDefinition. */
export const tlsDefinitionFields = {
  tls: tlsFiles.optional().describe('Where the pods of a component with `tls: true` find their certificate.'),
  peerTls: tlsFiles.optional().describe('Where the pods of a component with `peerIssuer` find the second one.'),
};

/** Of a ShardingDefinition. */
export const shardingTls = z
  .strictObject({ shared: flag('Shards always trust each other. Each has a certificate of its own, from one CA.') })
  .optional()
  .describe('How shards get their certificates.');
