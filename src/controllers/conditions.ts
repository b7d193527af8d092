// Status conditions that keep their transition time for as long as their status holds.
import type { Condition } from '../api/fields.ts';

export interface Observation {
  readonly type: string;
  readonly holds: boolean | 'Unknown';
  readonly reason: string;
  readonly message: string;
}

export function conditionsOf(
  object: { metadata: { generation?: number }; status?: { conditions?: Condition[] } },
  observations: readonly Observation[],
): Condition[] {
  return observations.map(({ type, holds, reason, message }) => {
    const status = holds === 'Unknown' ? holds : holds ? 'True' : 'False';
    const since = findCondition(object, type);
    const lastTransitionTime = since?.status === status ? since.lastTransitionTime : timestamp();
    return { type, status, reason, message, lastTransitionTime, observedGeneration: object.metadata.generation };
  });
}

export function findCondition(object: { status?: { conditions?: Condition[] } }, type: string): Condition | undefined {
  return object.status?.conditions?.find((condition) => condition.type === type);
}

/** To the second, as Kubernetes writes times. */
export function timestamp(now = Date.now()): string {
  return new Date(now).toISOString().replace(/\.\d+/, '');
}

/** Whether the spec was accepted, in KubeBlocks' words. */
export function accepted(problem: string | undefined): Observation {
  return {
    type: 'ProvisioningStarted',
    holds: !problem,
    reason: problem ? 'PreCheckFailed' : 'PreCheckSucceed',
    message: problem ?? 'The spec is valid',
  };
}
