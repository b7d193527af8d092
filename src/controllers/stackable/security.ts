// Which CAs sign a ZookeeperCluster's certificates, and what it asks of clients. Pure.
import type { Ref } from '../../api/kind.ts';
import { check, type Checked, invalid, valid } from '../../api/problems.ts';
import { authenticationClassSchema, secretClassSchema } from '../../api/stackable-classes.ts';
import type { AuthenticationClass, SecretClass, ZookeeperCluster } from '../../api/stackable-kinds.ts';

export interface Classes {
  readonly secretClass: (name: string) => SecretClass | undefined;
  readonly authenticationClass: (name: string) => AuthenticationClass | undefined;
}

export interface Authority {
  /** The field that names its class. */
  readonly field: string;
  readonly secret: Required<Ref>;
  /** Absent unless Keelson is to generate it. */
  readonly lifetime?: string;
  readonly maxCertificateLifetime: string;
  /** Whether a certificate from it is what lets a client in. */
  readonly admitsClients?: boolean;
}

export interface Security {
  /** `encrypted` serves TLS and plaintext on one port. `authenticated` serves only TLS with a client certificate. */
  readonly clients: 'plain' | 'encrypted' | 'authenticated';
  readonly server?: Authority;
  readonly quorum: Authority;
}

const STOCK_CLASS = 'tls';
const TLS = 'spec.clusterConfig.tls';

export function securityOf({ metadata, spec }: ZookeeperCluster, classes: Classes): Checked<Security> {
  const { tls = {}, authentication: [authentication] = [] } = spec.clusterConfig ?? {};
  const { serverSecretClass = STOCK_CLASS, quorumSecretClass = STOCK_CLASS } = tls ?? { serverSecretClass: null };
  const authorityOf = (field: string, name: string) => findAuthority(field, name, metadata.namespace, classes);

  const quorum = authorityOf(`${TLS}.quorumSecretClass`, quorumSecretClass);
  if (!quorum.ok) return quorum;
  const secured = (clients: Security['clients'], server: Checked<Authority>): Checked<Security> =>
    server.ok
      ? valid({
          clients,
          server: { ...server.value, admitsClients: clients === 'authenticated' },
          quorum: quorum.value,
        })
      : server;
  const ownServer = (name: string) => authorityOf(`${TLS}.serverSecretClass`, name);
  if (!authentication) {
    return serverSecretClass === null
      ? valid({ clients: 'plain', quorum: quorum.value })
      : secured('encrypted', ownServer(serverSecretClass));
  }

  const field = 'spec.clusterConfig.authentication[0].authenticationClass';
  const { authenticationClass: name } = authentication;
  const found = classes.authenticationClass(name);
  if (!found) return invalid(`${field}: there is no AuthenticationClass "${name}"`);
  const parsed = check(authenticationClassSchema, found);
  const provider = parsed.ok ? parsed.value.spec.provider.tls : undefined;
  if (!provider) return invalid(`${field}: AuthenticationClass "${name}" must have the tls provider, and no other`);
  if (provider.clientCertSecretClass)
    return secured('authenticated', authorityOf(field, provider.clientCertSecretClass));
  return serverSecretClass === null
    ? invalid(`${field}: AuthenticationClass "${name}" names no clientCertSecretClass, and serverSecretClass is null`)
    : secured('authenticated', ownServer(serverSecretClass));
}

/** Where nobody has made the stock class, each namespace has a CA of its own in its place. */
function findAuthority(field: string, name: string, namespace = 'default', classes: Classes): Checked<Authority> {
  const found = classes.secretClass(name);
  if (!found && name !== STOCK_CLASS) return invalid(`${field}: there is no SecretClass "${name}"`);
  const parsed = found && check(secretClassSchema, found);
  if (parsed && !parsed.ok)
    return invalid(...parsed.problems.map((problem) => `${field}: in SecretClass "${name}", ${problem}`));
  const stock = { ca: { secret: { name: 'secret-provisioner-tls-ca', namespace }, autoGenerate: true } };
  const backend: SecretClass['spec']['backend']['autoTls'] = parsed ? parsed.value.spec.backend.autoTls : stock;
  if (!backend) return invalid(`${field}: SecretClass "${name}" must have the autoTls backend`);
  const { ca, maxCertificateLifetime = '15d' } = backend;
  const lifetime = ca.autoGenerate ? (ca.caCertificateLifetime ?? '365d') : undefined;
  return valid({ field, secret: ca.secret, lifetime, maxCertificateLifetime });
}
