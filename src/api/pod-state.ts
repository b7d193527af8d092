// What a pod's status says about it.
import type { Pod } from './core.ts';

export function isReady(pod: Pod | undefined): boolean {
  if (!pod || pod.metadata.deletionTimestamp) return false;
  return pod.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;
}

/** A pod that the kubelet has given up on, as after an eviction for lack of memory, never runs again. */
export function hasEnded(pod: Pod): boolean {
  return pod.status?.phase === 'Failed' || pod.status?.phase === 'Succeeded';
}

const containersOf = ({ status }: Pod) => [
  ...(status?.initContainerStatuses ?? []),
  ...(status?.containerStatuses ?? []),
];

/** Why a container that is not running now last stopped, in the server's own last words where it left any. */
function crashOf(pod: Pod): string | undefined {
  for (const { state, lastState } of containersOf(pod)) {
    const end = state?.terminated ?? (state?.waiting ? lastState?.terminated : undefined);
    if (!end || end.exitCode === 0) continue;
    const lines = (end.message ?? '')
      .split('\n')
      .filter((line) => line.trim() !== '' && !/^\s+(at|\.\.\.) /.test(line));
    const complaints = lines.filter((line) => /error|exception|fatal|invalid|bad /i.test(line));
    const words = (complaints.length > 0 ? complaints : lines).slice(-3).join(' ').slice(-500);
    return `exited with code ${end.exitCode} (${end.reason ?? 'Error'})${words ? `: ${words}` : ''}`;
  }
  return undefined;
}

/** Why a pod cannot run, where waiting alone is unlikely to help. */
export function failureOf(pod: Pod): string | undefined {
  if (pod.metadata.deletionTimestamp) return undefined;
  if (hasEnded(pod) && pod.status?.reason)
    return `was stopped by its node (${pod.status.reason}): ${pod.status.message}`;
  const stuck = containersOf(pod)
    .map(({ state }) => state?.waiting)
    .find((waiting) => /Err|BackOff|Invalid/.test(waiting?.reason ?? ''));
  return crashOf(pod) ?? (stuck && `${stuck.reason}: ${stuck.message ?? 'no details'}`);
}

/** Why the scheduler has found no node for a pod. */
export function whyUnscheduled(pod: Pod, now: number): string | undefined {
  const condition = pod.status?.conditions?.find(({ type, status }) => type === 'PodScheduled' && status === 'False');
  // Every new pod is turned down at first, until its claims are bound.
  return now - Date.parse(condition?.lastTransitionTime ?? '') > 4000 ? condition?.message : undefined;
}

export function isRunning(pod: Pod | undefined): boolean {
  return pod?.status?.containerStatuses?.some(({ state }) => state?.running) ?? false;
}

/** For how many milliseconds a scheduled pod has not been ready. */
export function unreadyFor(pod: Pod, now: number): number {
  const condition = pod.status?.conditions?.find(({ type, status }) => type === 'Ready' && status === 'False');
  const since = condition?.lastTransitionTime ?? (hasEnded(pod) ? pod.metadata.creationTimestamp : undefined);
  return since ? now - Date.parse(since) : 0;
}
