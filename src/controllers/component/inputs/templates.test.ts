import { describe, expect, test } from 'vitest';
import { cluster, config, configMap, definition, supplied } from '../../../../test/support/declared.ts';

const vars = [
  { name: 'MODE', value: 'of the definition' },
  { name: 'PASSWORD', valueFrom: { credentialVarRef: { name: 'root', password: 'Required' } } },
];
const resolve = (source, set = {}, own = {}, ...others) =>
  supplied([
    cluster('db', { main: { componentDef: 'store', ...own } }),
    definition('store', { vars, configs: [config('files', set)] }),
    configMap('files', { 'a.conf': source }),
    ...others,
  ]);
const render = (...given: Parameters<typeof resolve>) => resolve(...given).inputs.files.config['a.conf'];

test("a Cluster's values come before the variables, and those before a file's defaults", () => {
  const variables = ['MODE', 'SIZE'].map((name) => ({ name, defaultValue: 'default' }));
  const source = '{{ .MODE }}, {{ .SIZE }}';
  expect(render(source, { variables })).toBe('of the definition, default');
  const configs = [{ name: 'config', variables: { MODE: '{{ fail "run" }}' } }];
  expect(render(source, { variables }, { configs })).toBe('{{ fail "run" }}, default');
});

test("a Cluster's own ConfigMap takes the place of the chart's", () => {
  const configs = [{ name: 'config', configMap: { name: 'mine' } }];
  expect(render('theirs', {}, { configs }, configMap('mine', { 'a.conf': 'mine {{ .MODE }}' }))).toBe(
    'mine of the definition',
  );
});

test('an error gives the file and the line, and a password is not there to be written', () => {
  expect(resolve('first\n{{ .PASSWORD }}').halt).toMatchObject({
    isWait: false,
    message: 'the files of config: files/a.conf, line 2: there is no key "PASSWORD"',
  });
});

test.each([
  ['{{ range 400000 }}{{ end }}', 'steps'],
  ['{{ repeat 400000 "a" }}', 'they hold more than'],
])('files that are each within the limits are refused together: %s', (source, message) => {
  const many = configMap('mine', Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`${n}.conf`, source])));
  const configs = [{ name: 'config', configMap: { name: 'mine' } }];
  expect(resolve('', {}, { configs }, many).halt.message).toContain(message);
});

describe('an externalManaged file', () => {
  const own = {
    replicas: 3,
    env: [{ name: 'GREETING', value: 'mode $(MODE)' }],
    resources: { requests: { memory: '1Gi' }, limits: { cpu: '2500m', memory: '8Gi' } },
    volumeClaimTemplates: [{ name: 'data', spec: { resources: { requests: { storage: '1Ti' } } } }],
  };
  const withContainer = (action) => `{{ $c := getContainerByName $.podSpec.containers "main" }}{{ ${action} }}`;

  test.each([
    ['getContainerCPU $c', '3'],
    ['getContainerMemory $c', '8589934592'],
    ['div (getContainerMemory $c) 3', '2863311530'],
    ['mulf (getContainerMemory $c) 0.75', '6.442450944e+09'],
    ['getContainerRequestMemory $c', '1073741824'],
    ['(getPortByName $c "client").containerPort', '4000'],
    ['getVolumePathByName $c "data"', '/data'],
    ['getEnvByName $c "GREETING"', 'mode of the definition'],
    ['getEnvByName $c "PASSWORD"', ''],
    ['getComponentPVCSizeByName $.component "data"', '1099511627776'],
    ['getComponentPVCSizeByName $.component "log"', '-1'],
    ['callBufferSizeByResource $c', '4096M'],
    ['callBufferSizeByResource $c true', '6144M'],
    ['index (regexStringSubmatch "^(\\\\d+)\\\\." "8.4") 1', '8'],
    ['add (fromYaml "a: 2").a (first (fromYamlArray "[3]"))', '5'],
    ['list $.cluster.metadata.name $.component.name $.component.replicas $.clusterDomain', '[db main 3 cluster.local]'],
  ])('%s', (action, text) => {
    expect(render(withContainer(action), { externalManaged: true }, own)).toBe(text);
  });

  test.each([
    ['fromYaml (repeat 999999 "a")', 'steps'],
    ['regexStringSubmatch "(a{30}){30}" (repeat 99999 "a")', 'steps'],
    ['getEnvByName (dict "env" (list (dict "name" "A" "value" (repeat 9999 "$(A)")))) "A"', 'larger than the limit'],
  ])('has its work bounded: %s', (action, message) => {
    expect(resolve(withContainer(action), { externalManaged: true }).halt.message).toContain(message);
  });

  test("cannot read the operator's variables or files", () => {
    const outcomeOf = (action) => resolve(withContainer(action), { externalManaged: true });
    const reference = 'getEnvByName (dict "env" (list (dict "name" "A" "value" "$(PATH)"))) "A"';
    for (const action of ['getEnvByName $c "PATH"', reference])
      expect(JSON.stringify(outcomeOf(action).inputs.files)).not.toContain(process.env.PATH);
    expect(outcomeOf('.PATH').halt.message).toContain('there is no key "PATH"');
    expect(outcomeOf('readFile "package.json"').halt.message).toContain('there is no function readFile');
  });

  test('has functions that other files lack', () => {
    expect(resolve(withContainer('1')).halt.message).toContain('there is no function getContainerByName');
  });
});
