// The pods that the last release made are still running when this build takes over. test/fixtures/released-pods.json says
// how they are. Add to it for a new engine or version; a line that changes is a database that this build would disturb.
import { expect, test } from 'vitest';
import released from '../../../test/fixtures/released-pods.json' with { type: 'json' };
import { exampleComponents, offeredComponents } from '../../../test/support/built-in-components.ts';
import { digest } from '../digest.ts';
import { accountsOf, secretOf } from './accounts.ts';
import { podOf } from './pod.ts';
import { revisionsOf } from './revision.ts';
import { intentOf } from './situation.ts';

const [examples, offered] = [exampleComponents(), offeredComponents()];

function firstPodOf(resolved) {
  const secrets = accountsOf(resolved)
    .map((account) => secretOf(resolved, account, 'password'))
    .map((secret) => ({ ...secret, metadata: { ...secret.metadata, uid: secret.metadata.name } }));
  const stored = { pods: [], claims: [], secrets, services: [] };
  const { record, configuration, credentials } = intentOf(resolved, stored, 'cluster.local', []);
  const [member] = record.members;
  const blueprint = resolved.blueprintOf(member.template);
  const revisions = revisionsOf(resolved, blueprint, configuration.revision, credentials.stamp);
  return { pod: podOf(resolved, member, configuration, revisions), revisions, files: configuration.files };
}

function revisionOf(resolved) {
  const { pod, resources } = firstPodOf(resolved).revisions;
  return `${pod} ${resources}`;
}

const byDefinition = (describe) => Object.fromEntries(offered.map((one) => [one.spec.compDef, describe(one)]));

test('the pods of the examples keep their revisions, and so are neither replaced nor resized', () => {
  expect(Object.fromEntries(examples.map((one) => [one.name, revisionOf(one)]))).toEqual(released.examples);
});

test('every version is still offered, and its pods keep their revisions', () => {
  const revisions = offered.map((one) => [`${one.spec.compDef} ${one.spec.serviceVersion}`, revisionOf(one)]);
  expect(Object.fromEntries(revisions)).toEqual(released.versions);
});

test('the same parameters count as static, as those that are set are part of the revision', () => {
  const divisionOf = ({ parameterFiles }) =>
    digest(
      parameterFiles.map(({ rules }) => [rules.staticParameters?.toSorted(), rules.dynamicParameters?.toSorted()]),
    );
  expect(byDefinition(divisionOf)).toEqual(released.parameters);
});

// A new script reaches a running pod through its ConfigMap, while a new variable, mount or file name does not.
test('scripts are given the variables, mounts and files that running pods have', () => {
  function provisionsOf(resolved) {
    const { pod, files } = firstPodOf(resolved);
    const [{ env, volumeMounts }] = pod.spec.containers;
    const names = [env.map(({ name }) => name), volumeMounts.map(({ mountPath }) => mountPath)];
    return [...names, Object.values(files).flatMap(Object.keys)].flatMap((list) => list.toSorted()).join(' ');
  }
  expect(byDefinition(provisionsOf)).toEqual(released.provisions);
});

test('other scripts, defaults and pod settings change no revision', () => {
  for (const resolved of [...examples, ...offered]) {
    const { engine, definition, parameterFiles } = resolved;
    const reworded = (texts: Record<string, string>) =>
      Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, `${text}\n`]));
    const defaults = Object.fromEntries(Object.entries(engine.defaults).map(([set, texts]) => [set, reworded(texts)]));
    const runtime = { ...definition.spec.runtime, priorityClassName: 'other' };
    const later = {
      ...resolved,
      engine: { ...engine, defaults },
      definition: { ...definition, spec: { ...definition.spec, runtime } },
      parameterFiles: parameterFiles.map((file) => ({ ...file, defaults: `${file.defaults}\n` })),
    };
    expect(firstPodOf(later).files).not.toEqual(firstPodOf(resolved).files);
    expect(revisionOf(later), resolved.spec.compDef).toBe(revisionOf(resolved));
  }
});
