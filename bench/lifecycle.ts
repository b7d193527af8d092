// Rows 1 and 2: create, restart and scale. The operator and the floor take turns, so that other load weighs on both.
import type { Cluster } from '../src/api/kinds.ts';
import { ANNOTATION } from '../src/api/labels.ts';
import { createCluster, deleteCluster, editComponent, podsOf, uidsOf } from '../test/support/clusters.ts';
import type { Located } from '../test/support/sandbox.ts';
import { floorOf, type Floor } from './floor.ts';
import { attempt, repeat, timed, timeToRunning, type Bench, type Scenario } from './measure.ts';
import { isFailure, type Result, type Trial } from './report.ts';

/** What is created, restarted and scaled: the members of a component, or the shards of a sharding. */
export interface Workload {
  readonly title: string;
  /** The component whose pods are counted. Without one, all are. */
  readonly component?: string;
  /** The pods in each of the three or five. */
  readonly podsEach: number;
  create(cluster: Located): Promise<Cluster>;
  annotate(cluster: Located, annotations: Record<string, string>): Promise<Cluster>;
  resize(cluster: Located, size: number): Promise<Cluster>;
  serves(cluster: Located, size: number): Promise<boolean>;
  floor(cluster: Located): Floor;
  restartFloor(floor: Floor, cluster: Located): Promise<() => Promise<number>>;
}

type Floorless = Omit<Workload, 'floor' | 'restartFloor'>;

const STEPS = [
  { row: 1, step: 'create', size: 3, work: 'create → Running and serving' },
  { row: 2, step: 'restart', size: 3, work: 'rolling restart' },
  { row: 2, step: 'scaleOut', size: 5, work: 'scale 3 → 5' },
  { row: 2, step: 'scaleIn', size: 3, work: 'scale 5 → 3' },
] as const;

const stepsFor = ({ rows }: Bench) => STEPS.filter(({ row }) => row === 1 || rows.includes(row));

export async function* measureLifecycle(bench: Bench, workload: Workload | Floorless): AsyncGenerator<Result> {
  const { namespace, operator, rows } = bench;
  // The floor is made of Keelson's pods, so it says nothing about another operator's.
  const hasFloor = bench.floor && operator.name === 'Keelson' && 'floor' in workload;
  const rounds = await repeat(bench.repeats, async (round) => ({
    operator: await throughOperator(bench, workload, { namespace, name: `managed-${round}` }),
    floor: hasFloor ? await directly(bench, workload, { namespace, name: `floor-${round}` }) : [],
  }));
  for (const [index, { row, work }] of STEPS.entries()) {
    const samplesOf = (way: 'operator' | 'floor') => rounds.flatMap((round) => round[way][index] ?? []);
    const beside = hasFloor ? { name: 'floor', samples: samplesOf('floor') } : undefined;
    if (rows.includes(row)) yield { row, work: `${workload.title}: ${work}`, samples: samplesOf('operator'), beside };
  }
}

async function throughOperator(bench: Bench, workload: Floorless, cluster: Located): Promise<Trial[]> {
  const writes = {
    create: () => workload.create(cluster),
    restart: () => workload.annotate(cluster, { [ANNOTATION.restart]: new Date().toISOString() }),
    scaleOut: () => workload.resize(cluster, 5),
    scaleIn: () => workload.resize(cluster, 3),
  };
  const trials: Trial[] = [];
  for (const { step, size } of stepsFor(bench)) {
    const outdated = step === 'restart' ? uidsOf(await podsOf(cluster, workload.component)) : [];
    const isDone = async () => {
      const pods = uidsOf(await podsOf(cluster, workload.component));
      const arePodsRight = pods.length === size * workload.podsEach && !pods.some((uid) => outdated.includes(uid));
      return arePodsRight && workload.serves(cluster, size);
    };
    trials.push(
      trials.some(isFailure)
        ? { failure: 'not tried, as an earlier step failed' }
        : await attempt(() => timeToRunning(bench, cluster, writes[step], isDone)),
    );
  }
  await deleteCluster(cluster).catch(() => console.error(`${cluster.name} is not gone; what follows runs beside it`));
  return trials;
}

async function directly(bench: Bench, workload: Workload, cluster: Located): Promise<Trial[]> {
  const floor = workload.floor(cluster);
  const trials: Trial[] = [];
  for (const { step } of stepsFor(bench)) {
    trials.push(await timed(step === 'restart' ? await workload.restartFloor(floor, cluster) : () => floor[step]()));
  }
  await floor.remove();
  return trials;
}

export const lifecycle: Scenario = ({ engine, ...bench }) =>
  measureLifecycle(bench, {
    title: engine.title,
    component: engine.component,
    podsEach: 1,
    create: (cluster) => createCluster(cluster, engine.spec()),
    annotate: (cluster, annotations) => editComponent(cluster, { annotations }, engine.component),
    resize: (cluster, replicas) => editComponent(cluster, { replicas }, engine.component),
    serves: (cluster, size) => engine.serves(cluster, size),
    floor: (cluster) => floorOf(engine, cluster),
    async restartFloor(floor, cluster) {
      const leader = engine.needsOperator ? undefined : await engine.leaderOf(cluster);
      return () => floor.restart(leader);
    },
  });
