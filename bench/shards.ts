// Row 10: the largest sharding beside one a tenth of its size, on simulated nodes and an API server of its own.
import { Claim, ConfigMap, Pod, Secret, Service } from '../src/api/core.ts';
import type { Kind } from '../src/api/kind.ts';
import { Cluster, Component } from '../src/api/kinds.ts';
import { shardedCluster, startSimulation } from '../test/support/simulation.ts';
import { eventually } from '../test/support/wait.ts';
import type { Result } from './report.ts';

const REMOVED = 64;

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
    const [created, removed] = [await scaleTo(shards), await scaleTo(shards - REMOVED)];
    let largest = 0;
    for (const kind of [Cluster, Component, Pod, Claim, Service, Secret, ConfigMap] as Kind[]) {
      await client.snapshot(kind, {}, (object) => (largest = Math.max(largest, JSON.stringify(object).length)));
    }
    return { created, removed, largest, memory: simulation.peakMemory() };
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
}
