// Rows 3, 4, 5 and 9, on one running Cluster: a new leader, the gap that clients see, a dynamic parameter, and overhead.
import { setTimeout as delay } from 'node:timers/promises';
import { EndpointSlice } from '../src/api/core.ts';
import { createCluster, editComponent, namesOf, podsOf, waitOn } from '../test/support/clusters.ts';
import { historyOf } from '../test/support/history.ts';
import { deletePod } from '../test/support/pods.ts';
import { requestsFor } from '../test/support/requests.ts';
import { client, type Located } from '../test/support/sandbox.ts';
import { longestGap } from '../test/support/writer.ts';
import { attempt, repeat, timed, whenLogged, type Context, type Scenario } from './measure.ts';
import { overheadOf } from './overhead.ts';
import type { Result } from './report.ts';
import { evict, serviceOf, untilReplaced, untilSettled } from './settling.ts';

/** kube-proxy spaces its updates a second apart, so without this a trial would wait on the changes of the one before. */
const REST_MS = 2500;

export const running: Scenario = async function* (context) {
  const { engine, namespace, rows } = context;
  const cluster = { namespace, name: 'running' };
  await createCluster(cluster, engine.spec());
  await untilSettled(context, cluster);
  await engine.alignTimeouts?.(cluster);
  if (rows.includes(9)) yield await overheadOf(context, cluster);
  if (rows.includes(4)) yield* writeGaps(context, cluster);
  if (rows.includes(3)) yield await newLeader(context, cluster);
  if (rows.includes(5) && engine.parameter) yield await reconfigure(context, engine.parameter, cluster);
};

async function newLeader(context: Context, cluster: Located): Promise<Result> {
  const { engine, namespace, repeats } = context;
  const labelSelector = `kubernetes.io/service-name=${serviceOf(context, cluster)}`;
  const trial = async () => {
    await untilSettled(context, cluster);
    const old = await engine.leaderOf(cluster);
    using slices = await historyOf(EndpointSlice, { namespace, labelSelector });
    const crashedAt = Date.now();
    await engine.crash(old);
    const heirIn = ({ endpoints }: EndpointSlice) =>
      endpoints?.find(({ conditions, targetRef }) => conditions?.ready && targetRef?.name !== old.name)?.targetRef
        ?.name;
    const shown = await slices.first('the Service to show a new leader', ({ object }) => heirIn(object));
    const heir = { namespace, name: heirIn(shown.object) ?? '' };
    const ledAt = (await engine.ledAt?.(heir)) ?? (await whenLogged(heir, engine.logs.leading, crashedAt));
    // A new pod is spared the kubelet's back-off when its turn to crash comes again.
    await untilReplaced(cluster, old, deletePod);
    return { ms: shown.at - ledAt };
  };
  const samples = await repeat(2 * repeats, () => attempt(trial));
  return { row: 3, work: `${engine.title}: new leader after a crash → EndpointSlice`, samples, percentile: 95 };
}

async function* writeGaps(context: Context, cluster: Located): AsyncGenerator<Result> {
  const { engine, repeats } = context;
  const disturbances = {
    switchover: ({ name }: Located) =>
      requestsFor(client, cluster).run({
        type: 'Switchover',
        switchover: [{ componentName: engine.component, instanceName: name }],
      }),
    "eviction of the leader's pod": (leader: Located) => evict(cluster, leader),
  };

  for (const [name, disturb] of Object.entries(disturbances)) {
    const writer = await engine.startWriter(cluster);
    const trial = async () => {
      await delay(REST_MS);
      const leader = await engine.leaderOf(cluster);
      await writer.untilWriting();
      const since = Date.now();
      await disturb(leader);
      await untilSettled(context, cluster);
      await writer.untilWriting();
      return { ms: longestGap(await writer.acknowledged(), since) };
    };
    const samples = await repeat(repeats, () => attempt(trial));
    const writes = await writer.stop();
    const lost = await writer.missingOn(await engine.leaderOf(cluster), writes);
    const acknowledged = { all: writes.length, lost: lost.length };
    yield { row: 4, work: `${engine.title}: longest write gap, ${name}`, samples, acknowledged };
  }
}

type Parameter = NonNullable<Context['engine']['parameter']>;

async function reconfigure(context: Context, parameter: Parameter, cluster: Located): Promise<Result> {
  const { engine, namespace, repeats, operator, stepSeconds: seconds } = context;
  const { name: key, replicas } = parameter;
  const work = `${engine.title}: \`${key}\` requested → in effect on ${replicas} members`;
  if (parameter.keelsonOnly && operator.name !== 'Keelson') {
    return { row: 5, work, samples: [], note: 'its addon has no such parameter' };
  }
  await editComponent(cluster, { replicas }, engine.component);
  await untilSettled(context, cluster, replicas);
  const members = namesOf(await podsOf(cluster, engine.component));
  const requests = requestsFor(client, cluster);
  const trial = async (value: string) => {
    let request = '';
    const sample = await timed(async () => {
      const reconfigures = [{ componentName: engine.component, parameters: [{ key, value }] }];
      request = await requests.make({ type: 'Reconfiguring', reconfigures });
      const untilInEffect = (name: string) =>
        waitOn(cluster, `${key}=${value} on ${name}`, () => parameter.isInEffect({ namespace, name }, value), {
          seconds,
        });
      await Promise.all(members.map(untilInEffect));
      return Date.now();
    });
    await requests.endsAs(request, 'Succeed');
    await untilSettled(context, cluster, replicas);
    return sample;
  };
  const samples = await repeat(repeats, (round) => attempt(() => trial(parameter.values[round % 2 === 0 ? 0 : 1])));
  return { row: 5, work, samples };
}
