// The checks and the shared accounts that span a Cluster's components, as MongoDB uses them.
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { catalogueOf } from '../definitions/catalogue.ts';
import { resolveCluster } from './resolve.ts';

const catalogue = catalogueOf([]);
function example(name: string, edit = (_spec) => {}) {
  const cluster = parse(readFileSync(new URL(`../../../examples/${name}.yaml`, import.meta.url), 'utf8'));
  edit(cluster.spec);
  return cluster;
}
const problemsOf = (cluster, components = []) =>
  resolveCluster(cluster, catalogue, { components, claims: [] }).problems?.join('\n');

describe('a replica set', () => {
  const withFields = (fields) => example('mongodb', ({ componentSpecs }) => Object.assign(componentSpecs[0], fields));

  test.each([
    ['6.0.27', '6.0', '7.0.28', undefined],
    ['6.0.27', '6.0', '8.0.17', 'would skip a major version'],
    ['7.0.28', '6.0', '8.0.17', 'upgrade to 7.0.28 first, and let that finish'],
    ['7.0.28', '6.0', '6.0.27', undefined],
    ['7.0.28', '7.0', '6.0.27', 'cannot open data of feature compatibility version 7.0'],
  ])('on %s with data of %s, asked for %s: %s', (running, dataVersion, serviceVersion, problem) => {
    const [{ component }] = resolveCluster(withFields({ serviceVersion: running }), catalogue).value.components;
    const problems = problemsOf(withFields({ serviceVersion }), [{ ...component, status: { dataVersion } }]);
    expect(problems).toEqual(problem && expect.stringContaining(problem));
  });

  test.each([
    [
      { 'systemLog.verbosity': '1', 'storage.wiredTiger.engineConfig.cacheSizeGB': '0.5', 'setParameter.other': '1' },
      undefined,
    ],
    [{ 'systemLog.verbosity': 'abc' }, 'systemLog.verbosity'],
    [{ 'systemLog.verbosty': '1' }, 'systemLog.verbosity'],
    [{ 'setParameter.cursorTimeoutMillis': '-1' }, 'cursorTimeoutMillis'],
    [{ 'security.authorization': 'disabled' }, 'immutable'],
    [{ 'security.transitionToAuth': 'true' }, 'security.transitionToAuth'],
  ])('with the parameters %o: %s', (variables, problem) => {
    const problems = problemsOf(withFields({ configs: [{ name: 'mongodb-config', variables }] }));
    expect(problems).toEqual(problem && expect.stringContaining(problem));
  });
});

describe('a sharded cluster', () => {
  test("the routers and the shards have the config servers' key and password", () => {
    const secrets = [{ metadata: { name: 'sharded-config-server-account-root', resourceVersion: '7' } }];
    const { components, shardings } = resolveCluster(example('mongodb-sharded'), catalogue, {
      components: [],
      claims: [],
      secrets,
    }).value;
    for (const { component } of [components[0], ...shardings[0].shards]) {
      expect(component.spec.systemAccounts).toEqual([
        { name: 'root', secretRef: { name: 'sharded-config-server-account-root' }, secretRefRevision: '7' },
        { name: 'keyfile', secretRef: { name: 'sharded-config-server-account-keyfile' } },
      ]);
    }
    expect(shardings[0].sharedAccounts).toEqual([]);
  });

  test.each([
    [
      (spec) => (spec.componentSpecs[0].systemAccounts = [{ name: 'root' }]),
      'componentSpecs[0].systemAccounts: the accounts are those of config-server',
    ],
    [
      (spec) => (spec.shardings[0].template.serviceVersion = '7.0.28'),
      'template.serviceVersion: 7.0.28 is not of the major version of config-server',
    ],
    [(spec) => delete spec.componentSpecs[1].volumeClaimTemplates, 'give config-server a template named "data" too'],
    [(spec) => (spec.componentSpecs[0].tls = true), 'mongos has TLS and config-server has not'],
    [
      (spec) =>
        Object.assign(spec, {
          clusterDef: undefined,
          topology: undefined,
          shardings: undefined,
          componentSpecs: [{ name: 'm', componentDef: 'mongo-mongos' }],
        }),
      'set clusterDef to mongodb and topology to sharding',
    ],
  ])('is refused: %$', (edit, problem) => {
    expect(problemsOf(example('mongodb-sharded', edit))).toContain(problem);
  });
});
