import { expect, test } from 'vitest';
import { exampleComponents, offeredComponents } from '../../../test/support/built-in-components.ts';
import { podOf } from './pod.ts';
import { intentOf } from './situation.ts';

const specs = [...exampleComponents(), ...offeredComponents()].map((resolved) => {
  const stored = { pods: [], claims: [], secrets: [], services: [] };
  const { record, configuration } = intentOf(resolved, stored, 'cluster.local', []);
  const { spec } = podOf(resolved, record.members[0], configuration, { pod: '', resources: '' });
  return { ...spec, definition: resolved.spec.compDef };
});

test('no pod of a built-in engine mounts a token', () => {
  const mountsToken = ({ automountServiceAccountToken, volumes }) =>
    automountServiceAccountToken !== false || JSON.stringify(volumes).includes('serviceAccountToken');
  expect(specs.filter(mountsToken).map(({ definition }) => definition)).toEqual([]);
});

test('no command of a built-in engine, in a probe or a hook either, names a variable that holds a password', () => {
  const containers = specs.flatMap(({ containers, initContainers = [] }) => [...containers, ...initContainers]);
  const secretsOf = ({ env = [] }) => env.filter(({ valueFrom }) => valueFrom?.secretKeyRef).map(({ name }) => name);
  expect(containers.flatMap(secretsOf)).toEqual(
    expect.arrayContaining(['ZK_ADMIN_PASSWORD', 'REDISCLI_AUTH', 'MONGODB_ROOT_PASSWORD']),
  );
  const named = containers.flatMap(({ env, ...rest }) =>
    secretsOf({ env }).filter((name) => JSON.stringify(rest).includes(name)),
  );
  expect(named).toEqual([]);
});
