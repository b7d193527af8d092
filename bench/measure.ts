// What every scenario is given and returns, and the clocks that they share.
import { loadavg } from 'node:os';
import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { Cluster } from '../src/api/kinds.ts';
import { messageOf } from '../src/api/problems.ts';
import { Cache } from '../src/kube/cache.ts';
import { countWrites, writesSince, type WriteCounts } from '../test/support/api-writes.ts';
import { describeCluster } from '../test/support/clusters.ts';
import { mainContainerOf } from '../test/support/pods.ts';
import { client, type Located } from '../test/support/sandbox.ts';
import { eventually } from '../test/support/wait.ts';
import type { BenchedEngine } from './engine.ts';
import type { Operator } from './operator.ts';
import type { Result, Sample, Trial } from './report.ts';

export interface Settings {
  readonly rows: readonly number[];
  readonly repeats: number;
  readonly members: number;
  readonly fleet: number;
  readonly idleSeconds: number;
  readonly keys: number;
  readonly backupMegabytes: number;
  readonly floor: boolean;
  /** How long one step may take before it counts as failed. */
  readonly stepSeconds: number;
}

export interface Bench extends Settings {
  readonly operator: Operator;
  /** Empty at first, and deleted afterwards. */
  readonly namespace: string;
}

export interface Context extends Bench {
  readonly engine: BenchedEngine;
}

export type Scenario = (context: Context) => AsyncGenerator<Result>;

export async function repeat<T>(times: number, trial: (round: number) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (let round = 0; round < times; round++) results.push(await trial(round));
  return results;
}

/** A step that fails is a result too. Its whole error goes to the console, and the first line into the table. */
export async function attempt(step: () => Promise<Sample>): Promise<Trial> {
  try {
    return { ...(await step()), load: loadavg()[0] };
  } catch (error) {
    console.error(messageOf(error));
    return { failure: messageOf(error).split('\n')[0] ?? '' };
  }
}

export const totalOf = (writes: WriteCounts): number => Object.values(writes).reduce((sum, count) => sum + count, 0);

/** `work` returns the moment at which it was done, in epoch milliseconds. */
export async function timed(work: () => Promise<number>): Promise<Sample> {
  const before = await countWrites();
  const start = Date.now();
  const ms = (await work()) - start;
  return { ms, writes: totalOf(await writesSince(before)) };
}

/** Every state of a Cluster from now on. A cache outlasts any one watch, as a slow step does. */
async function followCluster({ namespace, name }: Located) {
  const changes: { object: Cluster; at: number }[] = [];
  const [cache, stop] = [new Cache(client, Cluster, { namespaces: [namespace] }), new AbortController()];
  cache.onChange((object) => object?.metadata.name === name && changes.push({ object, at: Date.now() }));
  await cache.start(stop.signal);
  return { changes, [Symbol.dispose]: () => stop.abort() };
}

/**
 * From a write to a Cluster until a watch shows it Running at that generation. An operator is not taken at its word:
 * if `isDone` does not hold by then, the clock runs until it does.
 */
export async function timeToRunning(
  { stepSeconds }: Settings,
  cluster: Located,
  write: () => Promise<Cluster>,
  isDone: () => Promise<boolean>,
): Promise<Sample> {
  using watch = await followCluster(cluster);
  return await timed(async () => {
    const { generation = 0 } = (await write()).metadata;
    const isRunning = ({ status }: Cluster) =>
      status?.phase === 'Running' && (status.observedGeneration ?? 0) >= generation;
    let refutedAt = 0;
    const check = async () => {
      const { changes } = watch;
      const running = changes[changes.findLastIndex(({ object }) => !isRunning(object)) + 1];
      if (!running) return undefined;
      const askedAt = Date.now();
      if (await isDone().catch(() => false)) return Math.max(running.at, refutedAt);
      refutedAt = askedAt;
      await delay(200);
      return undefined;
    };
    const explain = () => describeCluster(cluster);
    return eventually('the Cluster to be Running and serving', check, {
      seconds: stepSeconds,
      intervalMs: 10,
      explain,
    });
  });
}

/** When the container runtime took in the pod's first matching line after `since`. */
export function whenLogged(pod: Located, pattern: RegExp, since = 0): Promise<number> {
  return eventually(`${pod.name} to log ${pattern}`, async () => {
    const [container, signal] = [await mainContainerOf(pod), AbortSignal.timeout(150_000)];
    const input = await client.logs(pod, { container, follow: true, timestamps: true, signal });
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
