// Waits for a Cluster that has been disturbed to be whole again.
import { Pod } from '../src/api/core.ts';
import { isReady } from '../src/api/pod-state.ts';
import { untilPhase, waitOn } from '../test/support/clusters.ts';
import { endpointsOf, evictPod } from '../test/support/pods.ts';
import { client, type Located } from '../test/support/sandbox.ts';
import type { Context } from './measure.ts';

type Subject = Pick<Context, 'engine' | 'stepSeconds'>;

/** Until the Cluster is Running, the servers agree, and the Service leads to the server that says that it leads. */
export async function untilSettled(context: Subject, cluster: Located, members = 3): Promise<void> {
  const { engine, stepSeconds: seconds } = context;
  const service = { ...cluster, name: serviceOf(context, cluster) };
  await untilPhase(cluster, 'Running', { seconds });
  const isSettled = async () =>
    (await engine.serves(cluster, members)) &&
    (await endpointsOf(service)).join() === (await engine.leaderOf(cluster)).name;
  await waitOn(cluster, 'the servers and the Service to agree', isSettled, { seconds, intervalMs: 500 });
}

export const serviceOf = ({ engine }: Subject, cluster: Located) =>
  `${cluster.name}-${engine.service ?? engine.component}`;

/** A Cluster's status can be a moment behind the loss of a pod, so the pod's successor is waited for first. */
export async function untilReplaced(cluster: Located, pod: Located, remove: (pod: Located) => Promise<unknown>) {
  const uid = (await client.get(Pod, pod))?.metadata.uid;
  await remove(pod);
  await waitOn(cluster, `a new ${pod.name}`, async () => {
    const found = await client.get(Pod, pod);
    return found?.metadata.uid !== uid && isReady(found);
  });
}

/** The disruption budget can be a moment behind the last pod's return, so a refusal is tried again. */
export function evict(cluster: Located, pod: Located): Promise<void> {
  return untilReplaced(cluster, pod, () => waitOn(cluster, 'an eviction', () => evictPod(pod).then(() => true)));
}
