// Finds the operator that is running in the sandbox, and reads what it uses.
import { Pod } from '../src/api/core.ts';
import { isReady } from '../src/api/pod-state.ts';
import { operatorSelector } from '../src/cli/install-release.ts';
import { client } from '../test/support/sandbox.ts';

const KNOWN = [
  { name: 'Keelson', labelSelector: operatorSelector, metricsPort: 'http' },
  {
    name: 'KubeBlocks',
    labelSelector: 'app.kubernetes.io/name=kubeblocks,app.kubernetes.io/component=apps',
    metricsPort: 'metrics',
  },
] as const;

export type Operator = (typeof KNOWN)[number] & { readonly pod: Pod };

export async function findOperator(): Promise<Operator> {
  for (const known of KNOWN) {
    const pod = (await client.list(Pod, { labelSelector: known.labelSelector })).find(isReady);
    if (pod) return { ...known, pod };
  }
  throw new Error(
    'neither Keelson nor KubeBlocks is ready in the sandbox; install Keelson with: bin/keelson sandbox up',
  );
}

/** Prometheus' standard process metrics, fetched through the API server. */
export async function usageOf({ pod: { metadata, spec }, metricsPort }: Operator) {
  const port = spec?.containers[0]?.ports?.find(({ name }) => name === metricsPort)?.containerPort;
  const path = `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}:${port}/proxy/metrics`;
  const metrics = await client.requestText({ verb: 'get', kind: 'Metrics', path });
  const read = (metric: string) => Number(new RegExp(`^${metric} (\\S+)$`, 'm').exec(metrics)?.[1]);
  return {
    at: Date.now(),
    cpuMs: 1000 * read('process_cpu_seconds_total'),
    mebibytes: read('process_resident_memory_bytes') / 2 ** 20,
  };
}
