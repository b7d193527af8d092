import { describe, expect, test } from 'vitest';
import { cluster, configMap, definition, object, supplied } from '../../../../test/support/declared.ts';

const R = 'Required';
const from = (valueFrom, more = {}) => ({ name: 'X', valueFrom, ...more });
const hosts = (...ordinals) => ordinals.map((n) => `db-main-${n}.db-main-headless.default.svc.cluster.local`).join(',');
const secretKey = (name, key) => ({ secretKeyRef: { name, key } });

const services = [
  { name: 'default', spec: { ports: [{ name: 'client', port: 4000 }] } },
  { name: 'each', serviceName: 'each', podService: true, spec: { ports: [{ name: 'client', port: 4001 }] } },
  { name: 'off', serviceName: 'off', disableAutoProvision: true, spec: { ports: [{ port: 4002 }] } },
];
const hostNetwork = { containerPorts: [{ container: 'main', ports: ['client'] }] };
const main = {
  componentDef: 'store',
  replicas: 2,
  resources: { requests: { cpu: '100m', memory: '1Mi' }, limits: { cpu: '1500m', memory: '1Gi' } },
  volumeClaimTemplates: [{ name: 'data', spec: { resources: { requests: { storage: '20Gi' } } } }],
};

/** Beside `main`, the Cluster has two components of the definition `helper`. */
function resolve(vars, own = {}) {
  const helpers = { 'a-1': { componentDef: 'helper' }, b: { componentDef: 'helper', replicas: 3 } };
  return supplied(
    [
      cluster('db', { main: { ...main, ...own }, ...helpers }, { uid: 'the-uid' }),
      definition('store', { serviceVersion: '1.2.3', services, hostNetwork, vars }),
      definition('helper'),
      configMap('settings', { mode: 'costs $(ONE)' }),
    ],
    { holdersOf: (_, roles) => (roles.includes('leader') ? ['db-main-1'] : []) },
  );
}
const valuesOf = (vars, own?) => resolve(vars, own).inputs.values;

describe('sources', () => {
  test.each([
    [{ clusterVarRef: { namespace: R } }, 'default'],
    [{ clusterVarRef: { clusterName: R } }, 'db'],
    [{ clusterVarRef: { clusterUID: R } }, 'the-uid'],
    [{ componentVarRef: { componentName: R } }, 'db-main'],
    [{ componentVarRef: { compDef: '^sto', shortName: R } }, 'main'],
    [{ componentVarRef: { replicas: R } }, '2'],
    [{ componentVarRef: { podNames: R } }, 'db-main-0,db-main-1'],
    [{ componentVarRef: { podFQDNs: R } }, hosts(0, 1)],
    [{ componentVarRef: { podNamesForRole: { role: 'leader', option: R } } }, 'db-main-1'],
    [{ componentVarRef: { podFQDNsForRole: { role: 'learner,leader', option: R } } }, hosts(1)],
    [{ componentVarRef: { podNamesForRole: { role: 'learner', option: R } } }, ''],
    [{ componentVarRef: { serviceVersion: R } }, '1.2.3'],
    [{ serviceVarRef: { host: R } }, 'db-main'],
    [{ serviceVarRef: { name: 'headless', host: R } }, 'db-main-headless'],
    [{ serviceVarRef: { name: 'default', serviceType: R } }, 'ClusterIP'],
    [{ serviceVarRef: { name: 'default', port: { name: 'client', option: R } } }, '4000'],
    [{ serviceVarRef: { name: 'each', host: R } }, 'db-main-each-0,db-main-each-1'],
    [{ serviceVarRef: { name: 'each', port: { option: R } } }, 'db-main-each-0:4001,db-main-each-1:4001'],
    [{ resourceVarRef: { cpu: R } }, '1'],
    [{ resourceVarRef: { cpuLimit: R } }, '2'],
    [{ resourceVarRef: { memory: R } }, '1048576'],
    [{ resourceVarRef: { memoryLimit: R } }, '1073741824'],
    [{ resourceVarRef: { storage: { name: 'data', option: R } } }, '21474836480'],
    [{ tlsVarRef: { enabled: R } }, 'false'],
    [{ configMapKeyRef: { name: 'settings', key: 'mode' } }, 'costs $(ONE)'],
  ])('%j', (source, value) => {
    expect(valuesOf([{ name: 'ONE', value: '1' }, from(source)]).X).toBe(value);
  });

  test.each([
    { componentVarRef: { compDef: 'absent', optional: true, podNames: R } },
    { serviceVarRef: { name: 'off', optional: true, host: R } },
    { serviceVarRef: { loadBalancer: 'Optional' } },
    { credentialVarRef: { name: 'nobody', optional: true, password: R } },
    { serviceRefVarRef: { name: 'absent', optional: true, host: R } },
    { tlsVarRef: { enabled: 'Optional' } },
    { configMapKeyRef: { name: 'absent', key: 'mode', optional: true } },
  ])('%j is left unset', (source) => {
    const { values, env } = resolve([from(source)]).inputs;
    expect({ values, env }).toEqual({ values: {}, env: [] });
  });

  test.each([
    [{ componentVarRef: { compDef: 'absent', podNames: R } }, 'Waiting for a component of the definition "absent"'],
    [{ componentVarRef: { compDef: 'helper', replicas: R } }, '"helper" matches a-1 and b'],
    [{ serviceVarRef: { name: 'eahc', host: R } }, 'store has no service "eahc"'],
    [{ serviceVarRef: { loadBalancer: R } }, 'Waiting for the service'],
    [{ credentialVarRef: { name: 'nobody', password: R } }, 'db-main has no account "nobody"'],
    [{ configMapKeyRef: { name: 'settings', key: 'constructor' } }, 'Waiting for the key "constructor"'],
  ])('%j holds the component back', (source, cause) => {
    const { message } = resolve([from(source)]).halt;
    expect(message).toContain(cause);
    expect(message).toContain('the variable X');
  });

  test("a port on the host's network is the one allotted, and otherwise the variable's own value", () => {
    const container = { name: 'main', port: { name: 'client', option: R } };
    const vars = [from({ hostNetworkVarRef: { optional: true, container } }, { value: '4000' })];
    expect(valuesOf(vars).X).toBe('4000');
    expect(valuesOf(vars, { network: { hostNetwork: true } }).X).toBe('55000');
  });
});

test('a variable asks for new pods when it sizes the server, and not when it lists the members', () => {
  const vars = [
    from({ resourceVarRef: { memoryLimit: R } }),
    from({ componentVarRef: { podNames: R } }, { name: 'Y' }),
  ];
  const stampOf = (own) => resolve(vars, own).inputs.stamp;
  expect(stampOf({ replicas: 5 })).toBe(stampOf({}));
  expect(stampOf({ resources: { limits: { memory: '2Gi' } } })).not.toBe(stampOf({}));
});

describe('several components', () => {
  const replicas = (option) =>
    from({ componentVarRef: { compDef: 'helper', replicas: R, multipleClusterObjectOption: option } });
  const flattenFormat = { delimiter: '|', keyValueDelimiter: '@' };

  test.each([
    [{ strategy: 'individual' }, { X: '', X_A_1: '1', X_B: '3' }],
    [{ strategy: 'combined' }, { X: 'a-1:1,b:3' }],
    [
      { strategy: 'combined', combinedOption: { newVarSuffix: 'ALL', flattenFormat } },
      { X: '', X_ALL: 'a-1@1|b@3' },
    ],
  ])('%j', (option, values) => {
    expect(valuesOf([replicas(option)])).toEqual(values);
  });

  test('a shard sees every shard', () => {
    const multipleClusterObjectOption = { strategy: 'combined' };
    const vars = [from({ componentVarRef: { compDef: 'store', podNames: R, multipleClusterObjectOption } })];
    const shardings = [{ name: 's', shards: 2, template: { componentDef: 'store' } }];
    const sharded = object('Cluster', 'db', { terminationPolicy: 'Delete', shardings }, { namespace: 'default' });
    expect(supplied([sharded, definition('store', { vars })]).inputs.values.X).toBe(
      's-000:db-s-000-0,s-001:db-s-001-0',
    );
  });
});

describe('credentials', () => {
  const password = { name: 'PASSWORD', valueFrom: { credentialVarRef: { name: 'root', password: R } } };

  test('are left to the kubelet, and so is whatever is built from them', () => {
    const { values, env } = resolve([
      { name: 'LINK', value: '<$(URL)>' },
      { name: 'URL', value: 'root:$(PASSWORD)@db' },
      password,
      { name: 'TOKEN', valueFrom: secretKey('tokens', 'first') },
    ]).inputs;
    expect(env).toEqual([
      { name: 'PASSWORD', valueFrom: secretKey('db-main-account-root', 'password') },
      { name: 'TOKEN', valueFrom: secretKey('tokens', 'first') },
      { name: 'URL', value: 'root:$(PASSWORD)@db' },
      { name: 'LINK', value: '<$(URL)>' },
    ]);
    expect(Object.keys(values)).toEqual(['URL', 'LINK']);
  });

  test("are out of an expression's reach", () => {
    expect(resolve([password, { name: 'X', expression: '{{ .PASSWORD }}' }]).halt.message).toContain(
      'the expression of the variable X, line 1: there is no key "PASSWORD"',
    );
  });
});

describe('values made of others', () => {
  test('$(NAME) may look ahead, $$(NAME) is kept, and so is an unknown name or a circle', () => {
    const values = { A: '$(B)/$$(B)/$(POD_IP)', B: 'b', LOOP: '$(LOOP)' };
    expect(valuesOf(Object.entries(values).map(([name, value]) => ({ name, value })))).toEqual({
      ...values,
      A: 'b/$(B)/$(POD_IP)',
    });
  });

  test('an expression sees its own source and the results of earlier expressions', () => {
    const vars = [
      from({ componentVarRef: { podNames: R } }, { name: 'pod-list', expression: '{{ .pod_list | upper }}' }),
      { name: 'LAST', expression: '{{ splitList "," .pod_list | last }}' },
      from({ tlsVarRef: { enabled: 'Optional' } }, { expression: '{{ if index . "X" }}https{{ else }}http{{ end }}' }),
    ];
    expect(valuesOf(vars)).toEqual({ 'pod-list': 'DB-MAIN-0,DB-MAIN-1', LAST: 'DB-MAIN-1', X: 'http' });
  });

  test('values that double each other are refused before they fill the memory', () => {
    const vars = Array.from({ length: 60 }, (_, n) => ({ name: `V${n}`, value: `$(V${n + 1})$(V${n + 1})` }));
    expect(resolve(vars).halt.message).toContain('the variables hold more than');
  });
});
