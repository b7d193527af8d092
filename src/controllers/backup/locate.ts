// Finds the BackupRepo that is meant, and the place that a Job is sent to for it.
import { isSharedWith } from '../../api/consent.ts';
import { BACKUP_ANNOTATION } from '../../api/backup-labels.ts';
import { Secret } from '../../api/core.ts';
import { keyOf } from '../../api/kind.ts';
import { BackupRepo } from '../../api/kinds.ts';
import { ANNOTATION } from '../../api/labels.ts';
import { type Checked, invalid, summarise, valid } from '../../api/problems.ts';
import type { Client } from '../../kube/client.ts';
import { isApiError } from '../../kube/errors.ts';
import type { Store } from '../store.ts';
import { type Place, placeOf } from './providers.ts';

export const MOVE_CREDENTIAL = 'keep it in a namespace that the operator manages';

export const isDefault = ({ metadata }: BackupRepo): boolean =>
  metadata.annotations?.[BACKUP_ANNOTATION.isDefaultRepository] === 'true';

/** The one that is named, or else the default. */
export function chooseRepository(all: readonly BackupRepo[], name: string | undefined): Checked<BackupRepo> {
  const [first, second] = all.filter((one) => (name ? one.metadata.name === name : isDefault(one)));
  if (first && second)
    return invalid(`both ${first.metadata.name} and ${second.metadata.name} are marked as the default BackupRepo`);
  if (first) return valid(first);
  return invalid(
    name
      ? `there is no BackupRepo ${name}`
      : `no BackupRepo is named, and none has the annotation ${BACKUP_ANNOTATION.isDefaultRepository}: "true"`,
  );
}

/** A Job is given the credential, and so whoever can read Secrets in its `namespace` has it too. */
export async function locate(client: Client, repository: BackupRepo, namespace?: string): Promise<Checked<Place>> {
  const { credential } = repository.spec;
  try {
    const secret = credential && (await client.get(Secret, credential));
    return secret && namespace && namespace !== credential.namespace && !isSharedWith(secret, namespace)
      ? invalid(
          `its credential, Secret ${keyOf(credential)}, must list "${namespace}" in its annotation ${ANNOTATION.sharedWith}`,
        )
      : placeOf(repository, secret);
  } catch (error) {
    if (!isApiError(error, 403)) throw error;
    return invalid(`spec.credential: ${error.message}; ${MOVE_CREDENTIAL}`);
  }
}

/** For reading and removing, which are tried even if the repository cannot be written to. */
export async function reach(
  store: Store,
  name: string | undefined,
  namespace: string | undefined,
): Promise<Checked<{ repository: BackupRepo; place: Place }>> {
  const chosen = chooseRepository(store.cache(BackupRepo).list(), name);
  if (!chosen.ok) return chosen;
  const place = await locate(store.client, chosen.value, namespace);
  return place.ok
    ? valid({ repository: chosen.value, place: place.value })
    : invalid(`BackupRepo ${chosen.value.metadata.name} cannot be used: ${summarise(place.problems)}`);
}
