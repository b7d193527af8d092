// The sandbox's API server, which is all that test code on the host ever dials, and namespaces in it.
import { defineKind, Namespace } from '../../src/api/core.ts';
import type { KubeObject } from '../../src/api/kind.ts';
import { Cluster } from '../../src/api/kinds.ts';
import { connect } from '../../src/kube/connect.ts';
import { kubeconfigPath } from '../../src/sandbox/index.ts';
import { eventually } from './wait.ts';

export const client = await connect({ kubeconfig: kubeconfigPath });

/** A namespaced object's address. */
export interface Located {
  readonly namespace: string;
  readonly name: string;
}

const ServiceAccount = defineKind('v1', 'ServiceAccount', 'serviceaccounts');
export const Quota = defineKind<KubeObject & { spec: object; status?: { used?: object } }>(
  'v1',
  'ResourceQuota',
  'resourcequotas',
);

export const uniqueName = (prefix: string): string => `${prefix}-${crypto.randomUUID().slice(0, 6)}`;

/** Returns once the namespace accepts pods, which must meet the `restricted` Pod Security level. */
export async function createNamespace(name: string): Promise<void> {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await client.create(Namespace, { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } });
  await eventually(`the default account of ${name}`, () =>
    client.get(ServiceAccount, { namespace: name, name: 'default' }),
  );
}

/** Keeps deleted pods from coming back, until the returned function is called. */
export async function blockNewPods(namespace: string): Promise<() => Promise<unknown>> {
  const metadata = { namespace, name: 'no-new-pods' };
  await client.create(Quota, { apiVersion: 'v1', kind: Quota.kind, metadata, spec: { hard: { pods: '0' } } });
  await eventually('the quota to be in force', async () => (await client.get(Quota, metadata))?.status?.used);
  return () => client.delete(Quota, metadata);
}

/** Returns once its Clusters are gone, so that their servers take no CPU from what runs next. */
export async function deleteNamespace(name: string): Promise<void> {
  const clusters = () => client.list(Cluster, { namespace: name });
  for (const { metadata, spec } of await clusters()) {
    if (spec.terminationPolicy === 'DoNotTerminate') {
      await client.patch(Cluster, metadata, { spec: { terminationPolicy: 'Delete' } });
    }
    await client.delete(Cluster, metadata);
  }
  await eventually(`the Clusters of ${name} to go`, async () => (await clusters()).length === 0, {
    seconds: 500,
    intervalMs: 500,
  });
  await client.delete(Namespace, { name });
}
