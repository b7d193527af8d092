// The engine of a ComponentDefinition that is only a pod spec: members know nothing of each other, and serve when ready.
import { isReady } from '../../api/pod-state.ts';
import { done, type Driver, type Engine } from '../engine.ts';

const driver: Driver = {
  probe: () => Promise.resolve({ steady: true }),
  view: ({ members }) => ({
    available: members.some(({ pod }) => isReady(pod)),
    members: new Map(
      members.map(({ name, pod, fate }) => [name, { serving: isReady(pod), counted: fate !== 'leave' }]),
    ),
  }),
  converge: () => done,
  mayStop: () => done,
  handOver: () => done,
  close: () => {},
};

export const plain: Engine = {
  name: 'plain',
  definitions: [],
  defaults: {},
  generate: () => ({}),
  environment: () => [],
  readAtStart: [],
  check: () => [],
  connect: () => driver,
};
