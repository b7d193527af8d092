// Runs the scenarios that need the sandbox, each in a namespace of its own.
import { createNamespace, deleteNamespace, uniqueName } from '../test/support/sandbox.ts';
import type { BenchedEngine } from './engine.ts';
import { zookeeper } from './engines/zookeeper.ts';
import { fleet } from './fleet.ts';
import { lifecycle } from './lifecycle.ts';
import type { Scenario, Settings } from './measure.ts';
import type { Result } from './report.ts';
import { running } from './running.ts';

const ENGINES: Readonly<Record<string, BenchedEngine>> = { zookeeper };

/** The fleet is last, as its removal keeps the API server busy for a while. */
const SCENARIOS: readonly { rows: number[]; scenario: Scenario; firstEngineOnly?: boolean }[] = [
  { rows: [1, 2], scenario: lifecycle },
  { rows: [3, 4, 5], scenario: running },
  { rows: [8, 12], scenario: fleet, firstEngineOnly: true },
];

export async function* runScenarios(settings: Settings, names = Object.keys(ENGINES)): AsyncGenerator<Result> {
  const engines = names.map((name) => {
    const engine = ENGINES[name];
    if (!engine) throw new Error(`--engines: there is no "${name}"; choose among ${Object.keys(ENGINES).join(', ')}`);
    return engine;
  });
  for (const { rows, scenario, firstEngineOnly } of SCENARIOS) {
    if (!rows.some((row) => settings.rows.includes(row))) continue;
    for (const engine of firstEngineOnly ? engines.slice(0, 1) : engines) {
      const namespace = uniqueName('bench');
      console.error(`${engine.title}: the ${scenario.name} scenario, in namespace ${namespace}`);
      await createNamespace(namespace);
      try {
        yield* scenario({ ...settings, engine, namespace });
      } finally {
        await deleteNamespace(namespace);
      }
    }
  }
}
