// Provides, expands and deletes the sandbox's volumes. Each is a directory, whose size is recorded but not enforced.
import { chmod, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { IPersistentVolume } from 'kubernetes-models/v1';
import { Claim, defineKind, type Model, StorageClass } from '../api/core.ts';
import { keyOf, refOf, type KubeObject } from '../api/kind.ts';
import { Cache } from '../kube/cache.ts';
import type { Client } from '../kube/client.ts';
import { connect } from '../kube/connect.ts';
import { messageOf } from '../api/problems.ts';
import { WorkQueue } from '../kube/queue.ts';
import { kubeconfigPath, stateDirectory } from './paths.ts';

type PersistentVolume = Model<IPersistentVolume>;
const PersistentVolume = defineKind<PersistentVolume>('v1', 'PersistentVolume', 'persistentvolumes', false);

const provisioner = 'sandbox.keelson.dev/directory';
const wantedFrom = 'volume.kubernetes.io/storage-provisioner';
const provisionedBy = 'pv.kubernetes.io/provisioned-by';

// A local volume must name its nodes. These terms match them all, simulated ones included.
const everyNode = (['Exists', 'DoesNotExist'] as const).map((operator) => ({
  matchExpressions: [{ key: 'kubernetes.io/hostname', operator }],
}));

function directoryOf(volumeName: string): string {
  return join(stateDirectory, 'volumes', volumeName);
}

async function provision(client: Client, { metadata, spec }: Claim): Promise<void> {
  const name = `pvc-${metadata.uid}`;
  const storageClass = await client.get(StorageClass, { name: spec?.storageClassName ?? '' });
  await mkdir(directoryOf(name), { recursive: true });
  await chmod(directoryOf(name), 0o777);
  await client.apply(PersistentVolume, {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name, annotations: { [provisionedBy]: provisioner } },
    spec: {
      accessModes: spec?.accessModes,
      capacity: spec?.resources?.requests,
      storageClassName: spec?.storageClassName,
      persistentVolumeReclaimPolicy: storageClass?.reclaimPolicy,
      claimRef: { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
      // Unlike a hostPath, a local volume is given to the pod's fsGroup.
      local: { path: directoryOf(name) },
      nodeAffinity: { required: { nodeSelectorTerms: everyNode } },
    },
  });
}

async function serveClaim(client: Client, claim: Claim): Promise<void> {
  const { metadata, spec, status } = claim;
  if (metadata.annotations?.[wantedFrom] !== provisioner || metadata.deletionTimestamp) return;
  if (!spec?.volumeName) return provision(client, claim);

  // The API server writes both sizes in one canonical form.
  const capacity = { storage: spec.resources?.requests?.storage };
  if (status?.phase !== 'Bound' || status.capacity?.storage === capacity.storage) return;
  await client.patch(PersistentVolume, { name: spec.volumeName }, { spec: { capacity } });
  await client.patch(Claim, metadata, { status: { capacity } }, { subresource: 'status' });
}

async function reclaim(client: Client, { metadata, spec, status }: PersistentVolume): Promise<void> {
  if (metadata.annotations?.[provisionedBy] !== provisioner) return;
  if (status?.phase !== 'Released' || spec?.persistentVolumeReclaimPolicy !== 'Delete') return;
  await rm(directoryOf(metadata.name), { recursive: true, force: true });
  await client.delete(PersistentVolume, metadata, { uid: metadata.uid });
}

async function follow<T extends KubeObject>(cache: Cache<T>, work: (object: T) => Promise<void>): Promise<void> {
  const queue = new WorkQueue({
    name: cache.kind.plural,
    workers: 16,
    async handle(key) {
      const object = cache.get(refOf(key));
      if (object) await work(object);
    },
    onError: (key, error) => console.error(`${cache.kind.kind} ${key}: ${messageOf(error)}`),
  });
  cache.onChange((object) => object && queue.add(keyOf(object.metadata)));
  queue.start();
  await cache.start(new AbortController().signal);
}

/** Goes on for as long as the process does. */
export async function provisionVolumes(): Promise<void> {
  const client = await connect({ kubeconfig: kubeconfigPath });
  await Promise.all([
    follow(new Cache(client, Claim), (claim) => serveClaim(client, claim)),
    follow(new Cache(client, PersistentVolume), (volume) => reclaim(client, volume)),
  ]);
}
