// Stop and Start: set and clear `stop`, of every component unless some are named.
import type { Edit } from '../../../api/operations.ts';
import { type Checked, valid } from '../../../api/problems.ts';
import { editOf, planEach } from '../edits.ts';
import { type Operation, type Progress, type Scene, UP } from '../operation.ts';
import { progressOf, serving } from '../progress.ts';
import { podNamesOf, allTargets } from '../target.ts';

function plan(scene: Scene, field: 'stop' | 'start'): Checked<Edit[]> {
  const named = scene.request.spec[field];
  const entries = named?.length ? named : allTargets(scene).map(({ name }) => ({ componentName: name }));
  return planEach(scene, `spec.${field}`, entries, (_, target) =>
    valid([editOf(target, ['stop'], field === 'stop' || undefined)]),
  );
}

function follow(scene: Scene, edits: readonly Edit[]): Progress {
  return progressOf(scene, edits, (component, target) => {
    const pods = new Set(scene.podsOf(component).map(({ metadata }) => metadata.name));
    return podNamesOf(target, component).map((name) =>
      target.spec.stop
        ? { objectKey: `Pod/${name}`, status: pods.has(name) ? 'Processing' : 'Succeed' }
        : serving(component, name, pods.has(name)),
    );
  });
}

export const stop: Operation = {
  field: 'stop',
  condition: 'Stopping',
  startsFrom: [...UP, 'Updating'],
  supersedes: ['HorizontalScaling', 'VerticalScaling', 'Start', 'Restart'],
  worksWhenStopped: true,
  plan: (scene) => plan(scene, 'stop'),
  follow,
};

export const start: Operation = {
  field: 'start',
  condition: 'Starting',
  startsFrom: [...UP, 'Updating', 'Stopping', 'Stopped'],
  supersedes: ['Stop'],
  worksWhenStopped: true,
  plan: (scene) => plan(scene, 'start'),
  follow,
};
