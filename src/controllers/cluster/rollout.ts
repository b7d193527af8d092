// Which Components get their new spec now, by the topology's orders and the shardings' strategies. Pure.
import type { Component } from '../../api/kinds.ts';
import { ANNOTATION } from '../../api/labels.ts';
import { listOf } from '../../api/problems.ts';
import type { ResolvedCluster } from './resolve.ts';
import { predecessors } from './topology.ts';
import { isSettled, type Part, type Unit } from './units.ts';

/** Each write brings the Cluster back into the queue, behind the others: thousands of shards thus hold up nobody. */
const WRITES_PER_TURN = 64;

export const generationOf = (component: Component): number =>
  Number(component.metadata.annotations?.[ANNOTATION.clusterGeneration] ?? 0);

export function rolloutOf(
  { cluster, topology }: ResolvedCluster,
  units: readonly Unit[],
): { due: Component[]; waiting?: string } {
  // An update waits only for the same edit to settle elsewhere, never for the health of what that edit leaves alone.
  const isUnderWay = (part: Part) =>
    part.component !== undefined && !isSettled(part) && generationOf(part.component) === cluster.metadata.generation;
  const waits: string[] = [];

  const due = units.flatMap(({ name, parts, sharding }) => {
    const pending = parts.filter(
      ({ wanted, isCurrent, component }) => wanted && !isCurrent && !component?.metadata.deletionTimestamp,
    );
    if (pending.length === 0) return [];
    const isNew = parts.every(({ component }) => !component);
    // The order of an upgrade has to outlast a later edit.
    const changesVersion = pending.some(
      ({ wanted, component }) => component && wanted?.spec.serviceVersion !== component.spec.serviceVersion,
    );
    const holdsUp = (part: Part) =>
      part.wanted !== undefined && (isNew || changesVersion ? !isSettled(part) : !part.isCurrent || isUnderWay(part));
    const busy = units.filter((unit) => unit.parts.some(holdsUp)).map((unit) => unit.name);
    const ahead = predecessors(topology, isNew ? 'provision' : 'update', name, busy);
    if (ahead.length > 0) waits.push(`${name} waits for ${listOf(ahead, 'and')}`);
    if (ahead.length > 0 || !sharding) return ahead.length > 0 ? [] : pending;

    const { provisionStrategy = 'Serial', updateStrategy = 'Serial' } = sharding.definition.spec;
    const isSerial = ({ component }: Part) => (component ? updateStrategy : provisionStrategy) === 'Serial';
    const hasTurn = parts.some((part) => part.isCurrent && isUnderWay(part)) ? undefined : pending.find(isSerial);
    return pending.filter((part) => !isSerial(part) || part === hasTurn);
  });
  return { due: due.slice(0, WRITES_PER_TURN).flatMap(({ wanted }) => wanted ?? []), waiting: waits[0] };
}
