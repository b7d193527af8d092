// Sums a Cluster's Components up in its status, whose size does not depend on how many shards there are. Pure.
import type { ClusterStatus } from '../../api/cluster.ts';
import type { ComponentPhase } from '../../api/component-spec.ts';
import type { Cluster } from '../../api/kinds.ts';
import { accepted, conditionsOf, findCondition } from '../conditions.ts';
import type { Resharded } from './resharding.ts';
import { hasCaughtUp, isSettled, type Part, type Unit } from './units.ts';

export interface Findings {
  /** Why the spec is invalid. */
  readonly problem?: string;
  /** What the API server refused. */
  readonly error?: string;
  /** What the Cluster controller itself is waiting for. */
  readonly waiting?: string;
  readonly resharded?: ReadonlyMap<string, Resharded>;
}

type Phase = NonNullable<ClusterStatus['phase']>;

/** A Component that has not yet seen its new spec still says Running, and that must not pass for done. */
function phaseOfPart(part: Part, frozen: boolean): ComponentPhase {
  const { component, wanted = component } = part;
  if (component?.metadata.deletionTimestamp) return 'Deleting';
  const phase = component?.status?.phase ?? 'Creating';
  if (frozen || (isSettled(part) && !part.leaving)) return phase;
  if (phase === 'Running') return wanted?.spec.stop ? 'Stopping' : 'Updating';
  return phase === 'Stopped' && !wanted?.spec.stop ? 'Starting' : phase;
}

function phaseOf(phases: readonly ComponentPhase[]): Phase {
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

function isUpToDate({ component, isCurrent, leaving }: Part): boolean {
  if (!isCurrent || leaving || !hasCaughtUp(component)) return false;
  return (
    component?.spec.stop || (component?.status?.members?.every((member) => member.upToDate && !member.leaving) ?? false)
  );
}

function summaryOf({ metadata, status }: Cluster, { name, parts, isSharding }: Unit, { problem, resharded }: Findings) {
  const { pending, failed } = resharded?.get(name) ?? {};
  const phases = parts.map((part) => phaseOfPart(part, problem !== undefined));
  const failures = parts.flatMap(({ component }) => Object.entries(component?.status?.message ?? {})).slice(0, 8);
  const common = {
    message:
      failures.length > 0 || failed
        ? Object.fromEntries(failed ? [...failures, ['drain', pending ?? '']] : failures)
        : undefined,
    observedGeneration: metadata.generation,
    upToDate: parts.every(isUpToDate) && !pending,
  };
  if (!isSharding) return { phases, entry: { ...common, phase: phases[0] } };

  const together = phaseOf([...phases, ...(failed ? (['Failed'] as const) : pending ? (['Updating'] as const) : [])]);
  const wasCreating = (status?.shardings?.[name]?.phase ?? 'Creating') === 'Creating';
  const phase: ComponentPhase =
    together === 'Abnormal' ? 'Failed' : together === 'Updating' && wasCreating ? 'Creating' : together;
  const entry = {
    ...common,
    phase,
    shards: parts.filter(({ component }) => component).length,
    readyShards: parts.filter((part) => isSettled(part) && !part.leaving).length,
    drainingShards: parts.filter(({ leaving }) => leaving).length,
  };
  // A sharding with one failed shard makes its Cluster Abnormal, not Failed.
  return { entry, phases: together === 'Abnormal' ? (['Failed', 'Running'] as const) : [phase] };
}

export function statusOf(cluster: Cluster, units: readonly Unit[], findings: Findings): ClusterStatus {
  const { problem, error, waiting, resharded = new Map<string, Resharded>() } = findings;
  const { generation, deletionTimestamp } = cluster.metadata;
  const summaries = units.map((unit) => ({ unit, ...summaryOf(cluster, unit, findings) }));
  const entriesOf = (isSharding: boolean) => {
    const chosen = summaries.filter(({ unit }) => unit.isSharding === isSharding);
    return chosen.length > 0 ? Object.fromEntries(chosen.map(({ unit, entry }) => [unit.name, entry])) : undefined;
  };
  const isDeleting = deletionTimestamp && cluster.spec.terminationPolicy !== 'DoNotTerminate';
  const phase = isDeleting ? 'Deleting' : phaseOf(summaries.flatMap(({ phases }) => phases));

  const components = units.flatMap(({ parts }) => parts.map(({ component }) => component));
  const available =
    components.length > 0 &&
    components.every((component) => component && findCondition(component, 'Available')?.status === 'True');
  const news = components.flatMap((component) => (component && findCondition(component, 'Progressing')?.message) || []);
  const own = [...[...resharded.values()].map(({ pending }) => pending), waiting];
  const message = problem ?? error ?? [...new Set([...news.slice(0, 2), ...own])].filter(Boolean).join('. ');
  const rolledBack = components.some(
    (component) => component && findCondition(component, 'ParametersAccepted')?.status === 'False',
  );
  const ready = phase === 'Running' && !problem && !error && !rolledBack;
  return {
    observedGeneration: generation,
    phase,
    message: message || undefined,
    components: entriesOf(false),
    shardings: entriesOf(true),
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
