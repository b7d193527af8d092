import { describe, expect, test } from 'vitest';
import {
  cluster,
  configMap,
  definition,
  object,
  secret,
  sharedWith,
  supplied,
} from '../../../../test/support/declared.ts';

const variable = (detail) => ({
  name: detail,
  valueFrom: { serviceRefVarRef: { name: 'meta', [detail]: 'Optional' } },
});
const consumer = definition('consumer', {
  serviceRefDeclarations: [
    { name: 'meta', serviceRefDeclarationSpecs: [{ serviceKind: 'zookeeper', serviceVersion: '^3\\.[89]' }] },
  ],
  vars: ['endpoint', 'host', 'port', 'podFQDNs', 'username', 'password'].map(variable),
});
const resolve = (serviceRef, ...others) =>
  supplied([
    cluster('app', { main: { componentDef: 'consumer', serviceRefs: [{ name: 'meta', ...serviceRef }] } }),
    consumer,
    definition('store'),
    ...others,
  ]);

describe('to a Cluster', () => {
  const store = (metadata?) => cluster('db', { main: { componentDef: 'store', replicas: 2 } }, metadata);
  const service = { component: 'main', service: 'default', port: 'client' };
  const elsewhere = (selector) => ({ namespace: 'other', clusterServiceSelector: { cluster: 'db', ...selector } });

  test('gives its addresses', () => {
    const clusterServiceSelector = { cluster: 'db', service, podFQDNs: { component: 'main' } };
    expect(resolve({ clusterServiceSelector }, store()).inputs.values).toEqual({
      endpoint: 'db-main:4000',
      host: 'db-main',
      port: '4000',
      podFQDNs: [0, 1].map((n) => `db-main-${n}.db-main-headless.default.svc.cluster.local`).join(','),
    });
  });

  test('in another namespace, gives a full name once that Cluster consents', () => {
    const consenting = store({ namespace: 'other', ...sharedWith('first, default') });
    expect(resolve(elsewhere({ service }), consenting).inputs.values.endpoint).toBe(
      'db-main.other.svc.cluster.local:4000',
    );
  });

  test('a Cluster that does not consent looks like one that does not exist', () => {
    const { message } = resolve(elsewhere({ service })).halt;
    expect(message).toContain('Cluster other/db to exist and to list "default"');
    expect(resolve(elsewhere({ service }), store({ namespace: 'other', ...sharedWith('def') })).halt.message).toBe(
      message,
    );
  });

  test('sharing a Cluster does not share one whose name starts with its own', () => {
    const other = cluster('db-prod', { main: { componentDef: 'store' } }, { namespace: 'other' });
    const shared = store({ namespace: 'other', ...sharedWith('*') });
    expect(resolve(elsewhere({ podFQDNs: { component: 'prod-main' } }), shared, other).halt.message).toContain(
      'Waiting for Component other/db-prod-main',
    );
  });

  test('sharing a Cluster does not share its passwords', () => {
    const credential = { component: 'main', name: 'root' };
    expect(
      resolve(elsewhere({ credential }), store({ namespace: 'other', ...sharedWith('*') })).halt.message,
    ).toContain('Secret other/db-main-account-root to exist and to list "default"');
  });
});

describe('to a ServiceDescriptor', () => {
  const descriptor = (spec = {}, metadata = {}) =>
    object(
      'ServiceDescriptor',
      'outside',
      { serviceKind: 'ZK', serviceVersion: '3.9.5', ...spec },
      { namespace: 'default', ...metadata },
    );
  const auth = { password: { valueFrom: { secretKeyRef: { name: 'login', key: 'word' } } } };

  test('gives its values, and keeps its password out of them', () => {
    const spec = {
      host: { value: 'zk' },
      port: { valueFrom: { configMapKeyRef: { name: 'ports', key: 'zk' } } },
      auth,
    };
    const { values, env, references } = resolve(
      { serviceDescriptor: 'outside' },
      descriptor(spec),
      configMap('ports', { zk: '2181' }),
      secret('login', { word: 'sesame' }),
    ).inputs;
    expect(values).toEqual({ host: 'zk', port: '2181' });
    expect(env).toEqual([
      { name: 'password', valueFrom: { secretKeyRef: { name: 'app-main-env', key: 'meta.password' } } },
    ]);
    expect(references.meta.password).toBe('sesame');
  });

  test.each([{ serviceKind: 'etcd' }, { serviceVersion: '3.4.0' }])('refuses one with %j', (spec) => {
    expect(resolve({ serviceDescriptor: 'outside' }, descriptor(spec)).halt.message).toContain(
      'but the definition needs zookeeper',
    );
  });

  test('refuses an address from a Secret, which would end up in a ConfigMap', () => {
    expect(resolve({ serviceDescriptor: 'outside' }, descriptor({ endpoint: auth.password })).halt.message).toContain(
      'spec.endpoint.valueFrom.secretKeyRef: not supported for an address',
    );
  });

  test("a shared descriptor is no way to read its namespace's Secrets", () => {
    const there = { namespace: 'other' };
    const shared = descriptor({ auth }, { ...there, ...sharedWith('*') });
    const { halt } = resolve({ serviceDescriptor: 'outside', ...there }, shared, secret('login', { word: 'x' }, there));
    expect(halt.message).toContain('Secret other/login to exist and to list "default"');
  });
});

test('a Cluster has to give the references that its definition declares, and no others', () => {
  expect(() => resolve({ name: 'mtea', serviceDescriptor: 'outside' })).toThrow(
    /the definition has no "mtea".*consumer needs one named "meta"/,
  );
});
