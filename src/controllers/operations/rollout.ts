// What the types that change every member share: whether the update strategy lets them, and how far they are. Pure.
import type { Edit } from '../../api/operations.ts';
import { type Checked, invalid, valid } from '../../api/problems.ts';
import { rolloutLimit } from '../component/situation.ts';
import type { Item, Progress, Scene } from './operation.ts';
import { progressOf, serving } from './progress.ts';
import { podNamesOf, specOf, type Target } from './target.ts';

const STRICT = 'podUpdatePolicy StrictInPlace allows no new pods';

/** With OnDelete the user replaces the pods, and the request follows that. */
const isManual = (spec: Target['spec']): boolean => spec.instanceUpdateStrategy?.type === 'OnDelete';
const isStrict = (spec: Target['spec']): boolean => spec.podUpdatePolicy === 'StrictInPlace' && !isManual(spec);

/** The edits, unless the target's own settings would never let them reach every member. */
export function planRollout(target: Target, edits: Edit[], { needsNewPods = true } = {}): Checked<Edit[]> {
  for (const component of target.components) {
    const spec = specOf(target, component);
    if (needsNewPods && isStrict(spec))
      return invalid(`componentName: ${target.name} has to restart for this, and its ${STRICT}; change that first`);
    const count = podNamesOf(target, component).length;
    const limit = rolloutLimit(spec, count);
    if (limit < count && !isManual(spec))
      return invalid(
        `componentName: instanceUpdateStrategy.rollingUpdate.replicas of ${target.name} lets only ${limit} of ${count} members change; raise it, or edit the Cluster instead`,
      );
  }
  return valid(edits);
}

/** Every member comes to serve with the present spec. */
export function followRollout(scene: Scene, edits: readonly Edit[]): Progress {
  return progressOf(scene, edits, (component, target) =>
    podNamesOf(target, component).map((name): Item => {
      const item = serving(component, name);
      // Only the engine and the node can tell whether a resize fits in the running pod.
      return item.status === 'Pending' && component.status?.phase === 'Running' && isStrict(specOf(target, component))
        ? { ...item, status: 'Failed', message: `${name} has to restart for this, and ${STRICT}` }
        : item;
    }),
  );
}
