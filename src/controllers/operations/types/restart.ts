// Restart: a new value of an annotation rolls the pods.
import { ANNOTATION } from '../../../api/labels.ts';
import { editOf, planEach } from '../edits.ts';
import { type Operation, UP } from '../operation.ts';
import { followRollout, planRollout } from '../rollout.ts';
import type { SpecEntry } from '../target.ts';

const FIELD = ['annotations', ANNOTATION.restart];

export const restart: Operation = {
  field: 'restart',
  condition: 'Restarting',
  startsFrom: UP,
  supersedes: ['Restart'],
  plan: (scene) =>
    planEach(scene, 'spec.restart', scene.request.spec.restart, (_, target) => {
      const value = new Date(scene.now).toISOString();
      return planRollout(
        target,
        [target, ...target.variants].flatMap((entry) =>
          fieldsOf(entry, entry === target).map((field) => editOf(target, field, value, entry)),
        ),
      );
    }),
  follow: followRollout,
  whyNoWayBack: () => 'A restart cannot be taken back, so the remaining members still restart, one at a time',
};

/** A shard template's annotations, and an instance template's own value, would hide the component's. */
function fieldsOf({ spec }: SpecEntry, isMain: boolean): string[][] {
  const hiding = (spec.instances ?? []).filter(({ annotations = {} }) => ANNOTATION.restart in annotations);
  return [...(isMain || spec.annotations ? [FIELD] : []), ...hiding.map(({ name }) => ['instances', name, ...FIELD])];
}
