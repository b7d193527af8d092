import { expect, test } from 'vitest';
import { fitOut, layoutOf } from './pod.ts';

const data = { name: 'data', mountPath: '/data' };
const main = { name: 'main', image: 'db:1', env: [{ name: 'OWN', value: '1' }], volumeMounts: [data] };
const pod = {
  metadata: { name: 'db-0' },
  spec: { containers: [{ ...main, ports: [{ name: 'web', containerPort: 80 }] }] },
};
const exec = (fields = {}) => ({ exec: { command: ['true'], ...fields } });
const fit = (lifecycleActions, plan = {}) => fitOut(pod, { definition: { lifecycleActions }, images: {}, ...plan });

test('a pod with no actions is left as it is', () => {
  expect(fit(undefined)).toBe(pod);
});

test("an action gets a sidecar only for an image that is not its container's", () => {
  const fitted = fit(
    {
      roleProbe: exec({ container: 'main' }),
      memberLeave: exec({ container: 'main', image: 'old' }),
      preTerminate: exec({ image: 'tools:2' }),
      switchover: { http: { port: 'web' } },
    },
    { images: { roleprobe: 'db:1', memberLeave: 'tools:2' } },
  );
  expect(layoutOf(fitted).places).toEqual({
    roleProbe: 'main',
    memberLeave: 'actions-0',
    preTerminate: 'actions-0',
    switchover: 80,
  });
  expect(fitted.spec.containers).toMatchObject([{ name: 'main' }, { image: 'tools:2', volumeMounts: [data, {}] }]);
});

test("the actions' variables do not replace the server's, and still refer to each other", () => {
  const env = [
    { name: 'OWN', value: '$(OWN)-2' },
    { name: 'NEXT', value: '$(OWN) $$(OWN) $(VAR)' },
  ];
  expect(fit({ roleProbe: exec({ env }) }).spec.containers[0].env).toEqual([
    { name: 'OWN', value: '1' },
    { name: 'KEELSON_ACTION_OWN', value: '$(OWN)-2' },
    { name: 'KEELSON_ACTION_NEXT', value: '$(KEELSON_ACTION_OWN) $$(OWN) $(VAR)' },
  ]);
});

test('only a member that needs data waits for it', () => {
  const actions = { dataDump: exec(), dataLoad: exec() };
  expect(fit(actions).spec.initContainers).toEqual([]);
  expect(fit(actions, { needsData: true }).spec.initContainers).toMatchObject([{ name: 'data-load', image: 'db:1' }]);
});
