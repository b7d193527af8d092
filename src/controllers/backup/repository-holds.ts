// Keeps a BackupRepo for the sake of namespaces that only one of several operators can see.
//
// Each operator takes the common finalizer off once it has no use for the repository. So a confined one adds a finalizer
// for each of its namespaces that has. These name no operator, and pass with the namespace to whichever manages it next.
import { BackupRepo } from '../../api/kinds.ts';
import type { Store } from '../store.ts';

const SUFFIX = '.keelson.dev/backups';

const namespaceOf = (finalizer: string): string | undefined =>
  finalizer.endsWith(SUFFIX) ? finalizer.slice(0, -SUFFIX.length) : undefined;

export const holdersOf = ({ metadata }: BackupRepo): string[] =>
  metadata.finalizers?.flatMap((finalizer) => namespaceOf(finalizer) ?? []) ?? [];

/** Among this operator's namespaces, just these hold it from now on. One that sees them all needs no holds. */
export async function holdFor(store: Store, repository: BackupRepo, users: readonly string[]): Promise<BackupRepo> {
  const { finalizers = [], resourceVersion } = repository.metadata;
  const wanted = new Set(store.isConfined ? users : []);
  const held = new Set(holdersOf(repository).filter((namespace) => store.manages(namespace)));
  if (held.symmetricDifference(wanted).size === 0) return repository;
  const others = finalizers.filter((finalizer) => !held.has(namespaceOf(finalizer) ?? ''));
  return store.patch(BackupRepo, repository, {
    metadata: { resourceVersion, finalizers: [...others, ...[...wanted].map((namespace) => namespace + SUFFIX)] },
  });
}
