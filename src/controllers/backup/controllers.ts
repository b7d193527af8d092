// The controllers of backups and restores, and the caches that they need.
import { BACKUP_LABEL } from '../../api/backup-labels.ts';
import { keyOf } from '../../api/kind.ts';
import { Backup, BackupPolicy, BackupRepo, BackupSchedule, Restore } from '../../api/kinds.ts';
import type { ControllerFactory } from '../controller.ts';
import type { Store } from '../store.ts';
import { backupController } from './backups.ts';
import { policyClusterOf, policyController } from './policies.ts';
import { RepositoryClaim, repositoryController } from './repositories.ts';
import { restoreController } from './restores.ts';
import { scheduleController } from './schedules.ts';
import { watchTasks } from './tasks.ts';

export const BACKUP_CONTROLLERS: readonly ControllerFactory[] = [
  repositoryController,
  policyController,
  scheduleController,
  backupController,
  restoreController,
];

const ifAny = (key: string | undefined): string[] => (key ? [key] : []);

export function watchBackups(store: Store): void {
  store.watch(BackupRepo);
  store.watch(RepositoryClaim, { labelSelector: BACKUP_LABEL.repository });
  store.watch(BackupPolicy, { indexes: { cluster: (policy) => [policyClusterOf(policy)] } });
  store.watch(BackupSchedule, {
    indexes: { policy: ({ metadata, spec }) => [keyOf({ ...metadata, name: spec.backupPolicyName })] },
  });
  store.watch(Backup, {
    indexes: {
      repository: ({ status }) => ifAny(status?.backupRepoName),
      clusterUid: ({ status }) => ifAny(status?.contents?.clusterUID),
      scheduleEntry: ({ metadata }) => ifAny(metadata.labels?.[BACKUP_LABEL.scheduleEntry]),
    },
  });
  store.watch(Restore, {
    indexes: {
      reading: ({ spec, status }) => (status?.phase === 'Running' && !status.filledClaims ? [keyOf(spec.backup)] : []),
    },
  });
  watchTasks(store);
}
