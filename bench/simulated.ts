// Rows 7 and 8 on a fleet whose pods run nothing: no scheduler takes them, and the benchmark reports each one ready.
import { Pod } from '../src/api/core.ts';
import { Cluster, ComponentDefinition } from '../src/api/kinds.ts';
import { Cache } from '../src/kube/cache.ts';
import { countWrites, writesSince } from '../test/support/api-writes.ts';
import { createCluster } from '../test/support/clusters.ts';
import { client } from '../test/support/sandbox.ts';
import { eventually } from '../test/support/wait.ts';
import { idle, inParallel, untilQuiet } from './fleet.ts';
import { attempt, totalOf, type Bench } from './measure.ts';
import { usageOf } from './operator.ts';
import type { Result } from './report.ts';

/** What the benchmark and Kubernetes' own controllers write. */
const NOT_THE_OPERATOR =
  / (pods\/status|poddisruptionbudgets\/status|endpoints|endpointslices|ipaddresses)$|^POST clusters$/;

export async function* simulatedFleet(bench: Bench): AsyncGenerator<Result> {
  const { namespace, fleet, rows } = bench;
  const stop = new AbortController();
  await define(namespace);
  try {
    await reportPodsReady(namespace, stop.signal);
    yield await create(bench, stop.signal);
    if (!rows.includes(8)) return;
    await untilQuiet();
    yield await idle(bench, `${fleet} Clusters on simulated nodes`);
  } finally {
    stop.abort();
    // Either operator keeps it until the last of its Clusters has gone.
    await client.delete(ComponentDefinition, { name: namespace });
  }
}

async function define(name: string): Promise<void> {
  const { apiVersion, kind } = ComponentDefinition;
  await client.create(ComponentDefinition, {
    apiVersion,
    kind,
    metadata: { name, annotations: { 'kubeblocks.io/crd-api-version': apiVersion } },
    spec: {
      serviceVersion: '1.0.0',
      podManagementPolicy: 'Parallel',
      systemAccounts: [{ name: 'default', initAccount: true }],
      services: [{ name: 'default', spec: { ports: [{ name: 'main', port: 80 }] } }],
      runtime: { schedulerName: 'nobody', containers: [{ name: 'main', image: 'simulated:1' }] },
    },
  });
  const isAvailable = async () => (await client.get(ComponentDefinition, { name }))?.status?.phase === 'Available';
  await eventually('the definition to be Available', isAvailable);
}

async function reportPodsReady(namespace: string, signal: AbortSignal): Promise<void> {
  const pods = new Cache(client, Pod, { namespaces: [namespace] });
  pods.onChange((pod, previous) => {
    if (!pod || pod.metadata.uid === previous?.metadata.uid) return;
    const now = new Date().toISOString();
    const running = { ready: true, restartCount: 0, imageID: '', state: { running: { startedAt: now } } };
    const status = {
      phase: 'Running',
      conditions: ['ContainersReady', 'Ready'].map((type) => ({ type, status: 'True', lastTransitionTime: now })),
      containerStatuses: pod.spec?.containers.map(({ name, image }) => ({ name, image, ...running })),
    };
    client.patch(Pod, pod.metadata, { status }, { subresource: 'status', timeoutMs: 600_000 }).catch(console.error);
  });
  await pods.start(signal);
}

async function create({ namespace, fleet, operator, stepSeconds }: Bench, signal: AbortSignal): Promise<Result> {
  const running = new Set<string>();
  let lastAt = 0;
  const clusters = new Cache(client, Cluster, { namespaces: [namespace] });
  clusters.onChange((cluster) => {
    if (cluster?.status?.phase !== 'Running' || running.has(cluster.metadata.name)) return;
    running.add(cluster.metadata.name);
    lastAt = Date.now();
  });
  await clusters.start(signal);

  const [writesBefore, before] = [await countWrites(), await usageOf(operator)];
  let [latest, peak] = [before, before.mebibytes];
  const isDone = async () => {
    const all = running.size === fleet;
    latest = await usageOf(operator);
    peak = Math.max(peak, latest.mebibytes);
    return all;
  };
  const sample = await attempt(async () => {
    const spec = { componentSpecs: [{ name: 'main', componentDef: namespace, replicas: 3 }] };
    const names = Array.from({ length: fleet }, (_, index) => `simulated-${index}`);
    const start = Date.now();
    await inParallel(16, names, (name) => createCluster({ namespace, name }, spec));
    await eventually('every Cluster to be Running', isDone, { seconds: stepSeconds, intervalMs: 1000 });
    const writes = Object.entries(await writesSince(writesBefore)).filter(([key]) => !NOT_THE_OPERATOR.test(key));
    return { ms: lastAt - start, writes: totalOf(Object.fromEntries(writes)) };
  });
  const cpu = ((latest.cpuMs - before.cpuMs) / 1000).toFixed(1);
  const note = `${running.size} Running; ${cpu} s of CPU; peak memory ${peak.toFixed(0)} MiB`;
  return { row: 7, work: `${fleet} Clusters of three pods on simulated nodes → all Running`, samples: [sample], note };
}
