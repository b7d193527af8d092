// A ZookeeperCluster's conditions: Stackable's three, and two that say what Keelson is doing or refusing. Pure.
import type { Condition } from '../../api/fields.ts';
import { isReady } from '../../api/pod-state.ts';
import type { ZookeeperCluster } from '../../api/stackable-kinds.ts';
import { hasCaughtUp } from '../cluster/units.ts';
import { conditionsOf, findCondition, type Observation } from '../conditions.ts';
import type { Running } from './running.ts';

const observation = (type: string, holds: Observation['holds'], message = ''): Observation => ({
  type,
  holds,
  reason: holds === true ? type : `Not${type}`,
  message,
});

/** `problem` says why the spec is not in force. */
export function conditionsFor(zookeeper: ZookeeperCluster, running: Running, problem?: string): Condition[] {
  const { stopped = false, reconciliationPaused: paused = false } = zookeeper.spec.clusterOperation ?? {};
  const { cluster, component, pods } = running;
  const { replicas = 0, stop } = cluster?.spec.componentSpecs?.[0] ?? {};
  const ready = (component?.status?.members ?? []).filter(
    ({ name, serving, leaving }) => serving && !leaving && isReady(pods.find(({ metadata }) => metadata.name === name)),
  ).length;
  const hasQuorum = component !== undefined && findCondition(component, 'Available')?.status === 'True';
  const { phase, message, observedGeneration } = cluster?.status ?? {};
  const isSettled =
    observedGeneration === cluster?.metadata.generation &&
    hasCaughtUp(component) &&
    (phase === 'Running' || phase === 'Stopped');
  const trouble = problem ?? (phase === 'Failed' || phase === 'Abnormal' ? (message ?? phase) : undefined);
  return conditionsOf(zookeeper, [
    observation('Available', !stop && hasQuorum && ready >= replicas, `${ready} of ${replicas} servers are ready`),
    observation('ReconciliationPaused', paused),
    observation('Stopped', stopped && paused ? 'Unknown' : stopped),
    observation('Progressing', cluster !== undefined && !isSettled, isSettled ? '' : message),
    observation('Degraded', trouble !== undefined, trouble),
  ]);
}
