// Puts one Cluster through faults in turn, each under fresh clients.
import { hash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../src/api/problems.ts';
import { createNamespace, deleteNamespace, type Located, uniqueName } from '../../test/support/sandbox.ts';
import { breachOf, type Damage, damageOf, type Log } from './damage.ts';
import { type Fault, type FaultName, FAULTS } from './faults.ts';
import type { Client, Subject, Target } from './subject.ts';

export interface Settings {
  /** Decides when a second fault lands within an operation. */
  readonly seed: number;
  /** How long a freeze or a cut lasts. */
  readonly holdSeconds: number;
  /** How long a Cluster may take to be whole. */
  readonly stepSeconds: number;
}

export interface Outcome {
  readonly title: string;
  /** Absent if the trial did not get that far. */
  readonly cost?: Damage & { readonly healMs: number };
  /** Set if the Cluster did not heal, or lost what it must not. */
  readonly failure?: string;
}

/** The same number for the same seed and purpose. */
export const draw = (seed: number, purpose: string): number =>
  Number.parseInt(hash('sha256', `${seed} ${purpose}`).slice(0, 8), 16);

/** Leaves out the faults that do not apply. */
export async function* inTurn(
  subject: Subject,
  names: readonly FaultName[],
  settings: Settings,
): AsyncGenerator<Outcome> {
  const trials = subject.targets.flatMap((target) =>
    names.filter((name) => target.faults.includes(name)).map((name) => ({ target, fault: FAULTS[name] })),
  );
  if (trials.length === 0) return;
  const cluster = { namespace: uniqueName('chaos'), name: 'harmed' };
  await createNamespace(cluster.namespace);
  try {
    await subject.create(cluster);
    for (const { target, fault } of trials) {
      const result = await trial(subject, cluster, target, fault, settings).catch((error: unknown) => {
        console.error(error);
        return { failure: messageOf(error).split('\n')[0] ?? '' };
      });
      yield { title: fault.title.replace('$victim', target.title), ...result };
    }
  } finally {
    await deleteNamespace(cluster.namespace);
  }
}

async function logOf(client: Client): Promise<Log> {
  const writes = await client.acknowledged();
  return { writes, missing: await client.missingOf(writes) };
}

async function trial(subject: Subject, cluster: Located, target: Target, fault: Fault, settings: Settings) {
  const holdMs = settings.holdSeconds * 1000;
  const untilWhole = (members?: number) => subject.untilWhole(cluster, settings.stepSeconds, members);
  let draws = 0;
  const dawdle = () => delay(draw(settings.seed, `${subject.title} ${fault.title} ${draws++}`) % 2000);

  await untilWhole();
  const scene = await target.setScene(cluster);
  const { follower, loyalist } = scene;
  try {
    const since = Date.now();
    await fault.strike({ ...scene, cluster, component: target.component, holdMs, dawdle, untilWhole });
    await untilWhole();
    await follower.untilWriting();
    const healMs = Date.now() - since;
    const damage = damageOf(await logOf(follower), loyalist && (await logOf(loyalist)), since);
    const bound = fault.isSudden ? subject.lossBoundMs : undefined;
    // A frozen server can lose the last writes before its sleep, and the first after it.
    const failure = breachOf(damage, bound && fault === FAULTS.freeze ? bound + holdMs : bound);
    return { cost: { ...damage, healMs }, failure };
  } finally {
    await Promise.all([follower.remove(), loyalist?.remove()]);
  }
}
