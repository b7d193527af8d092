// The accounts that one component takes from another of its Cluster. Pure.
import { type Checked, invalid, valid } from '../../api/problems.ts';
import { accountsOf, secretName } from '../component/accounts.ts';
import type { Resolved } from '../component/resolve.ts';
import type { Existing } from './entry.ts';

/** Points the accounts of a component at the Secrets of the one that its engine takes them from. */
export function withLentAccounts(
  own: Resolved,
  components: readonly Resolved[],
  existing: Existing,
): Checked<Resolved> {
  const lender = components.find(({ engine }) => engine.name === own.engine.accountsFrom);
  if (!lender) return valid(own);
  if (own.spec.systemAccounts?.length)
    return invalid(`systemAccounts: the accounts are those of ${lender.shortName}; set them there`);
  const systemAccounts = accountsOf(lender).map(({ name }) => {
    const secret = secretName(lender, name);
    const stored = existing.secrets?.find(({ metadata }) => metadata.name === secret);
    return { name, secretRef: { name: secret }, secretRefRevision: stored?.metadata.resourceVersion };
  });
  const spec = { ...own.spec, systemAccounts };
  return valid({ ...own, spec, component: { ...own.component, spec } });
}
