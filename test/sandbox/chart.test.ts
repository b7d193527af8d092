// What the chart renders. Needs Helm, but no cluster.
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { chartDirectory } from '../../src/cli/install-crds.ts';
import { run } from '../../src/sandbox/programs.ts';
import { toolPath } from '../../src/sandbox/tools.ts';

async function render(values) {
  const command = [await toolPath('helm'), 'template', 'keelson', chartDirectory, '-n', 'own', '--values=-'];
  return parseAllDocuments(await run(command, { input: JSON.stringify(values) })).map((document) => document.toJS());
}

/** Where the operator may use a resource: namespaces, or `*` for all. */
function scopesOf(objects, resource) {
  const roles = objects.filter(({ rules }) => rules?.some(({ resources }) => resources.includes(resource)));
  return roles.map(({ metadata }) => metadata.namespace ?? '*');
}

test('a confined operator reads Secrets only in its listed namespaces', async () => {
  const objects = await render({ image: 'keelson:1', watchNamespaces: ['a', 'b'] });
  expect(scopesOf(objects, 'secrets')).toEqual(['a', 'b']);
  expect(scopesOf(objects, 'componentdefinitions')).toEqual(['*']);
  expect(objects.find(({ kind }) => kind === 'Deployment').spec.template.spec.containers[0].args).toContain(
    '--namespaces=a,b',
  );
});

test('an operator for all namespaces still has Leases only in its own', async () => {
  const objects = await render({ image: 'keelson:1' });
  expect(scopesOf(objects, 'secrets')).toEqual(['*']);
  expect(scopesOf(objects, 'leases')).toEqual(['own']);
});

test('the chart says that it has no default image', async () => {
  await expect(render({})).rejects.toThrow('no image of Keelson is published');
});
