import { expect, test, vi } from 'vitest';
import { LABEL } from '../../../api/labels.ts';
import { exec } from '../../../kube/exec.ts';
import { catalogueOf } from '../../definitions/catalogue.ts';
import { operationController } from '../controller.ts';
import { advanceRun } from './runs.ts';

vi.mock('../../../kube/exec.ts', () => ({ exec: vi.fn(() => new Promise(() => {})) }));

const definition = {
  spec: {
    podInfoExtractors: [{ name: 'all', podSelector: { multiPodSelectionPolicy: 'All' } }],
    actions: [{ name: 'hang', exec: { podInfoExtractorName: 'all', command: ['sleep', 'inf'] } }],
  },
};

const requestWith = (uid: string) => ({ metadata: { name: 'r', uid }, spec: { type: 'Custom', clusterName: 'db' } });

/** Starts the request's command, and returns its signal and a way to tell the controller of a change to the request. */
async function started(request) {
  const listeners = new Map();
  const store = { cache: ({ kind }) => ({ onChange: (listener) => listeners.set(kind, listener), byIndex: () => [] }) };
  operationController({ store }, () => {});
  const scene = {
    request,
    catalogue: catalogueOf([]),
    cluster: { metadata: { name: 'db' }, spec: { componentSpecs: [{ name: 'zk', componentDef: 'zookeeper' }] } },
    components: [{ metadata: { name: 'db-zk', labels: { [LABEL.component]: 'zk' } }, spec: {} }],
    podsOf: () => [{ metadata: { name: 'db-zk-0' } }],
  };
  const advance = (run) => advanceRun(store, scene, definition, { componentName: 'zk' }, run);
  exec.mockClear();
  await advance(await advance({ action: 0, pod: 'db-zk-0' }));
  return { signal: exec.mock.lastCall[2].signal, changeTo: (current) => listeners.get('OpsRequest')(current, request) };
}

test.each([
  ['deleted', undefined],
  ['replaced by another of its name', requestWith('another')],
])('a command is hung up on when its request is %s', async (uid, successor) => {
  const { signal, changeTo } = await started(requestWith(uid));
  changeTo(requestWith(uid));
  expect(signal.aborted).toBe(false);
  changeTo(successor);
  expect(signal.aborted).toBe(true);
});
