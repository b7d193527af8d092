// Sums a Cluster's Components up in its status. Pure.
import type { ClusterStatus } from '../../api/cluster.ts';
import type { ComponentPhase } from '../../api/component-spec.ts';
import type { Cluster, Component } from '../../api/kinds.ts';
import { accepted, conditionsOf, findCondition } from '../conditions.ts';

export interface Part {
  readonly name: string;
  readonly component?: Component;
  /** Whether the Component has the spec that the Cluster now asks for. */
  readonly isCurrent: boolean;
}

export interface Findings {
  /** Why the spec is invalid. */
  readonly problem?: string;
  /** What the API server refused. */
  readonly error?: string;
  /** What the Cluster controller itself is waiting for. */
  readonly waiting?: string;
}

const hasCaughtUp = (component?: Component): boolean =>
  component !== undefined && component.status?.observedGeneration === component.metadata.generation;

export function isSettled({ component, isCurrent }: Part): boolean {
  return (
    isCurrent &&
    hasCaughtUp(component) &&
    (component?.status?.phase === 'Running' || component?.status?.phase === 'Stopped')
  );
}

/** A Component that has not yet seen its new spec still says Running, and that must not pass for done. */
function phaseOfPart(part: Part, frozen: boolean): ComponentPhase {
  const { component } = part;
  if (component?.metadata.deletionTimestamp) return 'Deleting';
  const phase = component?.status?.phase ?? 'Creating';
  if (frozen || isSettled(part)) return phase;
  if (phase === 'Running') return component?.spec.stop ? 'Stopping' : 'Updating';
  return phase === 'Stopped' && !component?.spec.stop ? 'Starting' : phase;
}

function phaseOf(phases: readonly ComponentPhase[]): NonNullable<ClusterStatus['phase']> {
  const all = (...among: ComponentPhase[]) => phases.every((phase) => among.includes(phase));
  if (phases.length === 0) return 'Failed';
  if (all('Stopped')) return 'Stopped';
  if (all('Running', 'Stopped')) return 'Running';
  if (all('Creating')) return 'Creating';
  if (all('Creating', 'Running', 'Updating') || phases.includes('Starting')) return 'Updating';
  if (phases.includes('Stopping')) return 'Stopping';
  if (all('Failed')) return 'Failed';
  return phases.includes('Failed') ? 'Abnormal' : 'Updating';
}

export function statusOf(
  cluster: Cluster,
  parts: readonly Part[],
  { problem, error, waiting }: Findings,
): ClusterStatus {
  const { generation, deletionTimestamp } = cluster.metadata;
  const phases = parts.map((part) => phaseOfPart(part, problem !== undefined));
  const phase = deletionTimestamp && cluster.spec.terminationPolicy !== 'DoNotTerminate' ? 'Deleting' : phaseOf(phases);
  const news = parts.flatMap(({ component }) => (component && findCondition(component, 'Progressing')?.message) || []);
  const available =
    parts.length > 0 &&
    parts.every(({ component }) => component && findCondition(component, 'Available')?.status === 'True');
  const message = problem ?? error ?? [...news.slice(0, 2), ...(waiting ? [waiting] : [])].join('. ');
  const ready = phase === 'Running' && !problem && !error;
  return {
    observedGeneration: generation,
    phase,
    message: message || undefined,
    components: Object.fromEntries(
      parts.map(({ name, component, isCurrent }, index) => {
        const upToDate =
          isCurrent &&
          hasCaughtUp(component) &&
          (component?.spec.stop ||
            (component?.status?.members?.every((member) => member.upToDate && !member.leaving) ?? false));
        return [
          name,
          { phase: phases[index], message: component?.status?.message, observedGeneration: generation, upToDate },
        ];
      }),
    ),
    conditions: conditionsOf(cluster, [
      accepted(problem),
      {
        type: 'ApplyResources',
        holds: !problem && !error,
        reason: problem || error ? 'ApplyResourcesFailed' : 'ApplyResourcesSucceed',
        message: error ?? '',
      },
      {
        type: 'Ready',
        holds: ready,
        reason: ready ? 'ClusterReady' : 'ComponentsNotReady',
        message: ready ? '' : message,
      },
      { type: 'Available', holds: available, reason: available ? 'Available' : 'Unavailable', message: '' },
    ]),
  };
}
