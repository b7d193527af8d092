// Runs the scenarios that need the sandbox, each in a namespace of its own.
import { Namespace } from '../src/api/core.ts';
import { messageOf } from '../src/api/problems.ts';
import { client, createNamespace, deleteNamespace, uniqueName } from '../test/support/sandbox.ts';
import { backups } from './backups.ts';
import type { BenchedEngine } from './engine.ts';
import { hbase } from './engines/hbase.ts';
import { mongodb } from './engines/mongodb.ts';
import { valkey } from './engines/valkey.ts';
import { zookeeper } from './engines/zookeeper.ts';
import { fleet } from './fleet.ts';
import { lifecycle } from './lifecycle.ts';
import type { Scenario, Settings } from './measure.ts';
import type { Operator } from './operator.ts';
import { redisShards } from './redis-shards.ts';
import type { Result } from './report.ts';
import { running } from './running.ts';
import { simulatedFleet } from './simulated.ts';

export const ENGINES: Readonly<Record<string, BenchedEngine>> = { zookeeper, valkey, mongodb };

/** The fleet is last, as its removal keeps the API server busy for a while. */
const SCENARIOS: readonly { rows: number[]; scenario: Scenario; firstEngineOnly?: boolean }[] = [
  { rows: [1, 2], scenario: lifecycle },
  { rows: [3, 4, 5, 9], scenario: running },
  { rows: [8, 12], scenario: fleet, firstEngineOnly: true },
];

/** Stands beside the engines in `--engines`, but has scenarios of its own. */
const SHARDS = { name: 'redis-shards', rows: [1, 2, 6] };
const APART = [
  { ...SHARDS, title: 'Redis shards', run: redisShards },
  { name: 'hbase', rows: [1, 2], title: 'HBase', run: hbase },
];
const NAMES = [...Object.keys(ENGINES), ...APART.map(({ name }) => name)];

export async function* runScenarios(
  settings: Settings,
  operator: Operator,
  names: readonly string[],
): AsyncGenerator<Result> {
  const stranger = names.find((name) => !NAMES.includes(name));
  if (stranger) throw new Error(`--engines: there is no "${stranger}"; choose among ${NAMES.join(', ')}`);
  if (settings.rows.includes(6) && !names.includes(SHARDS.name))
    throw new Error(`row 6 needs --engines ${SHARDS.name}`);
  const engines = names.flatMap((name) => ENGINES[name] ?? []);
  const isAsked = (rows: number[]) => rows.some((row) => settings.rows.includes(row));
  for (const { title, run } of APART.filter(({ name, rows }) => names.includes(name) && isAsked(rows))) {
    yield* inNamespace(title, (namespace) => run({ ...settings, operator, namespace }));
  }
  for (const { scenario, firstEngineOnly } of SCENARIOS.filter(({ rows }) => isAsked(rows))) {
    for (const engine of firstEngineOnly ? engines.slice(0, 1) : engines) {
      const title = `${engine.title}: the ${scenario.name} scenario`;
      yield* inNamespace(title, (namespace) => scenario({ ...settings, operator, engine, namespace }));
    }
  }
  if (settings.rows.includes(14))
    yield* inNamespace('Backups', (namespace) => backups({ ...settings, operator, namespace }));
  if (settings.rows.includes(7)) {
    yield* inNamespace('A simulated fleet', (namespace) => simulatedFleet({ ...settings, operator, namespace }));
  }
}

async function* inNamespace(title: string, run: (namespace: string) => AsyncGenerator<Result>) {
  const namespace = uniqueName('bench');
  console.error(`${title}, in namespace ${namespace}`);
  await createNamespace(namespace);
  // Some of KubeBlocks' addons run their servers as root.
  const labels = { 'pod-security.kubernetes.io/enforce': 'baseline' };
  await client.patch(Namespace, { name: namespace }, { metadata: { labels } });
  try {
    yield* run(namespace);
  } catch (error) {
    console.error(`error: ${title} ended early: ${messageOf(error)}`);
    process.exitCode = 1;
  } finally {
    await deleteNamespace(namespace);
  }
}
