// Rows 1 and 2: create, scale and restart. The operator and the floor take turns, so that other load weighs on both.
import { ANNOTATION } from '../src/api/labels.ts';
import { createCluster, deleteCluster, editComponent } from '../test/support/clusters.ts';
import { floorOf } from './floor.ts';
import { repeat, timed, timeToRunning, type Context, type Scenario } from './measure.ts';
import type { Sample } from './report.ts';

const STEPS = [
  { row: 1, work: 'create → Running' },
  { row: 2, work: 'scale 3 → 5' },
  { row: 2, work: 'scale 5 → 3' },
  { row: 2, work: 'rolling restart' },
];

export const lifecycle: Scenario = async function* (context) {
  const rounds = await repeat(context.repeats, async (round) => ({
    operator: await throughOperator(context, `managed-${round}`),
    floor: await directly(context, `floor-${round}`),
  }));
  for (const [index, { row, work }] of STEPS.entries()) {
    const samplesOf = (way: 'operator' | 'floor') => rounds.flatMap((round) => round[way][index] ?? []);
    if (!context.rows.includes(row)) continue;
    yield {
      row,
      work: `${context.engine.title}: ${work}`,
      samples: samplesOf('operator'),
      beside: { name: 'floor', samples: samplesOf('floor') },
    };
  }
};

async function throughOperator({ engine, namespace, rows }: Context, name: string): Promise<Sample[]> {
  const cluster = { namespace, name };
  const samples = [await timeToRunning(cluster, () => createCluster(cluster, engine.spec()))];
  const edits = [{ replicas: 5 }, { replicas: 3 }, { annotations: { [ANNOTATION.restart]: 'once' } }];
  for (const fields of rows.includes(2) ? edits : []) {
    samples.push(await timeToRunning(cluster, () => editComponent(cluster, fields)));
  }
  await deleteCluster(cluster);
  return samples;
}

async function directly({ engine, namespace, rows }: Context, name: string): Promise<Sample[]> {
  const cluster = { namespace, name };
  const floor = floorOf(engine, cluster);
  const samples = [await timed(() => floor.create())];
  if (rows.includes(2)) {
    samples.push(await timed(() => floor.scaleOut()), await timed(() => floor.scaleIn()));
    const leader = engine.needsOperator ? undefined : await engine.leaderOf(cluster);
    samples.push(await timed(() => floor.restart(leader)));
  }
  await floor.remove();
  return samples;
}
