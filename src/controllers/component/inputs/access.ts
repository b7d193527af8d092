// The ServiceAccount of a definition's `policyRules`, with its Role and the binding between them.
//
// Keelson has no right to escalate, so the API server lets it grant only what it holds itself.
import { Pod, Role, RoleBinding, ServiceAccount } from '../../../api/core.ts';
import type { Kind } from '../../../api/kind.ts';
import { isApiError } from '../../../kube/errors.ts';
import type { Store } from '../../store.ts';
import { ownedObject } from '../metadata.ts';
import type { Resolved } from '../resolve.ts';
import { ownedFor } from '../stored.ts';
import type { Shortfall } from './inputs.ts';

const nameOf = ({ name }: Resolved): string => `kb-${name}`;

/** Undefined if the pods need none, or have been given one: what that may do is its owner's business. */
export function grantedAccountOf(resolved: Resolved): string | undefined {
  const { policyRules, runtime } = resolved.definition.spec;
  return policyRules?.length && !resolved.spec.serviceAccountName && !runtime.serviceAccountName
    ? nameOf(resolved)
    : undefined;
}

export function accessOf(resolved: Resolved): [ServiceAccount, Role, RoleBinding] | [] {
  const name = grantedAccountOf(resolved);
  if (!name) return [];
  return [
    ownedObject(ServiceAccount, resolved, name),
    {
      ...ownedObject(Role, resolved, name),
      rules: resolved.definition.spec.policyRules?.map(({ nonResourceURLs: _, ...rule }) => rule),
    },
    {
      ...ownedObject(RoleBinding, resolved, name),
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: Role.kind, name },
      subjects: [{ kind: ServiceAccount.kind, name, namespace: resolved.namespace }],
    },
  ];
}

/** Undefined once the pods' account has been granted something, if not all that is asked for now. */
export function missingAccess(store: Store, resolved: Resolved): Shortfall | undefined {
  const name = grantedAccountOf(resolved);
  return name && !store.get(RoleBinding, { namespace: resolved.namespace, name })
    ? { isWait: true, message: `Waiting for ${name} to be granted its policyRules` }
    : undefined;
}

export async function ensureAccess(store: Store, resolved: Resolved): Promise<void> {
  const [account, role, binding] = accessOf(resolved);
  if (!account || !role || !binding) {
    // A running pod may need its rights to keep its role.
    if (ownedFor(store, Pod, resolved.component).some(({ spec }) => spec?.serviceAccountName === nameOf(resolved)))
      return;
    for (const kind of [RoleBinding, Role] as Kind[]) {
      const grant = ownedFor(store, kind, resolved.component).find(
        ({ metadata }) => metadata.name === nameOf(resolved),
      );
      if (grant) await store.delete(kind, grant);
    }
    return;
  }
  try {
    await Promise.all([store.ensure(ServiceAccount, account), store.ensure(Role, role)]);
    await store.ensure(RoleBinding, binding);
  } catch (error) {
    const lacking = isApiError(error, 403) && /not currently held:\s*(.*)/s.exec(error.message)?.[1];
    if (!lacking) throw error;
    throw new Error(
      `the policyRules of ${resolved.spec.compDef} ask for more than Keelson's installation allows; add this to its chart's addons.grantableRules, or set serviceAccountName: ${lacking.replaceAll(/\s+/g, ' ')}`,
      { cause: error },
    );
  }
}
