import { describe, expect, test } from 'vitest';
import { cluster, definition, object } from '../../../test/support/declared.ts';
import { resolveCluster } from '../cluster/resolve.ts';
import { catalogueOf, matches } from './catalogue.ts';
import { problemsOf, schemaOf } from './check.ts';

const runtime = { containers: [{ name: 'server' }, { name: 'proxy' }] };
const versions = (name, compDef, releases) =>
  object('ComponentVersion', name, {
    compatibilityRules: [{ compDefs: [compDef], releases: Object.keys(releases) }],
    releases: Object.entries(releases).map(([version, images]) => ({ name: version, serviceVersion: version, images })),
  });
const both = { server: 's', proxy: 'p' };

function chosen(definitions, serviceVersion?) {
  const written = cluster('db', { main: { componentDef: 'store', serviceVersion } });
  const [{ spec, blueprintOf }] = resolveCluster(written, catalogueOf(definitions)).value.components;
  return { compDef: spec.compDef, ...blueprintOf().release };
}

describe('the release that a new component gets', () => {
  const stores = ['store-1', 'store-2'].map((name) => definition(name, { runtime }));

  test('is the highest, from the definition that sorts last, and a tag that is no version comes last', () => {
    const all = [...stores, versions('all', 'store', { nightly: both, '1.9.0': both, '1.10.0': both })];
    expect(chosen(all)).toMatchObject({ compDef: 'store-2', serviceVersion: '1.10.0' });
    expect(chosen(all, 'nightly').serviceVersion).toBe('nightly');
  });

  test('may have its images from several ComponentVersions', () => {
    const parts = [
      versions('servers', 'store', { '1.0.0': { server: 's' } }),
      versions('proxies', 'store', { '1.0.0': { proxy: 'p' } }),
    ];
    expect(chosen([...stores, ...parts]).images).toEqual(both);
  });

  test('is one that has an image for every container', () => {
    const parts = [
      versions('old', 'store-1', { '1.0.0': both }),
      versions('new', 'store', { '2.0.0': { server: 's' } }),
    ];
    expect(chosen([...stores, ...parts])).toMatchObject({ compDef: 'store-1', serviceVersion: '1.0.0' });
  });
});

test.each([
  [versions('short', 'store', { '7.2': both }), 'spec.releases[0].serviceVersion: "7.2" is not a full version'],
  [
    definition('store', { systemAccounts: [{ name: 'a', passwordGenerationPolicy: { length: 8, numSymbols: 5 } }] }),
    'spec.systemAccounts[0]: 4 digits and 5 symbols do not fit in 8 characters',
  ],
])('an unusable definition names its field: %#', (broken, problem) => {
  expect(problemsOf(broken)[0]).toContain(problem);
});

test('a reference that would stall a backtracking engine is answered', () => {
  expect([matches(`${'a'.repeat(62)}-`, '^(a+)+$'), matches('aaa', '^(a+)+$')]).toEqual([false, true]);
});

test('a schema is loaded once, whether or not that works, however often its definition is read', () => {
  const outcomeOf = (cue) => {
    try {
      return schemaOf({ spec: { parametersSchema: { cue } } });
    } catch (error) {
      return error;
    }
  };
  const [good, bad] = ['#Config: { port?: int }', '#Config: { port?: '];
  expect(outcomeOf(good).has('port')).toBe(true);
  expect(outcomeOf(bad)).toBeInstanceOf(Error);
  for (const cue of [good, bad]) expect(outcomeOf(cue)).toBe(outcomeOf(cue));
});
