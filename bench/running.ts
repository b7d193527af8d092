// Rows 3, 4 and 5, on one running Cluster: a new leader, the gap that clients see, and a dynamic parameter.
import { EndpointSlice, Pod } from '../src/api/core.ts';
import { OpsRequest } from '../src/api/kinds.ts';
import { isReady } from '../src/api/pod-state.ts';
import {
  changeComponent,
  createCluster,
  editComponent,
  namesOf,
  podsOf,
  untilPhase,
  waitOn,
} from '../test/support/clusters.ts';
import { historyOf } from '../test/support/history.ts';
import { deletePod, evictPod } from '../test/support/pods.ts';
import { client, uniqueName, type Located } from '../test/support/sandbox.ts';
import { longestGap } from '../test/support/writer.ts';
import { repeat, timed, whenLogged, type Context, type Scenario } from './measure.ts';
import type { Result } from './report.ts';

export const running: Scenario = async function* (context) {
  const { engine, namespace, rows } = context;
  const cluster = { namespace, name: 'running' };
  await createCluster(cluster, engine.spec());
  await untilPhase(cluster);
  if (rows.includes(3)) yield await newLeader(context, cluster);
  if (rows.includes(4)) yield* writeGaps(context, cluster);
  if (rows.includes(5)) yield await parameter(context, cluster);
};

/** A Cluster's status can be a moment behind the loss of a pod, so the pod's successor is waited for first. */
async function untilReplaced(
  cluster: Located,
  pod: Located,
  remove: (pod: Located) => Promise<unknown>,
): Promise<void> {
  const uid = (await client.get(Pod, pod))?.metadata.uid;
  await remove(pod);
  await waitOn(cluster, `a new ${pod.name}`, async () => {
    const found = await client.get(Pod, pod);
    return found?.metadata.uid !== uid && isReady(found);
  });
  await untilPhase(cluster);
}

async function newLeader({ engine, namespace, repeats }: Context, cluster: Located): Promise<Result> {
  const labelSelector = `kubernetes.io/service-name=${cluster.name}-${engine.service ?? engine.component}`;
  const samples = await repeat(2 * repeats, async () => {
    const old = await engine.leaderOf(cluster);
    using slices = await historyOf(EndpointSlice, { namespace, labelSelector });
    const crashedAt = Date.now();
    await engine.crash(old);
    const heirIn = ({ endpoints }: EndpointSlice) =>
      endpoints?.find(({ conditions, targetRef }) => conditions?.ready && targetRef?.name !== old.name)?.targetRef
        ?.name;
    const shown = await slices.first('the Service to show a new leader', ({ object }) => heirIn(object));
    const ledAt = await whenLogged({ namespace, name: heirIn(shown.object) ?? '' }, engine.logs.leading, crashedAt);
    // A new pod is spared the kubelet's back-off when its turn to crash comes again.
    await untilReplaced(cluster, old, deletePod);
    return { ms: shown.at - ledAt };
  });
  return { row: 3, work: `${engine.title}: new leader after a crash → EndpointSlice`, samples, percentile: 95 };
}

async function* writeGaps({ engine, repeats }: Context, cluster: Located): AsyncGenerator<Result> {
  const writer = await engine.startWriter(cluster);
  const disturbances = {
    switchover: (leader: Located) => switchOver(cluster, engine.component, leader),
    "eviction of the leader's pod": (leader: Located) => untilReplaced(cluster, leader, evict),
  };
  // The disruption budget can be a moment behind the last pod's return.
  const evict = (pod: Located) => waitOn(cluster, 'an eviction', () => evictPod(pod).then(() => true));

  for (const [name, disturb] of Object.entries(disturbances)) {
    const samples = await repeat(repeats, async () => {
      const leader = await engine.leaderOf(cluster);
      await writer.untilWriting();
      const since = Date.now();
      await disturb(leader);
      await writer.untilWriting();
      return { ms: longestGap(await writer.acknowledged(), since) };
    });
    const writes = await writer.acknowledged();
    const lost = await writer.missingOn(await engine.leaderOf(cluster), writes);
    const note = `${lost.length} of ${writes.length} acknowledged writes lost`;
    yield { row: 4, work: `${engine.title}: longest write gap, ${name}`, samples, note };
  }
  await writer.stop();
}

async function switchOver(cluster: Located, componentName: string, leader: Located): Promise<void> {
  const metadata = { namespace: cluster.namespace, name: uniqueName('switchover') };
  await client.create(OpsRequest, {
    apiVersion: OpsRequest.apiVersion,
    kind: OpsRequest.kind,
    metadata,
    spec: { clusterName: cluster.name, type: 'Switchover', switchover: [{ componentName, instanceName: leader.name }] },
  });
  await waitOn(
    cluster,
    'the switchover',
    async () => (await client.get(OpsRequest, metadata))?.status?.phase === 'Succeed',
  );
  await untilPhase(cluster);
}

async function parameter({ engine, namespace, repeats }: Context, cluster: Located): Promise<Result> {
  const { parameter } = engine;
  await changeComponent(cluster, { replicas: parameter.replicas });
  const members = namesOf(await podsOf(cluster, engine.component));
  const samples = await repeat(repeats, async (round) => {
    const value = parameter.values[round % 2 === 0 ? 0 : 1];
    const sample = await timed(async () => {
      await editComponent(cluster, parameter.fieldsFor(value));
      const untilInEffect = (name: string) =>
        waitOn(cluster, `${parameter.name}=${value} on ${name}`, () =>
          parameter.isInEffect({ namespace, name }, value),
        );
      await Promise.all(members.map(untilInEffect));
      return Date.now();
    });
    await untilPhase(cluster);
    return sample;
  });
  return {
    row: 5,
    work: `${engine.title}: \`${parameter.name}\` requested → in effect on ${members.length} members`,
    samples,
  };
}
