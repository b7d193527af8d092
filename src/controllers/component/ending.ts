// Whether a deleted Component still has to run its preTerminate action, and so is kept going for now.
import { isDefined } from '../../api/actions.ts';
import { Pod } from '../../api/core.ts';
import { Cluster, type Component } from '../../api/kinds.ts';
import { ANNOTATION, LABEL } from '../../api/labels.ts';
import { isRunning } from '../../api/pod-state.ts';
import type { Context } from '../controller.ts';
import type { Store } from '../store.ts';
import { ownedFor } from './stored.ts';

export const SKIP_ADVICE = `To delete it regardless, annotate the Cluster with ${ANNOTATION.skipPreTerminate}=true`;

/** A component with no pod running, such as a stopped one, has nowhere to run the action. */
export function canTakeLeave(store: Store, component: Component): boolean {
  const { namespace, labels } = component.metadata;
  const cluster = store.get(Cluster, { namespace, name: labels?.[LABEL.cluster] ?? '' });
  return (
    ![component, cluster].some((one) => one?.metadata.annotations?.[ANNOTATION.skipPreTerminate] === 'true') &&
    ownedFor(store, Pod, component).some((pod) => isRunning(pod) && !pod.metadata.deletionTimestamp)
  );
}

/** A Component that was deleted by hand is made again, so that is not its end. */
export function isEnding({ store, monitors, catalogue }: Context, component: Component): boolean {
  const definition = catalogue().offers.get(component.spec.compDef)?.definition;
  return (
    component.metadata.annotations?.[ANNOTATION.retired] !== undefined &&
    isDefined(definition?.spec.lifecycleActions?.preTerminate) &&
    !monitors.get(component.metadata)?.driver.hasEnded &&
    canTakeLeave(store, component)
  );
}
