// The BackupRepo controller: checks a repository when it or its credential changes, and holds it while Backups need it.
import { BACKUP_LABEL } from '../../api/backup-labels.ts';
import { Claim, StorageClass } from '../../api/core.ts';
import { keyOf } from '../../api/kind.ts';
import { Backup, BackupRepo } from '../../api/kinds.ts';
import { invalid, listOf, summarise } from '../../api/problems.ts';
import { isApiError } from '../../kube/errors.ts';
import { conditionsOf } from '../conditions.ts';
import type { Context, ControllerFactory, Outcome } from '../controller.ts';
import { digest } from '../digest.ts';
import type { Store } from '../store.ts';
import { isDefault, locate, MOVE_CREDENTIAL } from './locate.ts';
import { holdersOf, holdFor } from './repository-holds.ts';
import { assignmentOf, dropJobs, NO_IMAGE, onTaskChange, ownImage, POLL_MS, startJob, stateOf } from './tasks.ts';

/** The credential's Secret is not watched. */
const RECHECK_MS = { ready: 60_000, invalid: 2000, failed: 30_000 };

/** What one process remembers of the repositories, by name. */
interface Memory {
  /** When each one that failed is checked again. */
  readonly retries: Map<string, number>;
  /** Those that have been given its image. That is done once, so that operators with different images do not take turns. */
  readonly introduced: Set<string>;
}

export const repositoryController: ControllerFactory = (context, enqueue) => {
  const { store } = context;
  const memory: Memory = { retries: new Map(), introduced: new Set() };
  store.cache(BackupRepo).onTouch(({ metadata }) => enqueue(metadata.name));
  store.cache(Backup).onChange((current, previous) => {
    const [is, was] = [current?.status?.backupRepoName, previous?.status?.backupRepoName];
    if (is !== was) for (const name of [is, was]) enqueue(name ?? '');
  });
  onTaskChange(store, BackupRepo, enqueue);
  return {
    name: 'repository',
    async reconcile(name) {
      const repository = store.get(BackupRepo, { name });
      if (!repository) {
        memory.retries.delete(name);
        memory.introduced.delete(name);
        return undefined;
      }
      if (repository.metadata.deletionTimestamp) return release(context, repository);
      const users = [...store.cache(Backup).byIndex('repository', name), ...claimsToReclaim(store, repository)];
      const namespaces = users.map(({ metadata }) => metadata.namespace ?? '');
      const held = await holdFor(store, await store.setFinalizer(BackupRepo, repository, true), namespaces);
      return examine(context, held, memory);
    },
  };
};

type Status = NonNullable<BackupRepo['status']>;

async function report({ store, record }: Context, repository: BackupRepo, status: Status): Promise<void> {
  const { phase = 'Failed', message = '' } = status;
  // That is where the events of an object with no namespace go.
  if (phase === 'Failed' && store.manages('default')) record(repository, 'Warning', 'NotReady', message);
  await store.setStatus(BackupRepo, repository, {
    ...status,
    observedGeneration: repository.metadata.generation,
    isDefault: isDefault(repository),
    workerImage: status.workerImage ?? repository.status?.workerImage ?? ownImage(),
    conditions: conditionsOf(repository, [
      { type: 'PreCheckPassed', holds: phase === 'Ready', reason: phase, message },
    ]),
  });
}

async function examine(context: Context, repository: BackupRepo, { retries, introduced }: Memory): Promise<Outcome> {
  const { store } = context;
  const { metadata, spec, status } = repository;
  const say = async (changed: Status, requeueAfterMs: number) => {
    const workerImage = introduced.has(metadata.name) ? undefined : ownImage();
    await report(context, repository, { ...changed, workerImage });
    introduced.add(metadata.name);
    return { requeueAfterMs };
  };
  // The check runs beside the credential, so the operator of that namespace has the last word, if there is one.
  if (spec.credential && !store.manages(spec.credential.namespace)) {
    if (status?.observedGeneration === metadata.generation) return undefined;
    const message = `spec.credential: no operator has checked Secret ${keyOf(spec.credential)}; ${MOVE_CREDENTIAL}`;
    return say({ phase: 'Failed', message }, RECHECK_MS.failed);
  }
  const located = ownImage() ? await locate(store.client, repository) : invalid(NO_IMAGE);
  if (!located.ok) return say({ phase: 'Failed', message: summarise(located.problems) }, RECHECK_MS.invalid);

  const place = located.value;
  if (place.kind === 'claim') {
    const name = place.spec.storageClassName;
    return name && !(await store.client.get(StorageClass, { name }))
      ? say(
          { phase: 'Failed', message: `spec.config.storageClassName: there is no StorageClass ${name}` },
          RECHECK_MS.invalid,
        )
      : say({ phase: 'Ready', backupPVCName: place.name }, RECHECK_MS.ready);
  }

  const checked = digest([metadata.uid, place, spec.pathPrefix]);
  const task = {
    ...assignmentOf(repository, 'check', checked),
    namespace: spec.credential?.namespace ?? '',
    attempts: 1,
  };
  const verdict = status?.checked === checked ? { phase: status.phase, message: status.message, checked } : undefined;
  const rests = verdict?.phase === 'Ready' || (verdict && Date.now() < (retries.get(metadata.name) ?? 0));
  await dropJobs(store, repository, rests ? undefined : task);
  if (verdict && rests) return say(verdict, verdict.phase === 'Ready' ? RECHECK_MS.ready : RECHECK_MS.invalid);

  const state = stateOf(store, task);
  if (state.kind === 'succeeded') return say({ phase: 'Ready', checked }, 0);
  let error = state.kind === 'failed' ? state.error : undefined;
  if (state.kind === 'due')
    await startJob(store, task, state.job, { place, work: { kind: 'check', path: spec.pathPrefix ?? '' } }).catch(
      (refusal: unknown) => {
        if (!isApiError(refusal, 403, 422)) throw refusal;
        error = refusal.message;
      },
    );
  if (error === undefined)
    return say(
      verdict ?? { phase: 'PreChecking', message: state.kind === 'busy' ? state.message : undefined },
      POLL_MS,
    );
  retries.set(metadata.name, Date.now() + RECHECK_MS.failed);
  return say({ phase: 'Failed', message: error, checked }, 0);
}

async function release(context: Context, repository: BackupRepo): Promise<void> {
  const { store } = context;
  const { name } = repository.metadata;
  const users = store
    .cache(Backup)
    .byIndex('repository', name)
    .map(({ metadata }) => keyOf(metadata));
  if (users.length > 0) {
    // Of several operators that still need it, one speaks.
    const [first] = holdersOf(repository);
    if (first && !store.manages(first)) return;
    return report(context, repository, {
      phase: 'Deleting',
      message: `It stays while Backups name it: ${listOf(users, 'and')}`,
    });
  }
  for (const claim of claimsToReclaim(store, repository)) await store.delete(RepositoryClaim, claim);
  await dropJobs(store, repository);
  await store.setFinalizer(BackupRepo, await holdFor(store, repository, []), false);
}

function claimsToReclaim(store: Store, { metadata: { name }, spec }: BackupRepo): Claim[] {
  if (spec.pvReclaimPolicy !== 'Delete') return [];
  return store
    .cache(RepositoryClaim)
    .list()
    .filter(({ metadata }) => metadata.labels?.[BACKUP_LABEL.repository] === name);
}

/** The same kind under another identity, for a cache of its own. */
export const RepositoryClaim = { ...Claim };
