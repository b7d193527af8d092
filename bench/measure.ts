// What every scenario is given and returns, and the clocks that they share.
import { createInterface } from 'node:readline';
import { Cluster } from '../src/api/kinds.ts';
import { countWrites, writesSince, type WriteCounts } from '../test/support/api-writes.ts';
import { describeCluster } from '../test/support/clusters.ts';
import { historyOf } from '../test/support/history.ts';
import { client, type Located } from '../test/support/sandbox.ts';
import { eventually } from '../test/support/wait.ts';
import type { BenchedEngine } from './engine.ts';
import type { Result, Sample } from './report.ts';

export interface Settings {
  readonly rows: readonly number[];
  readonly repeats: number;
  readonly members: number;
  readonly fleet: number;
  readonly idleSeconds: number;
  readonly keys: number;
}

export interface Context extends Settings {
  readonly engine: BenchedEngine;
  /** Empty at first, and deleted afterwards. */
  readonly namespace: string;
}

export type Scenario = (context: Context) => AsyncGenerator<Result>;

export async function repeat<T>(times: number, trial: (round: number) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (let round = 0; round < times; round++) results.push(await trial(round));
  return results;
}

export const totalOf = (writes: WriteCounts): number => Object.values(writes).reduce((sum, count) => sum + count, 0);

/** `work` returns the moment at which it was done, in epoch milliseconds. */
export async function timed(work: () => Promise<number>): Promise<Sample> {
  const before = await countWrites();
  const start = Date.now();
  const ms = (await work()) - start;
  return { ms, writes: totalOf(await writesSince(before)) };
}

/** From a write to a Cluster until a watch shows it Running at that generation. */
export async function timeToRunning(cluster: Located, write: () => Promise<Cluster>): Promise<Sample> {
  using history = await historyOf(Cluster, {
    namespace: cluster.namespace,
    fieldSelector: `metadata.name=${cluster.name}`,
  });
  return await timed(async () => {
    const { generation } = (await write()).metadata;
    const isDone = ({ status }: Cluster) => status?.phase === 'Running' && status.observedGeneration === generation;
    const done = await history
      .first(`${cluster.name} to be Running`, ({ object }) => isDone(object))
      .catch(async (cause: unknown) => {
        throw new Error(await describeCluster(cluster), { cause });
      });
    return done.at;
  });
}

/** When the container runtime took in the pod's first matching line after `since`. */
export function whenLogged(pod: Located, pattern: RegExp, since = 0): Promise<number> {
  return eventually(`${pod.name} to log ${pattern}`, async () => {
    const input = await client.logs(pod, { follow: true, timestamps: true, signal: AbortSignal.timeout(150_000) });
    try {
      for await (const line of createInterface({ input })) {
        const at = Date.parse(line.slice(0, line.indexOf(' ')));
        if (at > since && pattern.test(line)) return at;
      }
      return undefined;
    } finally {
      input.destroy();
    }
  });
}
