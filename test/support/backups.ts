// Takes and restores backups, and reaches into the sandbox's store with the store's own tools.
import { posix } from 'node:path';
import { restoreName } from '../../src/api/backup-labels.ts';
import { Backup, BackupRepo, Restore } from '../../src/api/kinds.ts';
import { repositorySpec, startStore, STORE } from '../../src/sandbox/object-store.ts';
import { type ClusterSpec, createCluster, getCluster } from './clusters.ts';
import { runInPod } from './pods.ts';
import { client, type Located, uniqueName } from './sandbox.ts';
import { eventually } from './wait.ts';

/** Returns once it has been checked, whatever the verdict. */
export async function createRepository(
  name: string,
  spec: BackupRepo['spec'] = repositorySpec(name),
  annotations = {},
) {
  const { apiVersion, kind } = BackupRepo;
  await client.create(BackupRepo, { apiVersion, kind, metadata: { name, annotations }, spec });
  return eventually(`BackupRepo ${name} to be checked`, async () => {
    const { status } = (await client.get(BackupRepo, { name })) ?? {};
    return (status?.phase === 'Ready' || status?.phase === 'Failed') && status;
  });
}

/** A repository in a folder of that name in the sandbox's bucket. It is not the default, which would be everyone's. */
export async function openRepository(name: string): Promise<void> {
  await startStore();
  const { phase, message } = await createRepository(name);
  if (phase !== 'Ready') throw new Error(`BackupRepo ${name} is not ready: ${message}`);
}

/** The repository itself goes once the Backups that name it have. */
export async function closeRepository(name: string): Promise<void> {
  await client.delete(BackupRepo, { name });
  await weed(`fs.rm -rf ${filerPath(name)}`);
}

export function createBackup({ namespace }: Pick<Located, 'namespace'>, spec: Backup['spec']): Promise<Backup> {
  const { apiVersion, kind } = Backup;
  return client.create(Backup, { apiVersion, kind, metadata: { namespace, name: uniqueName('backup') }, spec });
}

/** Returns at once. The Cluster's spec.backup says by which method, and into which repository. */
export async function startBackup(cluster: Located, component: string, fields: Backup['spec'] = {}): Promise<Backup> {
  const backupMethod = (await getCluster(cluster)).spec.backup?.method;
  return createBackup(cluster, {
    backupPolicyName: `${cluster.name}-${component}-backup-policy`,
    backupMethod,
    ...fields,
  });
}

export function untilBackup(
  { metadata }: Backup,
  what: string,
  holds: (status: NonNullable<Backup['status']>) => unknown,
) {
  const check = async () => {
    const backup = await client.get(Backup, metadata);
    return backup?.status && holds(backup.status) ? { ...backup, status: backup.status } : undefined;
  };
  const explain = async () => JSON.stringify((await client.get(Backup, metadata))?.status);
  return eventually(`Backup ${metadata.name} ${what}`, check, { explain, seconds: 300 });
}

export const untilEnded = (backup: Backup) =>
  untilBackup(backup, 'to end', ({ phase }) => phase === 'Completed' || phase === 'Failed');

export async function untilCompleted(started: Backup) {
  const backup = await untilEnded(started);
  if (backup.status.phase === 'Failed') throw new Error(`the backup failed: ${backup.status.failureReason}`);
  return backup;
}

export const takeBackup = async (cluster: Located, component: string, fields?: Backup['spec']) =>
  untilCompleted(await startBackup(cluster, component, fields));

export const importBackup = async (namespace: string, backupRepoName: string, path: string) =>
  untilEnded(await createBackup({ namespace }, { importFrom: { backupRepoName, path } }));

export async function deleteBackup({ metadata }: Backup): Promise<void> {
  await client.delete(Backup, metadata);
  await eventually(`Backup ${metadata.name} to go`, async () => !(await client.get(Backup, metadata)));
}

/** Returns at once. */
export function startRestore(cluster: Located, spec: ClusterSpec, { metadata: { name, namespace } }: Backup) {
  const source = { apiGroup: 'dataprotection.kubeblocks.io', kind: 'Backup', name, namespace } as const;
  return createCluster(cluster, { ...spec, restore: { source } });
}

/** The Restore's status, at the first moment at which the Cluster is Running or Failed. */
export function untilRestoreEnded(cluster: Located) {
  const statusOf = async () => (await client.get(Restore, { ...cluster, name: restoreName(cluster.name) }))?.status;
  const check = async () => {
    const { phase } = (await getCluster(cluster)).status ?? {};
    const status = await statusOf();
    return (phase === 'Running' || phase === 'Failed') && status?.completionTimestamp ? status : undefined;
  };
  const explain = async () => JSON.stringify([await statusOf(), (await getCluster(cluster)).status?.message]);
  return eventually(`the restore of ${cluster.name} to end`, check, { explain, seconds: 400 });
}

export async function restore(cluster: Located, spec: ClusterSpec, backup: Backup) {
  await startRestore(cluster, spec, backup);
  const status = await untilRestoreEnded(cluster);
  if (status.phase !== 'Completed') throw new Error(`the restore failed: ${status.message}`);
  return status;
}

const filerPath = (path: string): string => posix.join('/buckets', STORE.bucket, path);
const filerUrl = (path: string): string => `http://127.0.0.1:8888${filerPath(path)}`;
const weed = (line: string) => runInPod(STORE.pod, ['weed', 'shell', '-master=127.0.0.1:9333'], { input: `${line}\n` });

export async function readStored(path: string): Promise<Buffer> {
  const script = 'set -o pipefail; wget -qO- "$1" | base64';
  return Buffer.from(await runInPod(STORE.pod, ['sh', '-c', script, 'sh', filerUrl(path)]), 'base64');
}

export const isStored = (path: string): Promise<boolean> =>
  readStored(path).then(
    () => true,
    (error: Error) => (/404/.test(error.message) ? false : Promise.reject(error)),
  );

/** Puts files, by their relative paths, below a folder. */
export async function writeStored(folder: string, files: Readonly<Record<string, Buffer>>): Promise<void> {
  const script = `set -e; cd "$(mktemp -d)"
    while read -r name content; do mkdir -p "$(dirname "$name")"; echo "$content" | base64 -d >"$name"; done
    weed filer.copy ./* "$1/"`;
  const input = Object.entries(files)
    .map(([name, content]) => `${name} ${content.toString('base64')}\n`)
    .join('');
  await runInPod(STORE.pod, ['sh', '-c', script, 'sh', filerUrl(folder)], { input });
}
