// What `keelson sandbox store` does.
import { BACKUP_ANNOTATION } from '../api/backup-labels.ts';
import { BackupRepo } from '../api/kinds.ts';
import { connect } from '../kube/connect.ts';
import { kubeconfigPath } from '../sandbox/index.ts';
import { repositorySpec, startStore, STORE } from '../sandbox/object-store.ts';
import { progress } from '../sandbox/progress.ts';
import { until } from '../sandbox/until.ts';

export async function offerStore(): Promise<void> {
  progress('Starting SeaweedFS');
  await startStore();
  const client = await connect({ kubeconfig: kubeconfigPath });
  const metadata = { name: 'sandbox', annotations: { [BACKUP_ANNOTATION.isDefaultRepository]: 'true' } };
  await client.apply(BackupRepo, {
    apiVersion: BackupRepo.apiVersion,
    kind: BackupRepo.kind,
    metadata,
    spec: repositorySpec(),
  });
  await until(async () => {
    const { phase, message = 'is the operator running?' } = (await client.get(BackupRepo, metadata))?.status ?? {};
    return phase === 'Ready' ? undefined : `BackupRepo ${metadata.name} is not ready: ${message}`;
  }, 120);
  const { bucket, endpoint, credential } = STORE;
  console.log(`BackupRepo ${metadata.name} is ready, and is the default.`);
  console.log(
    `Pods reach its bucket "${bucket}" at ${endpoint}, with the Secret ${credential.namespace}/${credential.name}.`,
  );
}
