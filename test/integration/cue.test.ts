// Keelson's verdicts on CUE schemas, compared with those of the real `cue` program.
import { spawnSync } from 'node:child_process';
import { beforeAll, expect, test } from 'vitest';
import { loadSchema } from '../../src/config/schema.ts';
import { toolPath } from '../../src/sandbox/index.ts';

let cue;
beforeAll(async () => {
  cue = await toolPath('cue');
});

const exportCue = (source, ...flags) =>
  spawnSync(cue, ['export', ...flags, 'cue:', '-'], { input: source, encoding: 'utf8' });

/** Whether cue takes any of the typed values that a configuration file's text can stand for. */
function askCue(schema, cases) {
  const verdicts = cases.map(([path, text]) => {
    const isInteger = /^-?\d+$/.test(text);
    const isLiteral = isInteger || /^(-?\d+\.\d+|\de\d+|true|false|null|\[.*\])$/.test(text);
    const literals = [JSON.stringify(text), ...(isLiteral ? [text] : []), ...(isInteger ? [`${text}.0`] : [])];
    const labels = path.map((name) => `${JSON.stringify(name)}: `).join('');
    return literals.map((literal) => `(#Root & {${labels}${literal}}) != _|_`).join(' || ');
  });
  const { stdout, stderr } = exportCue(`${schema}\nverdicts: [\n${verdicts.join(',\n')},\n]`, '-e', 'verdicts');
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

function compare(cueSource, paths, texts) {
  const schema = loadSchema({ cue: cueSource, topLevelKey: 'Root' });
  const cases = paths.flatMap((path) => texts.map((text) => [path, text]));
  const theirs = askCue(cueSource, cases);
  const accepted = (verdict) => cases.filter(verdict).map(([path, text]) => `${path.join('.')}=${text}`);
  expect(accepted(([path, text]) => schema.check(path.join('.'), text, true) === undefined)).toEqual(
    accepted((_, index) => theirs[index]),
  );
  expect(new Set(theirs)).toEqual(new Set([true, false]));
}

const TEXTS = [
  ['0', '1', '-1', '5', '10', '11', '127', '128', '-129', '255', '1024', '1000', '1536', '4294967296'],
  ['9007199254740992', '9007199254740993', '9223372036854775808', '18446744073709551615', '18446744073709551616'],
  [
    '0.5',
    '1.0',
    '-0.1',
    '1e3',
    '4e39',
    'true',
    'false',
    'null',
    '',
    'on',
    'ON',
    'off',
    'abc',
    'a b',
    'a.b',
    'é\t',
    '10s',
  ],
  ['[]', '[1]', '[1, 2]', '["a"]', '[1, "a"]', '[1.5]', '[[1]]', '[{"n": 1}]', '[{"n": "x"}]', '[{"m": 1}]'],
].flat();

test.each([
  ...'_ string int float number bool null uint int8 uint8 uint32 int64 uint64 float32'.split(' '),
  'int & >=1 & <=10',
  'int & > -1 & <10 | *1024',
  'int & >=1 | <=0',
  'int | >=0 & <=1 | *5',
  'int & (0 | 1) | *1',
  'int & 0 | 1 | 0.5',
  'int & >=0 & <=18446744073709551615',
  'number & <=9007199254740992',
  'float & >=0 & <=1 | *5',
  'float & >0.0 & <=1.0e+03',
  '1Ki | 1K | 1.5Ki | 0xff | 0b101 | 0o13 | 4_294_967_296',
  'int & !=0 & !=5',
  'string & !="" & !="on"',
  '!=null',
  'string & "on" | "off" | *"on"',
  'string & (*"on" | "10s") | 10',
  'bool & true | false | *false',
  'string & >="a" & <"b"',
  '=~"(?i)^(on|of(f)?|0|1)$"',
  '=~"[0-9]+[a-z]+$" | =~"^a\\\\.b"',
  '=~#"^a\\sb$"# | "\\u00e9\\t"',
  'string & !~"^[0-9-]"',
  '[...int]',
  '[...string] | *["a"]',
  '[int, ...string]',
  '[int, int]',
  '[...]',
  '[...[...number]]',
  '[...{n?: int}]',
])('%s takes the values that cue takes', (constraint) =>
  compare(`#Root: {a?: ${constraint}}`, [['a'], ['undeclared']], TEXTS),
);

const PATHS = [['a'], ['b'], ['x1'], ['s'], ['s', 'a'], ['s', 'b'], ['s', 'x1'], ['s', 't', 'a'], ['s', 't', 'b']];

test.each([
  '#Root: {a?: int}',
  '#Root: {a?: int, ...}',
  '#Root: {a?: int, s?: {a?: int, t?: {a?: int}}}',
  '#Root: {s?: {a?: int, ...}}',
  '#Root: {s?: _}',
  '#Root: s?: t?: a?: int',
  '#Root: {a?: int}\n#Root: {a?: >5, b?: string}',
  '#Root: {s?: {a?: int}, s?: {b?: int}}',
  '#Root: {a?: int} & {b?: int}',
  '#Base: {a?: int, b?: int}\n#Root: #Base & {a?: <5, x1?: int}',
  '#Base: {a?: int, ...}\n#Root: #Base & {}',
  '#Inner: {a?: int}\n#Root: {s?: #Inner, ...}',
  '#Root: {#Small: int & <5, a?: #Small, s?: {a?: #Small}}',
  '#Root: {[=~"^x"]: int, x1?: >5, a?: string}',
  '#Root: {s?: [string]: {a?: int}}',
  '#Inner: {a?: int}\n#Root: [Name=_]: #Inner',
  '#Root: {s?: {a?: int} | string}',
])('%j allows the keys that cue allows', (schema) => compare(schema, PATHS, ['1', '7', 'text']));

test('defaults are those that cue exports', () => {
  const source =
    'a: int | *3\nb: string & (*"x" | "y")\nc: #D\nd: [...string] | *["p", "q"]\ne: bool | *true\nf: *-0.5 | float\n#D: int | *1Mi';
  const exported = Object.entries(JSON.parse(exportCue(source).stdout));
  expect([...loadSchema({ cue: source }).parameters.values()].map(({ name, default: text }) => [name, text])).toEqual(
    exported.map(([name, value]) => [name, typeof value === 'string' ? value : JSON.stringify(value)]),
  );
});

test.each(['a: 1 b: 2', 'a: {', 'a: "\\d"', 'a: 1 |', 'a: #Missing', 'a: 007', 'a: [1 2]'])(
  '%j is an error to both',
  (source) => {
    expect(exportCue(source).status).toBe(1);
    expect(() => loadSchema({ cue: source })).toThrow(/^line 1: /);
  },
);
