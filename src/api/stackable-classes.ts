// As much of Stackable's SecretClass and AuthenticationClass as a ZookeeperCluster needs.
import * as z from 'zod';
import { flag, refused, resource, text } from './fields.ts';

export const duration = (description: string) =>
  z
    .string()
    .regex(/^(\d{1,9}[dhms]){1,4}$/, 'write a duration such as 2m or 1d12h')
    .optional()
    .describe(description);

/** Stackable's own CRD fills these in, so its defaults have to pass. */
const onlyDefault = (value: unknown, advice: string) =>
  z
    .unknown()
    .refine((given) => JSON.stringify(given) === JSON.stringify(value), `not supported; ${advice}`)
    .optional()
    .describe(`Not supported: ${advice}.`);

const autoTls = z.strictObject({
  ca: z.strictObject({
    secret: z
      .strictObject({ name: z.string().min(1), namespace: z.string().min(1) })
      .describe('The Secret that holds the CA, as `ca.crt` and `ca.key`.'),
    autoGenerate: flag('Whether Keelson makes the CA if there is none, and replaces it before it expires.'),
    caCertificateLifetime: duration('How long a generated CA is valid; 365d by default.'),
    caCertificateRetirementDuration: onlyDefault('1h', 'a CA is replaced long before it expires'),
    keyGeneration: onlyDefault({ rsa: { length: 2048 } }, 'keys are always ECDSA on P-256'),
  }),
  maxCertificateLifetime: duration('The longest that a certificate may be valid; 15d by default.'),
  additionalTrustRoots: refused(),
});

const otherBackend = refused('use autoTls');
const noStatus = z.looseObject({});

export const secretClassSchema = resource(
  'A source of certificates.',
  z.strictObject({
    backend: z.strictObject({
      autoTls: autoTls.optional().describe('Issues certificates from a CA in a Secret.'),
      k8sSearch: otherBackend,
      certManager: otherBackend,
      experimentalCertManager: otherBackend,
      kerberosKeytab: otherBackend,
    }),
  }),
  noStatus,
);
export type SecretClass = z.infer<typeof secretClassSchema>;

const otherProvider = refused('ZooKeeper takes only the tls provider');

export const authenticationClassSchema = resource(
  'How clients prove who they are.',
  z.strictObject({
    provider: z.strictObject({
      tls: z
        .strictObject({
          clientCertSecretClass: text("The SecretClass that signs clients' certificates, and then the servers' too."),
        })
        .optional()
        .describe('Clients show a certificate.'),
      static: otherProvider,
      ldap: otherProvider,
      oidc: otherProvider,
      kerberos: otherProvider,
    }),
  }),
  noStatus,
);
export type AuthenticationClass = z.infer<typeof authenticationClassSchema>;
