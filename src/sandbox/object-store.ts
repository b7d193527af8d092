// The sandbox's S3 server, which runs only once something has asked for it.
import { fileURLToPath } from 'node:url';
import { ensureImage } from './images/catalog.ts';
import { runInside } from './inside.ts';

const namespace = 'sandbox-store';

export const STORE = {
  pod: { namespace, name: 's3-0' },
  credential: { namespace, name: 'credential' },
  endpoint: `http://s3.${namespace}.svc:8333`,
  bucket: 'backups',
} as const;

const kubectl = (words: string[], input?: string) =>
  runInside(['kubectl', `--namespace=${namespace}`, ...words], { input });

/** Returns once the bucket is there. */
export async function startStore(): Promise<void> {
  await ensureImage('chrislusf/seaweedfs:4.18');
  await kubectl(['apply', '--server-side', '-f', fileURLToPath(new URL('./sandbox-store.yaml', import.meta.url))]);
  await kubectl(['rollout', 'status', 'statefulset/s3', '--timeout=180s']);
  const shell = ['exec', '--stdin', STORE.pod.name, '--', 'weed', 'shell', '-master=127.0.0.1:9333'];
  await kubectl(shell, `s3.bucket.create -name ${STORE.bucket}\n`);
}

/** The spec of a BackupRepo in that bucket. */
export const repositorySpec = (pathPrefix?: string) => ({
  storageProviderRef: 's3-compatible',
  config: { bucket: STORE.bucket, endpoint: STORE.endpoint },
  credential: STORE.credential,
  pathPrefix,
});
