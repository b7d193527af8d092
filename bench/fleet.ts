// Rows 8 and 12, on a fleet of Clusters: what the operator costs when idle, and how quick the command is.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Pod } from '../src/api/core.ts';
import { Cluster } from '../src/api/kinds.ts';
import { kubeconfigPath, toolPath } from '../src/sandbox/index.ts';
import { packageDirectory } from '../src/sandbox/paths.ts';
import { run, type Argv } from '../src/sandbox/programs.ts';
import { countWrites, writesSince } from '../test/support/api-writes.ts';
import { createCluster, untilPhase } from '../test/support/clusters.ts';
import { client } from '../test/support/sandbox.ts';
import { eventually } from '../test/support/wait.ts';
import { repeat, totalOf, type Bench, type Context, type Scenario } from './measure.ts';
import { usageOf } from './operator.ts';
import type { Result, Sample } from './report.ts';

export const fleet: Scenario = async function* (context) {
  const { namespace, rows } = context;
  const running = rows.includes(8) ? await startMembers(context) : 0;
  await addStopped(context, context.fleet - running);
  await untilQuiet();
  if (rows.includes(8)) {
    const members = (await client.list(Pod, { namespace })).length;
    const stopped = Math.max(0, context.fleet - running);
    yield await idle(context, `${context.engine.title}, ${members} real members and ${stopped} stopped Clusters`);
  }
  if (!rows.includes(12)) return;

  const keelson = [process.execPath, join(packageDirectory, 'bin/keelson')] as const;
  const target = [`--kubeconfig=${kubeconfigPath}`, `--namespace=${namespace}`];
  const kubectl = await toolPath('kubectl');
  const count = (await client.list(Cluster, { namespace })).length;
  yield await race(context, '`keelson --help`', [...keelson, '--help'], 'bare Node', [process.execPath, '--eval=0']);
  yield await race(
    context,
    `\`keelson cluster list\` of ${count}`,
    [...keelson, 'cluster', 'list', ...target],
    '`kubectl get`',
    [kubectl, 'get', 'clusters', ...target],
  );
};

/** Two Clusters at a time, which keeps two cores busy and no server waiting long for its peers. Returns how many. */
async function startMembers({ engine, namespace, members, stepSeconds }: Context): Promise<number> {
  const names = Array.from({ length: Math.ceil(members / 3) }, (_, index) => `running-${index}`);
  await inParallel(2, names, async (name) => {
    await createCluster({ namespace, name }, engine.spec(engine.smallest));
    await untilPhase({ namespace, name }, 'Running', { seconds: stepSeconds });
  });
  return names.length;
}

async function addStopped({ engine, namespace }: Context, count: number): Promise<void> {
  const { componentSpecs = [], ...rest } = engine.spec();
  const spec = { ...rest, componentSpecs: componentSpecs.map((component) => ({ ...component, stop: true })) };
  const names = Array.from({ length: count }, (_, index) => `stopped-${index}`);
  await inParallel(16, names, (name) => createCluster({ namespace, name }, spec));
  const isSettled = ({ status }: Cluster) => status?.phase === 'Running' || status?.phase === 'Stopped';
  await eventually('the fleet to settle', async () => (await client.list(Cluster, { namespace })).every(isSettled), {
    seconds: 600,
    intervalMs: 2000,
  });
}

export async function inParallel<T>(
  width: number,
  items: readonly T[],
  work: (item: T) => Promise<unknown>,
): Promise<void> {
  const queue = items.values();
  const worker = async () => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: width }, worker));
}

/** An operator that is never quiet is measured all the same, after a while. */
export async function untilQuiet(): Promise<void> {
  const isQuiet = async () => {
    const before = await countWrites();
    await delay(3000);
    return totalOf(await writesSince(before)) === 0;
  };
  await eventually('the API server to be quiet', isQuiet, { seconds: 60 }).catch(() => console.error('Writes go on'));
}

export async function idle({ idleSeconds, operator }: Bench, fleet: string): Promise<Result> {
  const writesBefore = await countWrites();
  const before = await usageOf(operator);
  await delay(idleSeconds * 1000);
  const after = await usageOf(operator);
  const writes = await writesSince(writesBefore);
  const percent = (100 * (after.cpuMs - before.cpuMs)) / (after.at - before.at);
  const kinds = Object.entries(writes).map(([key, count]) => `; ${count} ${key}`);
  return {
    row: 8,
    work: `Idle for ${idleSeconds} s: ${fleet}`,
    samples: [],
    note: `operator at ${percent.toFixed(1)}% of a core and ${after.mebibytes.toFixed(0)} MiB; ${totalOf(writes)} API writes${kinds.join('')}`,
  };
}

/** The two commands take turns, after one run of each that fills their caches. */
async function race({ repeats }: Context, work: string, ours: Argv, name: string, theirs: Argv): Promise<Result> {
  async function time(command: Argv): Promise<Sample> {
    const start = performance.now();
    await run(command);
    return { ms: performance.now() - start };
  }
  const rounds = (
    await repeat(1 + repeats, async () => ({ ours: await time(ours), theirs: await time(theirs) }))
  ).slice(1);
  return {
    row: 12,
    work,
    samples: rounds.map((round) => round.ours),
    beside: { name, samples: rounds.map((round) => round.theirs) },
  };
}
