// Keelson against a real API server whose nodes are simulated: every pod becomes ready at once and runs nothing.
// It shows what the controllers do at sizes that no test machine could run, and nothing about any engine.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { defineKind, Pod } from '../../src/api/core.ts';
import { crdOf } from '../../src/api/crd.ts';
import { ComponentDefinition, ShardingDefinition } from '../../src/api/kinds.ts';
import { SERVED } from '../../src/api/served.ts';
import { Cache } from '../../src/kube/cache.ts';
import type { Client } from '../../src/kube/client.ts';
import { connect } from '../../src/kube/connect.ts';
import { type ApiServer, startApiServer } from './api-server.ts';

const Crd = defineKind('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'customresourcedefinitions', false);
export const command = new URL('../../bin/keelson', import.meta.url).pathname;

/** The API server, Keelson's kinds and the nodes, with no operator. */
export async function startControlPlane(serverFlags: readonly string[] = []) {
  // No controller runs that would take this plugin's finalizer off a deleted claim.
  const server = await startApiServer([
    '--disable-admission-plugins=StorageObjectInUseProtection',
    '--allow-privileged',
    ...serverFlags,
  ]);
  const client = await connect({ kubeconfig: server.kubeconfig });
  const stopping = new AbortController();
  await Promise.all(SERVED.map((served) => client.create(Crd, crdOf(served))));
  // Listing retries until the CRDs are served.
  await Promise.all(
    SERVED.map(({ kind }) => new Cache(client, kind, { labelSelector: 'none' }).start(stopping.signal)),
  );
  await simulateNodes(await connect({ kubeconfig: server.kubeconfig }), stopping.signal);
  const stop = () => (stopping.abort(), server.stop());
  return { client, server, kubeconfig: server.kubeconfig, signal: stopping.signal, stop };
}

/** `identify` gives the operator's kubeconfig. By default it is an administrator. */
export async function startSimulation(identify = async (server: ApiServer) => server.kubeconfig) {
  const { client, server, kubeconfig, signal, stop } = await startControlPlane();
  await installDefinitions(client);

  const identity = await identify(server);
  const launch = () => {
    const flags = ['--kubeconfig', identity, '--log-level', 'error'];
    // With its old name, a new process takes the lease back at once.
    return spawn(process.execPath, [command, 'operator', ...flags], {
      stdio: 'inherit',
      env: { ...process.env, POD_NAME: 'simulated' },
    });
  };
  let operator = launch();
  const kill = async () => operator.kill('SIGKILL') && (await once(operator, 'exit'));
  return {
    client,
    kubeconfig,
    signal,
    peakMemory: () => 1024 * Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${operator.pid}/status`, 'utf8'))?.[1]),
    async restartOperator() {
      await kill();
      operator = launch();
    },
    async stop() {
      await kill();
      await stop();
    },
  };
}

const definitions = [
  [
    ComponentDefinition,
    {
      podManagementPolicy: 'Parallel',
      systemAccounts: [{ name: 'default', initAccount: true }],
      runtime: {
        containers: [{ name: 'main', image: 'simulated', volumeMounts: [{ name: 'data', mountPath: '/data' }] }],
      },
    },
  ],
  [
    ShardingDefinition,
    {
      template: { compDef: 'simulated' },
      provisionStrategy: 'Parallel',
      updateStrategy: 'Parallel',
      systemAccounts: [{ name: 'default', shared: true }],
    },
  ],
] as const;

/** What `shardedCluster` refers to. */
export async function installDefinitions(client: Client): Promise<void> {
  for (const [kind, spec] of definitions) {
    await client.create(kind, { apiVersion: kind.apiVersion, kind: kind.kind, metadata: { name: 'simulated' }, spec });
  }
}

export function shardedCluster(name: string, sharding: object, template: object = {}) {
  const volumeClaimTemplates = [{ name: 'data', spec: { resources: { requests: { storage: '1Gi' } } } }];
  return {
    apiVersion: 'apps.kubeblocks.io/v1',
    kind: 'Cluster',
    metadata: { name, namespace: 'default' },
    spec: {
      terminationPolicy: 'Delete',
      shardings: [
        {
          name: 'shard',
          shardingDef: 'simulated',
          template: { replicas: 3, volumeClaimTemplates, ...template },
          ...sharding,
        },
      ],
    },
  };
}

async function simulateNodes(client, signal) {
  const pods = new Cache(client, Pod, { trim: ({ apiVersion, kind, metadata }) => ({ apiVersion, kind, metadata }) });
  const status = { phase: 'Running', podIP: '127.0.0.1', conditions: [{ type: 'Ready', status: 'True' }] };
  pods.onChange((current, previous) => {
    if (!current || current.metadata.uid === previous?.metadata.uid) return;
    // The pod can be gone again by now.
    client.patch(Pod, current.metadata, { status }, { subresource: 'status', timeoutMs: 600_000 }).catch(() => {});
  });
  await pods.start(signal);
}
