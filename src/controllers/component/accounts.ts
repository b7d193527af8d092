// The Secrets of a component's accounts. A password is made once, and lives as long as the volumes that it opens.
import { isSharedWith } from '../../api/consent.ts';
import type { AccountSpec } from '../../api/component-spec.ts';
import { Secret } from '../../api/core.ts';
import { ANNOTATION, LABEL } from '../../api/labels.ts';
import type { Account } from '../../engines/engine.ts';
import { digest } from '../digest.ts';
import type { Store } from '../store.ts';
import { keptObject } from './metadata.ts';
import { generatePassword } from './password.ts';
import type { Resolved } from './resolve.ts';
import { labelledFor } from './stored.ts';

export class PasswordUnavailable extends Error {}

export const slugOf = (account: string): string => account.replaceAll('_', '-').toLowerCase();
export const secretName = ({ name }: Pick<Resolved, 'name'>, account: string): string =>
  `${name}-account-${slugOf(account)}`;

const encode = (text: string): string => Buffer.from(text).toString('base64');
const decode = (data = ''): string => Buffer.from(data, 'base64').toString();

export const credentialsData = (username: string, password: string) => ({
  username: encode(username),
  password: encode(password),
});

/** The definition's accounts with the spec's changes, and then those that the spec adds. */
export function accountsOf({ definition, spec }: Resolved): AccountSpec[] {
  const declared = (definition.spec.systemAccounts ?? []).map(({ name, passwordConfig, passwordGenerationPolicy }) => ({
    name,
    passwordConfig: passwordConfig ?? passwordGenerationPolicy,
    ...spec.systemAccounts?.find((override) => override.name === name),
  }));
  const added = (spec.systemAccounts ?? []).filter((account) => !declared.some(({ name }) => name === account.name));
  return [...declared, ...added].filter(({ disabled }) => !disabled);
}

const sourceOf = ({ secretRef, secretRefRevision }: AccountSpec) =>
  secretRef && digest({ secretRef, secretRefRevision });

export function secretOf(resolved: Resolved, account: AccountSpec, password: string): Secret {
  const source = sourceOf(account);
  const extras = {
    labels: { [LABEL.account]: account.name },
    annotations: source ? { [ANNOTATION.passwordSource]: source } : undefined,
  };
  return {
    ...keptObject(Secret, resolved, secretName(resolved, account.name), extras),
    data: credentialsData(account.name, password),
  };
}

/** The key under which a Secret keeps the password that running servers know, which a new one replaces only as they restart. */
const IN_USE = 'password-in-use';
const isReadAtStart = ({ engine }: Resolved): boolean => engine.readAtStart.includes('credentials');

/** Call it once every member has started with the present passwords. */
export async function forgetFormerPasswords(store: Store, secrets: readonly Secret[]): Promise<void> {
  for (const secret of secrets) {
    const { password, [IN_USE]: inUse = password } = secret.data ?? {};
    if (inUse !== password)
      await store.patch(Secret, secret, {
        metadata: { resourceVersion: secret.metadata.resourceVersion },
        data: { [IN_USE]: password },
      });
  }
}

export async function ensureAccounts(store: Store, resolved: Resolved): Promise<void> {
  for (const account of accountsOf(resolved)) {
    const existing = store.get(Secret, { namespace: resolved.namespace, name: secretName(resolved, account.name) });
    const source = sourceOf(account);
    if (existing && (!source || existing.metadata.annotations?.[ANNOTATION.passwordSource] === source)) continue;
    const password = account.secretRef
      ? await copyPassword(store, resolved, account.secretRef)
      : generatePassword(account.passwordConfig);
    const { metadata, data, ...type } = secretOf(resolved, account, password);
    // Creating fails if the Secret exists after all, so a cache that is behind can never replace a password.
    await (existing
      ? store.patch(Secret, existing, { metadata, data })
      : store.create(Secret, {
          ...type,
          metadata,
          data: { ...data, ...(isReadAtStart(resolved) && { [IN_USE]: encode(password) }) },
        }));
  }
  const names = new Set(accountsOf(resolved).map(({ name }) => name));
  for (const secret of labelledFor(store, Secret, resolved.component)) {
    const account = secret.metadata.labels?.[LABEL.account];
    if (account && !names.has(account)) await store.delete(Secret, secret);
  }
}

async function copyPassword(
  store: Store,
  { namespace: home }: Resolved,
  ref: NonNullable<AccountSpec['secretRef']>,
): Promise<string> {
  const { name, password: key = 'password' } = ref;
  const namespace = ref.namespace || home;
  const secret = await store.client.get(Secret, { namespace, name });
  // One message for both cases, so that it does not reveal which Secrets another namespace has.
  if (namespace !== home && !isSharedWith(secret, home)) {
    throw new PasswordUnavailable(
      `secretRef: Secret ${namespace}/${name} must exist and list "${home}" in its annotation ${ANNOTATION.sharedWith}`,
    );
  }
  const password = decode(secret?.data?.[key]);
  if (!password)
    throw new PasswordUnavailable(
      `secretRef: Secret ${namespace}/${name} ${secret ? `has no password under the key "${key}"` : 'does not exist'}`,
    );
  return password;
}

export interface Credentials {
  readonly accounts: Readonly<Record<string, Account>>;
  /** Changes with any password. The Secrets' UIDs salt it, as pods carry it where more people can read it. */
  readonly stamp: string;
}

/** Undefined until every account has its Secret. */
export function credentialsOf(resolved: Resolved, secrets: readonly Secret[]): Credentials | undefined {
  const found = accountsOf(resolved).map(({ name }) => ({
    name,
    secret: secrets.find(({ metadata }) => metadata.name === secretName(resolved, name)),
  }));
  if (found.some(({ secret }) => !secret?.data?.password)) return undefined;
  return {
    accounts: Object.fromEntries(
      found.map(({ name, secret }) => [
        name,
        {
          username: decode(secret?.data?.username),
          password: decode(secret?.data?.password),
          revision: digest([secret?.metadata.uid, secret?.data?.password]),
          formerPassword: decode(secret?.data?.[IN_USE]) || undefined,
        },
      ]),
    ),
    stamp: digest(found.map(({ secret }) => [secret?.metadata.uid, secret?.data?.password])),
  };
}
