// What a request's status says, and how it is kept to a bounded size. Pure.
import type { OpsRequest } from '../../api/kinds.ts';
import type { Edit, LastConfiguration, OpsRequestStatus } from '../../api/operations.ts';
import { conditionsOf, type Observation, timestamp } from '../conditions.ts';
import type { Item, Scene } from './operation.ts';
import { operationOf } from './operations.ts';
import { targetsOf } from './target.ts';

const ENDS = ['Succeed', 'Failed', 'Aborted', 'Cancelled'] as const;
export type End = (typeof ENDS)[number];

const DETAIL_LIMIT = 32;
const MESSAGE_LIMIT = 3000;

export const hasEnded = ({ status }: OpsRequest): boolean => ENDS.some((end) => end === status?.phase);
export const isUnderWay = (request: OpsRequest): boolean =>
  request.status?.startTimestamp !== undefined && !hasEnded(request);

/** The request's status with these changes, and with the conditions that follow from them. */
export function statusWith(request: OpsRequest, changes: OpsRequestStatus): OpsRequestStatus {
  const status = { progress: '-/-', ...request.status, ...changes };
  const { phase = 'Pending', startTimestamp, completionTimestamp } = status;
  const message = status.message?.slice(0, MESSAGE_LIMIT) ?? '';
  const observe = (type: string, holds: boolean, reason: string, words = ''): Observation[] => [
    { type, holds, reason, message: words },
  ];
  const wasRefused = !startTimestamp && phase === 'Failed';
  const conditions = conditionsOf(request, [
    ...observe('WaitForProgressing', phase === 'Pending', phase),
    ...(wasRefused ? observe('Validated', false, 'ValidateFailed', message) : []),
    ...(startTimestamp ? observe('Validated', true, 'ValidatePassed') : []),
    ...(startTimestamp ? observe(operationOf(request)?.condition ?? '', true, 'Started') : []),
    ...(completionTimestamp ? observe(phase, true, phase, message) : []),
  ]);
  return { ...status, message, conditions };
}

export function ended(phase: End, message: string, now: number): OpsRequestStatus {
  return { phase, message, completionTimestamp: timestamp(now), queuedBehind: undefined, failingSince: undefined };
}

export function progressFields(
  scene: Scene,
  edits: readonly Edit[],
  items: readonly Item[],
): Pick<OpsRequestStatus, 'progress' | 'components'> {
  const rankOf = ({ status }: Item) => ['Failed', 'Processing', 'Pending', 'Succeed'].indexOf(status);
  const shown = new Set(items.toSorted((a, b) => rankOf(a) - rankOf(b)).slice(0, DETAIL_LIMIT));
  const listed = items.filter((item) => shown.has(item));
  const components = targetsOf(scene, edits).map(({ name, summary }) => {
    const progressDetails = listed.filter(({ target }) => target === name).map(({ target: _, ...detail }) => detail);
    return [name, { phase: summary?.phase, progressDetails }] as const;
  });
  return {
    progress: `${items.filter(({ status }) => status === 'Succeed').length}/${items.length}`,
    components: Object.fromEntries(components),
  };
}

/** For people and their tools. Going back relies on the edits, which are exact. */
export function lastConfigurationOf(scene: Scene, edits: readonly Edit[]): OpsRequestStatus['lastConfiguration'] {
  const components = targetsOf(scene, edits).map(({ name, spec, shards, components: [first] }) => {
    const last: LastConfiguration = {
      replicas: spec.replicas,
      shards: shards?.count,
      instances: spec.instances,
      offlineInstances: spec.offlineInstances,
      requests: spec.resources?.requests,
      limits: spec.resources?.limits,
      volumeClaimTemplates: spec.volumeClaimTemplates?.map((template) => ({
        name: template.name,
        storage: template.spec.resources.requests.storage,
      })),
      serviceVersion: first?.spec.serviceVersion,
      componentDefinitionName: first?.spec.compDef,
    };
    return [name, last] as const;
  });
  return { components: Object.fromEntries(components) };
}
