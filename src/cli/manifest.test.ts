import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { MAX_ALIASES } from '../config/formats/yaml-documents.ts';
import { judge } from './manifest-check.ts';
import { parseSource } from './manifest-parse.ts';

const examples = join(import.meta.dirname, '../../examples');
const CLUSTER = `apiVersion: apps.kubeblocks.io/v1
kind: Cluster
metadata:
  name: zk
spec:
  terminationPolicy: Delete
  componentSpecs:
    - name: zookeeper
      componentDef: zookeeper
      replicas: 3
`;

/** Each problem, after its line. */
function problemsIn(text) {
  const { manifests, errors } = parseSource({ file: 'f', text });
  const found = judge(manifests, 'default').flatMap(({ manifest, problems }) =>
    problems.map((problem) => `f:${manifest.lineOf(problem)}: ${problem}`),
  );
  return [...errors, ...found];
}

describe('a problem names its line and field', () => {
  test.each([
    [
      'a misspelt field',
      'replicas:',
      'replcas:',
      'f:10: spec.componentSpecs[0].replcas: unknown field; did you mean replicas?',
    ],
    [
      'misspelt metadata',
      'name: zk',
      'name: zk\n  lables: {}',
      'f:5: metadata.lables: unknown field; did you mean labels?',
    ],
    ['a key with dots', 'name: zk', 'name: zk\n  labels:\n    a.b/c: 1', 'f:6: metadata.labels.a.b/c: '],
    ['a missing field', '  terminationPolicy: Delete\n', '', 'f:5: spec.terminationPolicy: is required'],
    [
      'what only the definition knows',
      'replicas: 3',
      'replicas: 100',
      'f:10: spec.componentSpecs[0].replicas: 100 is outside',
    ],
    ['a misspelt kind', 'Cluster', 'Clutser', 'f:2: kind: there is no kind "Clutser"; did you mean Cluster?'],
    ['an old version of the API', '/v1', '/v1alpha1', 'f:1: apiVersion: apps.kubeblocks.io/v1alpha1 is not served'],
    ['a repeated key', 'replicas: 3', 'replicas: 3\n      replicas: 5', 'f:11: the key "replicas" is given twice'],
    ['a no-break space', 'kind: Cluster', 'kind:\u00A0Cluster', 'f:2: not valid YAML: this line has a no-break space'],
    ['a template', 'name: zk', 'name: {{ .Name }}', 'f:4: a key must be text'],
  ])('%s', (_, from, to, expected) => {
    expect(problemsIn(CLUSTER.replace(from, to))).toEqual([expect.stringContaining(expected)]);
  });

  test('in a later document, after a broken one, and in a List', () => {
    const list = 'apiVersion: v1\nkind: List\nitems:\n  - apiVersion: v1\n    kind: Pod\n  - kind: Pod\n';
    expect(problemsIn(`a: b: c\n---\n${list}`)).toEqual([
      expect.stringMatching(/^f:1: /),
      'f:8: apiVersion: is required',
    ]);
  });

  test('in an OpsRequest', () => {
    const request = `apiVersion: operations.kubeblocks.io/v1alpha1
kind: OpsRequest
metadata: { generateName: zk- }
spec: { clusterName: zk, type: Restart, restart: [{ componentName: zookeeper }] }`;
    expect(problemsIn(request)).toEqual([]);
    expect(problemsIn(request.replace('restart:', 'restrat:'))).toEqual([
      'f:4: spec.restrat: unknown field; did you mean restart?',
    ]);
  });
});

test('a definition later in the input joins the built-in ones', () => {
  const cluster = CLUSTER.replace('componentDef: zookeeper', 'componentDef: web');
  const definition = `apiVersion: apps.kubeblocks.io/v1
kind: ComponentDefinition
metadata: { name: web }
spec: { runtime: { containers: [{ name: web, image: busybox }] } }`;
  expect(problemsIn(cluster)).toEqual([expect.stringContaining('no ComponentDefinition matches "web"')]);
  expect(problemsIn(`${cluster}---\n${definition}`)).toEqual([]);
});

test('scalars, merges and nulls mean what they mean to Kubernetes', () => {
  const text = 'a: &a { on1: yes, mode: 0444 }\nb: { <<: *a, day: 2027-01-04, time: 12:30, none: }';
  expect(parseSource({ file: 'f', text }).manifests[0].value.b).toEqual({
    on1: true,
    mode: 0o444,
    day: '2027-01-04',
    time: '12:30',
  });
});

test.each([
  ['deep nesting', '['.repeat(1_000_000), 'limit of 64 levels'],
  ['an alias that holds itself', 'a: &a [*a]', 'limit of 64 levels'],
  ['many aliases', `a: &a 1\nb: [${'*a,'.repeat(MAX_ALIASES + 1)}]`, `at most ${MAX_ALIASES} aliases`],
  [
    'aliases that multiply',
    `a0: &a0 [x]\n${Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n')}`,
    'alias count',
  ],
])('%s is refused', (_, text, expected) => {
  expect(problemsIn(text)).toEqual([expect.stringContaining(expected)]);
});

describe('the commands', () => {
  const keelson = (line, input?) =>
    spawnSync(process.execPath, [join(import.meta.dirname, 'main.ts'), ...line.split(' ')], {
      cwd: examples,
      encoding: 'utf8',
      input,
    });

  test('every example is valid', () => {
    expect(keelson('validate -R -f .')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('Cluster zookeeper is valid'),
    });
  });

  test('a byte-order mark, CRLF, blank lines and other kinds change nothing in what is rendered', () => {
    const clean = keelson('render -f zookeeper.yaml').stdout;
    const pods = parseAllDocuments(clean).filter((document) => document.get('kind') === 'Pod');
    expect(pods).toHaveLength(3);
    const text = `\uFEFF\n---\n${readFileSync(join(examples, 'zookeeper.yaml'), 'utf8')}\n---\napiVersion: v1\nkind: Namespace\n---\n`;
    expect(keelson('render -f -', text.replaceAll('\n', '\r\n'))).toMatchObject({
      status: 0,
      stdout: clean,
      stderr: expect.stringContaining('Namespace: passed over'),
    });
  });

  test('one invalid document gives exit code 1, and nothing is rendered', () => {
    expect(keelson('render -f -', `${CLUSTER}---\n${CLUSTER.replace('replicas', 'replcas')}`)).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('<stdin>:21: Cluster zk: spec.componentSpecs[0].replcas'),
    });
  });

  test('input past the limit of size is refused', () => {
    expect(keelson('validate -f -', '#'.repeat(5 << 20)).stderr).toContain(
      '<stdin>: the file is larger than the limit of 4 MiB',
    );
  });
});
