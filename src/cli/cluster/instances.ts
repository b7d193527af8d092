// `keelson cluster list-instances`.
import { Pod } from '../../api/core.ts';
import { keyOf } from '../../api/kind.ts';
import { Component } from '../../api/kinds.ts';
import { LABEL, MANAGED } from '../../api/labels.ts';
import { isReady } from '../../api/pod-state.ts';
import type { ListFlags } from '../flags.ts';
import { type Listing, printList } from '../terminal/print.ts';
import { ageOf } from '../terminal/text.ts';
import { listInScope, scopeOf } from './list.ts';
import { shortNameOf } from './parts.ts';
import { lagOf } from './picture.ts';
import { clusterSelector, findCluster, listAll, openSession } from './session.ts';

export async function listInstances(cluster: string | undefined, flags: ListFlags): Promise<void> {
  const session = await openSession(flags);
  const namespace = scopeOf(session, flags);
  const labelSelector = cluster === undefined ? MANAGED : clusterSelector(cluster);
  const [pods, components] = await Promise.all([
    listInScope(session, Pod, flags, `${labelSelector},${LABEL.workload}`),
    listAll(session.client, Component, { namespace, labelSelector }),
    cluster !== undefined && namespace !== undefined && findCluster(session, cluster),
  ]);
  const lags = new Map(
    components.flatMap(({ metadata, status }) =>
      (status?.members ?? []).map((member) => [keyOf({ ...metadata, name: member.name }), lagOf(member)] as const),
    ),
  );
  const label = (key: string) => (pod: Pod) => pod.metadata.labels?.[key];
  const limit = (resource: string) => (pod: Pod) => {
    const { requests, limits } = pod.spec?.containers[0]?.resources ?? {};
    return limits?.[resource] ?? requests?.[resource];
  };
  const listing: Listing<Pod> = {
    plural: 'instances',
    columns: {
      CLUSTER: label(LABEL.cluster),
      COMPONENT: shortNameOf,
      ROLE: label(LABEL.role),
      STATUS: stateOf,
      RESTARTS: ({ status }) =>
        status?.containerStatuses?.reduce((sum, { restartCount }) => sum + restartCount, 0) ?? 0,
      AGE: ({ metadata }) => ageOf(metadata.creationTimestamp),
    },
    wide: {
      VERSION: label(LABEL.serviceVersion),
      LAG: ({ metadata }) => lags.get(keyOf(metadata)),
      CPU: limit('cpu'),
      MEMORY: limit('memory'),
      NODE: ({ spec }) => spec?.nodeName,
    },
  };
  await printList(inNameOrder(pods), listing, flags, namespace);
}

function stateOf(pod: Pod): string | undefined {
  if (pod.metadata.deletionTimestamp) return 'Terminating';
  if (isReady(pod)) return 'Ready';
  const waiting = pod.status?.containerStatuses?.find(({ state }) => state?.waiting)?.state?.waiting;
  return waiting?.reason ?? (pod.status?.phase === 'Running' ? 'NotReady' : pod.status?.phase);
}

/** Ordinal 10 comes after ordinal 9. */
function inNameOrder(pods: readonly Pod[]): Pod[] {
  const order = new Intl.Collator('en', { numeric: true });
  return pods.toSorted((a, b) => order.compare(keyOf(a.metadata), keyOf(b.metadata)));
}
