// Each limit that the docs state, with an awkward input of any size for it. Run as a child process, it tries them.
import { judge } from '../../src/cli/manifest-check.ts';
import { parseSource } from '../../src/cli/manifest-parse.ts';
import { checkChanges } from '../../src/config/change.ts';
import { editConfig } from '../../src/config/edit.ts';
import { loadSchema } from '../../src/config/schema.ts';
import { renderTemplate } from '../../src/config/templates/render.ts';
import { resolveCluster } from '../../src/controllers/cluster/resolve.ts';
import { catalogueOf } from '../../src/controllers/definitions/catalogue.ts';

const MIB = 2 ** 20;
const LONG = 'k'.repeat(1000);

const id = (index) => `k${index.toString(36)}`;
const listOf = (length, item) => Array.from({ length }, (_, index) => item(id(index), index));
const times = (count, piece, between = '') => listOf(count, piece).join(between);
const keys = (count, value, prefix = '') => Object.fromEntries(listOf(count, (key) => [prefix + key, value]));
const nested = (depth, open, core, close) => open.repeat(depth) + core + close.repeat(depth);
const filled = (size, head, filler, foot = '') => head.padEnd(size - foot.length, filler) + foot;
/** Definitions that each use the one before ten times. */
const tower = (height, base, sign) =>
  `#L0: ${base}\n${times(height, (_, level) => `#L${level + 1}: ${times(10, () => `#L${level}`, sign)}\n`)}`;

function refuse(problems) {
  if (problems.length > 0) throw new Error(problems[0]);
}

const edit = (format, text, key = 'a') => editConfig(text, { format }, { [key]: '2' });
const check = (source, changes = {}) => refuse(checkChanges(changes, { schema: loadSchema(source) }));
const render = (source) => renderTemplate('t', source, {});
const parse = (text) => refuse(parseSource({ file: 'f', text }).errors);

const object = (kind, name, spec) => ({ apiVersion: 'apps.kubeblocks.io/v1', kind, metadata: { name }, spec });
const cluster = (spec, name = 'c') => object('Cluster', name, { terminationPolicy: 'Delete', ...spec });
const definition = (spec = {}) =>
  object('ComponentDefinition', 'web', { runtime: { containers: [{ name: 'web', image: 'web' }] }, ...spec });
const component = (fields = {}) => ({ name: 'web', componentDef: 'web', ...fields });
const sharding = (name, shards, fields = {}) => ({ name, shards, template: component({ replicas: 1000 }), ...fields });

/** As `keelson validate` does, with variables and files. */
function validate(...objects) {
  const manifests = objects.map((value) => ({ file: 'f', value, lineOf: () => 1 }));
  refuse(judge(manifests, 'default').flatMap(({ problems }) => problems));
}
const validateComponent = (fields) => validate(definition(), cluster({ componentSpecs: [component(fields)] }));
const validateVars = (vars) => validate(definition({ vars }), cluster({ componentSpecs: [component()] }));

/** As the operator does in one piece of work. It resolves each shard in another. */
const resolve = (spec) => refuse(resolveCluster(cluster(spec), catalogueOf([definition()])).problems ?? []);

function validateFiles(data) {
  const configs = [{ name: 'files', template: 'files', volumeName: 'files' }];
  const files = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'files' }, data };
  validate(definition({ configs }), files, cluster({ componentSpecs: [component()] }));
}

/** A name, a size that must work, an input of a given size, and the refusal of the next size. */
export const LIMITS = [
  ['a file of one line', 4 * MIB, (n) => edit('ini', filled(n, 'a=1\nb="', 'x', '"')), /4 MiB/],
  ['a file of XML', 4 * MIB, (n) => edit('xml', filled(n, '<r><a>1</a>', ' ', '</r>'), 'r.a'), /4 MiB/],
  ['lines', 100_000, (n) => edit('properties', 'a=1\n'.repeat(n)), /100,000 lines/],
  ['words of redis.conf', 100_000, (n) => edit('redis', `a 1\nsave${' 1'.repeat(n - 3)}`), /100,000 words/],
  ['items of JSON', 100_000, (n) => edit('json', `{"a":1${',"a":1'.repeat(n - 1)}}`), /100,000 commas/],
  ['elements of XML', 100_000, (n) => edit('xml', `<r><a/>${'<b/>'.repeat(n - 2)}</r>`, 'r.a'), /100,000 elements/],
  ['items of TOML', 50_000, (n) => edit('toml', times(n - 1, (key) => `${key}=1\n`) + 'a=1'), /50,000 of the signs/],
  ['tokens of YAML', 133_330, (n) => edit('yaml', `a: [${'1,'.repeat(n)}1]`), /400,000 YAML tokens/],
  [
    'a change',
    4 * MIB,
    (n) => editConfig('', { format: 'json' }, { [LONG]: null, b: 'x'.repeat(n - 1001) }),
    /change.*4 MiB/,
  ],
  ['keys of a change', 100_000, (n) => editConfig('a=1', { format: 'dotenv' }, keys(n, null)), /100,000 keys/],
  ['a key', 1024, (n) => edit('properties', '', filled(n, '', 'a.')), /1024 printable/],
  ['a key in a file', 1024, (n) => edit('json', `{"${LONG}":{"${'b'.repeat(n - 1001)}":1}}`), /over 1024/],
  ['keys in full', 16_743, (n) => edit('ini', `[${LONG}]\n${'a\n'.repeat(n)}`, `${LONG}.a`), /16 MiB/],
  ['levels of JSON', 64, (n) => edit('json', nested(n, '{"b":', '1', '}')), /64 levels/],
  ['levels of YAML', 64, (n) => edit('yaml', nested(n, '{b: ', '1', '}')), /64 levels/],
  ['levels of TOML', 64, (n) => edit('toml', `b=${nested(n - 1, '{b=', '1', '}')}`), /64 levels/],
  ['levels of XML', 64, (n) => edit('xml', nested(n, '<b>', '1', '</b>'), 'b.a'), /64 levels/],
  ['levels of a new key', 64, (n) => edit('json', '{}', times(n, String, '.')), /64 levels/],

  ['a schema', 4 * MIB, (n) => check({ cue: filled(n, 'a: int\n', `// ${LONG}\n`) }), /4 MiB/],
  ['levels of CUE', 64, (n) => check({ cue: `${'a: '.repeat(n)}int` }), /64 levels/],
  [
    'levels of JSON Schema',
    64,
    (n) => check({ jsonSchema: JSON.parse(nested(n - 1, '{"properties":{"a":', '{}', '}}')) }),
    /64 levels/,
  ],
  ['a pattern', 4096, (n) => check({ cue: `a: =~"${filled(n, '(a+)+$|x', '|a?b?')}"` }, { a: 'aaa' }), /4096 char/],
  [
    'a value for a pattern',
    19_841,
    (n) => check({ cue: 'a: =~"^(a|b)*a.{999}$"' }, { a: 'a'.repeat(n) }),
    /at most 19841/,
  ],
  [
    'constraints',
    8,
    (n) => check({ cue: tower(5, 'int', '&') + times(n, (key) => `["${key}"]: #L5\n`) }),
    /a million constraints/,
  ],
  [
    'subschemas',
    1000,
    (n) =>
      check({ jsonSchema: { properties: { a: { anyOf: listOf(n - 1, (key) => ({ const: key })) } } } }, { a: 'k9' }),
    /1000 subschemas/,
  ],
  [
    'a list',
    10_000,
    (n) =>
      check(
        { jsonSchema: { properties: { a: { type: 'array', uniqueItems: true } } } },
        { a: JSON.stringify(listOf(n, (key) => [key])) },
      ),
    /10,000 items/,
  ],

  ['steps', 999_997, (n) => render(`{{ range ${n} }}{{ end }}`), /1,000,000 steps/],
  ['words of a template', 100_000, (n) => render(`{{ list${' 1'.repeat(n - 1)} }}`), /100,000 words/],
  ['a value of a template', 4 * MIB, (n) => render(`{{ print (repeat ${n - 1} "a") "a" | len }}`), /4 MiB/],
  [
    'levels of a template',
    64,
    (n) => render(nested(n, '{{ if 1 }}', `{{ ${nested(n, '(', '1', ')')} }}`, '{{ end }}')),
    /64 levels/,
  ],
  [
    'a pattern of a template',
    1024,
    (n) => render(`{{ regexMatch "${filled(n, '(a+)+$', '|a')}" "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!" }}`),
    /1024 char/,
  ],
  [
    'a set of files',
    1_000_000,
    (n) => validateFiles({ ...keys(999, '{{ repeat 1000 "a" }}'), last: 'a'.repeat(n - 999_000) }),
    /1000000 char/,
  ],

  ['levels of a manifest', 64, (n) => parse(nested(n, '{a: ', '1', '}')), /64 levels/],
  ['aliases', 100, (n) => parse(`a: &a [${'1,'.repeat(1000)}]\nb: [${'*a,'.repeat(n)}]`), /100 aliases/],
  ['tokens of a manifest', 333_330, (n) => parse(`a: [${'1,'.repeat(n)}1]`), /1,000,000 YAML tokens/],

  ['replicas', 1000, (replicas) => validateComponent({ replicas }), /replicas.*1000/],
  [
    'components',
    128,
    (n) => resolve({ componentSpecs: listOf(n, (name) => component({ name, replicas: 1000 })) }),
    /componentSpecs.*128/,
  ],
  [
    'instance templates',
    128,
    (n) => validateComponent({ replicas: 1000, instances: listOf(n, (name) => ({ name, replicas: 7 })) }),
    /instances.*128/,
  ],
  [
    'shard templates',
    128,
    (n) =>
      resolve({ shardings: [sharding('s', 2048, { shardTemplates: listOf(n, (name) => ({ name, shards: 1 })) })] }),
    /shardTemplates.*128/,
  ],
  ['shards', 2048, (n) => resolve({ shardings: [sharding('s', n)] }), /shards.*2048/],
  ['shardings', 16, (n) => resolve({ shardings: listOf(n, (name) => sharding(name, 2048)) }), /shardings.*16/],
  [
    'env',
    1000,
    (n) => validateComponent({ replicas: 1000, env: listOf(n, (name) => ({ name, value: LONG })) }),
    /env.*1000/,
  ],
  [
    'vars, each from the next',
    1000,
    (n) => validateVars(listOf(n, (name, index) => ({ name, value: `$(${id(index + 1)})` }))),
    /vars.*1000/,
  ],
  [
    'parameters',
    1000,
    (n) =>
      validate(
        cluster({
          componentSpecs: [
            {
              name: 'z',
              componentDef: 'zookeeper',
              configs: [{ name: 'zookeeper-config', variables: keys(n, '1', 'extra.') }],
            },
          ],
        }),
      ),
    /1000 entries/,
  ],
  ['variables', 1_000_000, (n) => validateVars([{ name: 'a', value: filled(n, '', '$(') }]), /1000000 char/],
  [
    "a ZooKeeper's names",
    53,
    (n) => validate(cluster({ componentSpecs: [{ name: 'z', componentDef: 'zookeeper' }] }, 'c'.repeat(n - 1))),
    /63 characters/,
  ],
];

/** Inputs that are small, or within the limits on size, and would take hours or gigabytes. No refusal means that it must work. */
export const RUNAWAYS = [
  ['YAML that only opens', () => edit('yaml', '['.repeat(4 * MIB)), /64 levels/],
  ['a long TOML value', () => edit('toml', `b="${'x'.repeat(MIB)}"`), /100,000 characters/],
  [
    'long keys over many members',
    () => edit('json', `{"${LONG}":{${times(90_000, (key) => `"${key}":1`, ',')}}}`),
    /16 MiB/,
  ],
  ['new keys of many parts', () => editConfig('', { format: 'ini' }, keys(4000, '1', 'a.'.repeat(500)))],
  [
    'aliases of a long list',
    () => parse(`a: &a [${'1,'.repeat(50_000)}]\nb: [${'*a,'.repeat(100)}]`),
    /1,000,000 values/,
  ],
  [
    'variables that double',
    () => validateVars(listOf(99, (name, index) => ({ name, value: `$(${id(index + 1)})`.repeat(2) }))),
    /1000000 char/,
  ],
  [
    'definitions that repeat a long choice',
    () => check({ cue: `${tower(4, `"${LONG.repeat(100)}" | 1`, '&')}a: #L4` }),
    /^worked$|2 seconds/,
  ],
  ['a long enum', () => check({ jsonSchema: { properties: { a: { enum: listOf(100_000, String) } } } }, { a: 'k9' })],
  [
    'many choices for each item of a list',
    () => check({ cue: `${tower(5, '1', '|')}a: [...(#L5 | 2)]` }, { a: `[${'2,'.repeat(99_999)}2]` }),
    /2 seconds/,
  ],
  [
    'a pattern that reads to the end for each match',
    () => render('{{ regexFindAll "a*b|a" (repeat 400000 "a") -1 }}'),
    /2 seconds/,
  ],
  [
    'a search that almost matches everywhere',
    () => render('{{ $a := repeat 9999 "a" }}{{ contains (print $a "b" $a) (repeat 400 $a) }}'),
    /steps/,
  ],
  [
    'maps from JSON, all kept',
    () =>
      render(
        '{{ $all := list }}{{ range 99 }}{{ $all = append $all (fromJson (print "[[" (repeat 1000000 "{},") "1]]")) }}{{ end }}',
      ),
    /steps/,
  ],
];

if (import.meta.main) {
  const works = new Map([...LIMITS.map(([name, , work]) => [name, work]), ...RUNAWAYS]);
  process.on('message', ({ name, size }) => {
    try {
      works.get(name)(size);
      process.send('worked');
    } catch (error) {
      process.send(error.message);
    }
  });
}
