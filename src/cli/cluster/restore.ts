// `keelson cluster restore`.
import { isSharedWith } from '../../api/consent.ts';
import { RESTORE_PARAMETER, restoreName } from '../../api/backup-labels.ts';
import { Backup, type Cluster, Restore } from '../../api/kinds.ts';
import { ANNOTATION } from '../../api/labels.ts';
import { expectValid } from '../../api/problems.ts';
import { restoredCluster } from '../../controllers/backup/saved-cluster.ts';
import { digest } from '../../controllers/digest.ts';
import { isDryRun, type WriteFlags } from '../flags.ts';
import { printCreated } from '../terminal/print.ts';
import { oneLine } from '../terminal/text.ts';
import { followNew, send } from './arrival.ts';
import { followBackup } from './backup-progress.ts';
import { named, type Watch } from './follow.ts';
import { find, openSession, type Session } from './session.ts';

export interface RestoreFlags extends WriteFlags {
  readonly backup?: string;
  readonly backupNamespace?: string;
  readonly repository?: string;
  readonly path?: string;
  readonly replicas?: number;
  readonly volumeRestorePolicy?: string;
  readonly wait: boolean;
}

export async function restore(name: string, flags: RestoreFlags): Promise<void> {
  const session = await openSession(flags);
  const backup = flags.backup ? await completed(session, flags.backup, flags) : await imported(session, name, flags);
  const { volumeRestorePolicy: order, replicas } = flags;
  const parameters = order ? { [RESTORE_PARAMETER.order]: order } : undefined;
  const saved = expectValid(restoredCluster(backup, { name, namespace: session.namespace }, parameters));
  const wanted = replicas === undefined ? saved : resized(saved, backup.status?.contents?.component, replicas);
  await printCreated(flags.dryRun === 'client' ? wanted : await send(session, wanted, isDryRun(flags)), flags);
  if (isDryRun(flags)) return;

  await followNew(session, name, flags, (watch) => watchRestore(watch, name));
}

async function completed(session: Session, name: string, { backupNamespace }: RestoreFlags): Promise<Backup> {
  const { namespace: home } = session;
  const backup = await find({ ...session, namespace: backupNamespace ?? home }, Backup, name);
  if (backup.metadata.namespace !== home && !isSharedWith(backup, home))
    throw new Error(`Backup ${name} must list "${home}" in its annotation ${ANNOTATION.sharedWith}`);
  const { phase = 'New' } = backup.status ?? {};
  if (phase !== 'Completed') throw new Error(`Backup ${name} is ${phase}, and only a Completed one can be restored`);
  return backup;
}

/** Makes a Backup that stands for what the repository holds. A second try finds the one that the first made. */
async function imported(session: Session, cluster: string, flags: RestoreFlags): Promise<Backup> {
  const { client, namespace } = session;
  const { repository: backupRepoName, path } = flags;
  if (!backupRepoName || !path) throw new Error('give --backup, or both --repository and --path');
  if (isDryRun(flags)) throw new Error('a dry run needs --backup, as a repository is read by making a Backup');
  const importFrom = { backupRepoName, path };
  const metadata = { namespace, name: `${cluster}-import-${digest(importFrom)}` };
  const { apiVersion, kind } = Backup;
  const backup =
    (await client.get(Backup, metadata)) ??
    (await client.create(Backup, { apiVersion, kind, metadata, spec: { importFrom } }));
  try {
    return await followBackup(session, backup);
  } catch (error) {
    // A failure is final, and would meet the next try. An import's deletion leaves the data.
    if ((await client.get(Backup, metadata))?.status?.phase === 'Failed') await client.delete(Backup, metadata);
    throw error;
  }
}

function resized(cluster: Cluster, part: string | undefined, replicas: number): Cluster {
  const spec = structuredClone(cluster.spec);
  const entry =
    spec.componentSpecs?.find(({ name }) => name === part) ??
    spec.shardings?.find(({ name }) => name === part)?.template;
  if (!entry) throw new Error(`--replicas: the saved Cluster does not list ${part}; use --dry-run, and edit that`);
  entry.replicas = replicas;
  return { ...cluster, spec };
}

function watchRestore(watch: Watch, cluster: string): () => string[] {
  const restores = watch(Restore, named(restoreName(cluster)));
  return () => restores().flatMap(({ status }) => (status?.phase === 'Running' && oneLine(status.message)) || []);
}
