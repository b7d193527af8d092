// Rows 10 and 11: the largest sharding beside one a tenth of its size, and a small Cluster that is created meanwhile.
// They run on simulated nodes, with an API server of their own.
import { setTimeout as delay } from 'node:timers/promises';
import { Claim, ConfigMap, Pod, Secret, Service } from '../src/api/core.ts';
import type { Kind } from '../src/api/kind.ts';
import { Cluster, Component } from '../src/api/kinds.ts';
import { LABEL } from '../src/api/labels.ts';
import { Cache } from '../src/kube/cache.ts';
import { shardedCluster, startSimulation } from '../test/support/simulation.ts';
import { eventually } from '../test/support/wait.ts';
import type { Result, Sample } from './report.ts';

const REMOVED = 64;

const NEWCOMERS = 5;

type Simulation = Awaited<ReturnType<typeof startSimulation>>;

/** Creates small Clusters in turn for as long as the operator is busy, and times each until its three pods exist. */
async function timeNewcomers({ client, signal }: Simulation, isBusy: () => boolean, pauseMs: number) {
  const names = Array.from({ length: NEWCOMERS }, (_, index) => `newcomer-${index}`);
  const pods = new Cache(client, Pod, { labelSelector: `${LABEL.cluster} in (${names.join()})` });
  await pods.start(signal);
  const samples: Sample[] = [];
  for (const name of names) {
    if (!isBusy()) break;
    await delay(pauseMs);
    const start = performance.now();
    await client.apply(Cluster, shardedCluster(name, { shards: 1 }));
    const exist = () => pods.list().length === 3 * (samples.length + 1);
    await eventually(`the pods of ${name}`, exist, { seconds: 600, intervalMs: 10 });
    if (isBusy()) samples.push({ ms: performance.now() - start });
  }
  return samples;
}

async function trial(shards: number) {
  const simulation = await startSimulation();
  const { client } = simulation;
  const scaleTo = async (count: number) => {
    const start = performance.now();
    const { metadata } = await client.apply(Cluster, shardedCluster('wide', { shards: count }));
    const isDone = ({ status }: Cluster) =>
      status?.phase === 'Running' && status.observedGeneration === metadata.generation;
    await eventually(`${count} shards`, async () => isDone(await client.get(Cluster, metadata)), { seconds: 1800 });
    return { ms: performance.now() - start };
  };
  try {
    let isBusy = true;
    const [created, newcomers] = await Promise.all([
      scaleTo(shards).finally(() => (isBusy = false)),
      // A pause in proportion to the size spreads them over the creation.
      timeNewcomers(simulation, () => isBusy, 2 * shards),
    ]);
    const removed = await scaleTo(shards - REMOVED);
    let largest = 0;
    for (const kind of [Cluster, Component, Pod, Claim, Service, Secret, ConfigMap] as Kind[]) {
      await client.snapshot(kind, {}, (object) => (largest = Math.max(largest, JSON.stringify(object).length)));
    }
    return { created, newcomers, removed, largest, memory: simulation.peakMemory() };
  } finally {
    await simulation.stop();
  }
}

export async function* measureShards(shards: number): AsyncGenerator<Result> {
  const tenth = Math.max(REMOVED + 1, Math.round(shards / 10));
  const [small, large] = [await trial(tenth), await trial(shards)];
  const name = `${tenth} shards`;
  const note = `operator's peak memory ${Math.round(large.memory / 2 ** 20)} MiB; largest object ${(large.largest / 1024).toFixed(1)} KiB`;
  yield {
    row: 10,
    work: `Create ${shards} shards of 3 pods (one trial)`,
    samples: [large.created],
    beside: { name, samples: [small.created] },
    note,
  };
  yield {
    row: 10,
    work: `Remove ${REMOVED} of them (one trial)`,
    samples: [large.removed],
    beside: { name, samples: [small.removed] },
  };
  yield {
    row: 11,
    work: `One more Cluster while ${shards} shards are created → its pods exist`,
    samples: large.newcomers,
  };
}
