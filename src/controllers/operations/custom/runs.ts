// Takes each component of a Custom request through its actions. Where each stands is stored before it goes further,
// so an action that has ended is never repeated.
import { Pod } from '../../../api/core.ts';
import type { OpsDefinition, OpsRequest } from '../../../api/kinds.ts';
import { LABEL } from '../../../api/labels.ts';
import type { CustomEntry, CustomRun } from '../../../api/ops-definition.ts';
import { hasEnded, isReady } from '../../../api/pod-state.ts';
import { isOwnedBy, scopeOf, type Store } from '../../store.ts';
import type { Scene } from '../operation.ts';
import { findTarget } from '../target.ts';
import { attemptName, attemptWorkload, Command, type Standing } from './attempts.ts';
import { BORROWER, type Task, Unrunnable } from './workload.ts';

/** By the UID of the request, and then by the name of the attempt. */
const commands = new Map<string | undefined, Map<string, Command>>();

export async function advanceRun(
  store: Store,
  scene: Scene,
  definition: OpsDefinition,
  entry: CustomEntry,
  run: CustomRun,
): Promise<CustomRun> {
  const action = definition.spec.actions[run.action];
  if (!action || run.failed) return run;
  const { podInfoExtractorName, backoffLimit = 0 } = action.workload ?? action.exec ?? {};
  const extractor = definition.spec.podInfoExtractors?.find(({ name }) => name === podInfoExtractorName);
  const { role, multiPodSelectionPolicy } = extractor?.podSelector ?? {};
  const target = findTarget(scene, entry);
  const components = target.ok ? target.value.components : [];
  const members = (extractor ? components : [])
    .flatMap((component) =>
      scene.podsOf(component).map((member) => ({ component, member, name: member.metadata.name })),
    )
    .toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const eligible = members.filter(
    ({ member }) =>
      (multiPodSelectionPolicy === 'All' || isReady(member)) &&
      (!role || member.metadata.labels?.[LABEL.role] === role),
  );

  const onward = (): CustomRun => {
    const next = multiPodSelectionPolicy === 'All' ? eligible.find(({ name }) => name > (run.pod ?? '')) : undefined;
    return next ? { action: run.action, pod: next.name } : { action: run.action + 1 };
  };
  const giveUp = (message: string): CustomRun =>
    action.failurePolicy === 'Ignore' ? onward() : { ...run, failed: true, message: `${action.name}: ${message}` };

  if (extractor && !run.pod)
    return eligible[0]
      ? { ...run, pod: eligible[0].name }
      : giveUp(`no ready member${role ? ` has the role ${role}` : ''}`);
  const { component = extractor ? undefined : components[0], member } =
    members.find(({ name }) => name === run.pod) ?? {};
  if (!component) return { ...run, message: `${action.name}: waiting for ${run.pod ?? entry.componentName}` };

  const task: Task = { scene, definition, entry, action, extractor, component, member };
  const { attempt = 0 } = run;
  try {
    const name = attemptName(task, attempt);
    const standing =
      action.exec && member
        ? attemptCommand(store, task, member, name, run.started)
        : await attemptWorkload(store, task, name, run.started);
    if (standing.kind === 'succeeded') return onward();
    if (standing.kind === 'running') return { ...run, started: true, message: `${action.name}: ${standing.message}` };
    return attempt < backoffLimit ? { ...run, attempt: attempt + 1, started: undefined } : giveUp(standing.message);
  } catch (error) {
    if (error instanceof Unrunnable) return giveUp(error.message);
    throw error;
  }
}

/** A command is made in one pass and started in the next, once the status says that it may have been. */
function attemptCommand(store: Store, task: Task, member: Pod, name: string, isRecorded = false): Standing {
  const { uid } = task.scene.request.metadata;
  const own = commands.getOrInsert(uid, new Map());
  if (!isRecorded) own.set(name, new Command(store, task, member));
  const command = own.get(name);
  if (isRecorded) command?.start();
  return (
    command?.standing ?? {
      kind: 'failed',
      message: `the operator restarted, so the outcome of the command in ${member.metadata.name} is not known`,
    }
  );
}

export function stopCommands({ metadata: { uid } }: OpsRequest): void {
  commands.get(uid)?.forEach((command) => command.stop());
  commands.delete(uid);
}

/**
 * Ends what still runs. Pods that have ended stay, for their logs, until the request is deleted. Those that mount a
 * member's volumes cannot: Kubernetes deletes no claim that a pod names, so a scale-in or a deletion would never end.
 */
export async function stopRuns(store: Store, request: OpsRequest): Promise<void> {
  stopCommands(request);
  const pods = store
    .within(Pod, scopeOf(request.metadata.namespace, undefined))
    .filter((pod) => isOwnedBy(pod, request) && (!hasEnded(pod) || pod.metadata.labels?.[BORROWER]));
  await Promise.all(pods.map((pod) => store.delete(Pod, pod)));
}
