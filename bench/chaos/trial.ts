// Puts one Cluster through faults in turn, each under two fresh clients.
import { messageOf } from '../../src/api/problems.ts';
import { createCluster } from '../../test/support/clusters.ts';
import { createNamespace, deleteNamespace, type Located, uniqueName } from '../../test/support/sandbox.ts';
import type { BenchedEngine } from '../engine.ts';
import { untilSettled } from '../settling.ts';
import { type Damage, damageOf, type Log } from './damage.ts';
import type { Fault, Stage } from './faults.ts';

export type Outcome = (Damage & { readonly healMs: number }) | { readonly failure: string };

type Setting = Pick<Stage, 'holdMs' | 'dawdle'>;
type Client = Awaited<ReturnType<BenchedEngine['startWriter']>>;

const stepSeconds = 240;

export async function* inTurn(engine: BenchedEngine, faults: readonly Fault[], setting: Setting) {
  const cluster = { namespace: uniqueName('chaos'), name: 'harmed' };
  await createNamespace(cluster.namespace);
  try {
    await createCluster(cluster, engine.spec());
    for (const fault of faults) {
      const outcome: Outcome = await trial(engine, cluster, fault, setting).catch((error: unknown) => {
        console.error(messageOf(error));
        return { failure: messageOf(error).split('\n')[0] ?? '' };
      });
      yield { fault, outcome };
    }
  } finally {
    await deleteNamespace(cluster.namespace);
  }
}

async function trial(engine: BenchedEngine, cluster: Located, fault: Fault, setting: Setting): Promise<Outcome> {
  const subject = { engine, stepSeconds };
  await untilSettled(subject, cluster);
  const leader = await engine.leaderOf(cluster);
  const [follower, loyalist] = await Promise.all([
    engine.startWriter(cluster),
    engine.startWriter(cluster, leader.name),
  ]);
  try {
    const since = Date.now();
    await fault.strike({ ...subject, ...setting, cluster, leader, loyalist: loyalist.pod });
    await untilSettled(subject, cluster);
    await follower.untilWriting();
    const healMs = Date.now() - since;
    const logOf = async (client: Client): Promise<Log> => {
      const writes = await client.acknowledged();
      return { writes, missing: await client.missingOn(await engine.leaderOf(cluster), writes) };
    };
    return { ...damageOf(await logOf(follower), await logOf(loyalist), since), healMs };
  } finally {
    await Promise.all([follower.remove(), loyalist.remove()]);
  }
}
