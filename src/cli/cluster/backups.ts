// `keelson cluster backup` and `delete-backup`.
import { keepsData } from '../../api/backup-labels.ts';
import { backupSchema } from '../../api/backups.ts';
import { Backup, BackupPolicy, BackupRepo, Component } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { check, expectValid } from '../../api/problems.ts';
import { chooseRepository } from '../../controllers/backup/locate.ts';
import { orderBackup } from '../../controllers/backup/order.ts';
import { isApiError } from '../../kube/errors.ts';
import { isDryRun, type WriteFlags } from '../flags.ts';
import { type ApprovalFlags, confirm } from '../terminal/confirm.ts';
import { printCreated, printLines, printObject, resourceName } from '../terminal/print.ts';
import { oneLine } from '../terminal/text.ts';
import { backedUpCluster, followBackup } from './backup-progress.ts';
import { untilGone } from './follow.ts';
import { find, findCluster, listAll, openSession, type Session } from './session.ts';

export interface BackupFlags extends WriteFlags {
  readonly name?: string;
  readonly policy?: string;
  readonly method?: string;
  readonly retentionPeriod?: string;
  readonly deletionPolicy?: 'Delete' | 'Retain';
  readonly wait: boolean;
}

export interface DeleteBackupFlags extends WriteFlags, ApprovalFlags {
  readonly name?: readonly string[];
  readonly wait: boolean;
}

export async function backUp(name: string, flags: BackupFlags): Promise<void> {
  const session = await openSession(flags);
  const { client, namespace } = session;
  const [cluster, components, policies] = await Promise.all([
    findCluster(session, name),
    listAll(client, Component, { namespace, labelSelector: `${LABEL.cluster}=${name}` }),
    listAll(client, BackupPolicy, { namespace }),
  ]);
  const { policy: backupPolicyName, method: backupMethod, retentionPeriod, deletionPolicy } = flags;
  const backupName = flags.name ?? `${name}-${new Date().toISOString().replaceAll(/\D/g, '').slice(0, 14)}`;
  const order = { backupName, backupPolicyName, backupMethod, retentionPeriod, deletionPolicy };
  const wanted = expectValid(orderBackup(cluster, components, policies, order));
  expectValid(check(backupSchema, wanted));
  if (flags.dryRun === 'client') return printCreated(wanted, flags);

  const policy = policies.find(({ metadata }) => metadata.name === wanted.spec.backupPolicyName);
  await expectRepository(session, policy?.spec.backupRepoName);
  const backup = await client.create(Backup, wanted, { dryRun: isDryRun(flags) });
  const follows = flags.wait && !isDryRun(flags);
  const printsEnd = follows && flags.output !== 'name' ? flags.output : undefined;
  if (!printsEnd) await printCreated(backup, flags);
  if (!follows) return;
  const ended = await followBackup(session, backup);
  if (printsEnd) return printObject(ended, printsEnd);
  console.error(`To restore it: ${session.suggest(`restore NEW-NAME --backup ${backupName}`)}`);
}

/** The operator would wait ten minutes for one to appear. A user who may not list repositories is left to that. */
async function expectRepository({ client }: Session, name: string | undefined): Promise<void> {
  try {
    expectValid(chooseRepository(await client.list(BackupRepo), name));
  } catch (error) {
    if (!isApiError(error, 403)) throw error;
  }
}

export async function deleteBackups(operands: readonly string[], flags: DeleteBackupFlags): Promise<void> {
  const names = flags.name ?? [...new Set(operands)];
  if (names.length === 0) throw new Error('name at least one Backup');
  const session = await openSession(flags);
  const backups = await Promise.all(names.map((name) => find(session, Backup, name)));
  const all = await session.client.list(Backup, { namespace: session.namespace });
  const staying = all.filter(({ metadata }) => !names.includes(metadata.name));
  for (const backup of backups) {
    const { name } = backup.metadata;
    if (flags.name && operands.some((cluster) => cluster !== backedUpCluster(backup)))
      throw new Error(`Backup ${name} is not of Cluster ${operands.join(' ')}`);
    console.error(`This deletes Backup ${name}. Its data ${fateOf(backup, staying)}.`);
  }
  if (isDryRun(flags)) return printLines(backups.map((backup) => `${resourceName(backup)} deleted (dry run)`));
  await confirm('Go on?', flags);
  for (const { metadata } of backups) await session.client.delete(Backup, metadata, { uid: metadata.uid });
  for (const backup of backups) {
    if (flags.wait) await untilGone(session, Backup, backup, deletionProgress, 'The deletion goes on.');
    printLines([`${resourceName(backup)} ${flags.wait ? 'deleted' : 'is being deleted'}`]);
  }
}

function fateOf(backup: Backup, staying: readonly Backup[]): string {
  if (keepsData(backup)) return 'stays in the repository';
  const { backupRepoName, path } = backup.status ?? {};
  const twin = staying.find(({ status }) => path && status?.path === path && status.backupRepoName === backupRepoName);
  return twin
    ? `stays in the repository, as Backup ${twin.metadata.name} stands for it too`
    : 'is deleted from the repository for good, unless another namespace has imported it';
}

/** Throws if the operator cannot delete its data. */
function deletionProgress({ metadata: { name }, status }: Backup): string {
  const failure = status?.deletionFailureReason;
  if (failure) throw new Error(`Backup ${name} is still there: ${oneLine(failure)}`);
  return `Backup ${name}: ${oneLine(status?.message) || 'Deleting'}`;
}
