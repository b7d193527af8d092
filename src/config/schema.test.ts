import { describe, expect, test } from 'vitest';
import { ConfigError } from './error.ts';
import { loadSchema } from './schema.ts';

const passes = (schema, key, values) => values.filter((value) => schema.check(key, value) === undefined);

describe('CUE', () => {
  const schema = loadSchema({
    topLevelKey: 'Server',
    cue: `// A licence, which describes nothing.

#Switch: string & =~"(?i)^(on|off)$"
#Server: {
  // How long a session lasts,
  // in milliseconds.
  "session.timeout"?: int & >=1000 & <=60000 | *30000
  mode?: string & "fast" | "safe" | *"safe" // How to write.
  ratio?: float & >0 & <=1
  pool?: uint64 @k8sResource(quantity)
  buffers?: int & >=16 & <=1024 @storeResource(8KB)
  delay?: int & <=120 @timeDurationResource(1s)
  jit?: #Switch
  quiet?: bool
  hosts?: [...string] | *["a"]
  log: file: size?: int
  profiles: [string]: {threads?: int}
}`,
  });

  test('parameters carry their type, description, default and allowed values', () => {
    expect(schema.parameters.get('session.timeout')).toEqual({
      name: 'session.timeout',
      type: 'integer',
      description: 'How long a session lasts,\nin milliseconds.',
      default: '30000',
      allowed: 'an integer from 1000 to 60000',
    });
    expect(schema.parameters.get('mode')).toMatchObject({ description: 'How to write.', allowed: '"fast" or "safe"' });
    expect(schema.parameters.get('hosts')).toMatchObject({ type: 'list', default: '["a"]' });
    expect([...schema.parameters.keys()].slice(-2)).toEqual(['log.file.size', 'profiles.*.threads']);
  });

  test('a problem names the key, the value and what is allowed', () => {
    expect(schema.check('session.timeout', 'abc')).toBe(
      'session.timeout: "abc" is not allowed; use an integer from 1000 to 60000',
    );
    expect(schema.check('mdoe', 'fast')).toBe('mdoe: the schema has no such parameter; did you mean mode?');
    expect(schema.check('log.file', '1')).toMatch(/group of parameters/);
  });

  test.each([
    ['ratio', ['1', '0.5', '1e-3'], ['0', '1.1', '', 'NaN']],
    ['pool', ['18446744073709551615', '1.5Gi', '2G'], ['18446744073709551616', '-1', '16Ei', '1GB']],
    ['buffers', ['16', '128kB', '8MB', "'1MB'"], ['15', '120kB', '9MB', '1 MB', '1.5MB']],
    ['delay', ['120', '2min', '500ms'], ['121', '3m', '1y']],
    ['jit', ['ON', "'off'"], ['on\n', 'yes']],
    ['quiet', ['true', 'False', '1'], ['2', 'on']],
    ['hosts', ['[]', '["x"]'], ['[1]', 'x']],
    ['profiles.web.threads', ['4'], ['many']],
    ['log.file.size[1]', ['4'], ['big']],
  ])('%s takes %j and not %j', (key, good, bad) => expect(passes(schema, key, [...good, ...bad])).toEqual(good));

  test('a key is declared by name or by pattern, but not by an open struct', () => {
    const open = loadSchema({ cue: 'configuration: {a: int, [=~"^x"]: int, ...}' });
    expect(['a', 'x1', 'y'].map(open.has)).toEqual([true, true, false]);
    expect(open.check('y', 'anything')).toBeUndefined();
  });

  test('a schema for every section takes keys with their section or without', () => {
    const ini = loadSchema({ cue: '#P: {port?: int, ...}\n[Section=_]: #P' });
    expect([ini.check('port', 'x'), ini.check('mysqld.port', 'x')]).toEqual([expect.any(String), expect.any(String)]);
  });

  test('a byte-order mark and CRLF change nothing', () => {
    const cue = '#P: {\n// One.\n// Two.\na?: int\n}\n';
    expect(loadSchema({ cue: `\uFEFF${cue.replaceAll('\n', '\r\n')}` }).parameters).toEqual(
      loadSchema({ cue }).parameters,
    );
  });

  test('a pattern that would stall a backtracking engine is answered', () => {
    expect(loadSchema({ cue: 'a: =~"^(a+)+$"' }).check('a', `${'a'.repeat(5000)}!`)).toMatch(/not allowed/);
  });

  test.each([
    ['import "strings"', 'an import'],
    ['if true {b: 1}', 'an `if` clause'],
    ['for x in [1] {b: x}', 'a `for` comprehension'],
    ['b: [for x in [1] {x}]', 'a `for` comprehension'],
    ['let x = 1', 'a `let` binding'],
    ['b: close({})', 'a function call'],
    ['b: <=2 * 1024', 'arithmetic'],
    ['b: "\\(a)"', 'string interpolation'],
    ['b: """\n"""', 'a multi-line string'],
    ['b: <a', 'a computed operand'],
    ['b: a', 'a reference to "a"'],
    ['b: #A.c', 'a selector'],
    ['b: {#A}', 'embedding'],
    ['_b: 1', 'a hidden field'],
    ['#Unused: {next?: #Unused}', 'the recursive definition #Unused'],
    ['b: {x: int} | {y: int}', 'a choice between structs'],
  ])('%s is refused by name', (line, feature) => {
    expect(() => loadSchema({ cue: `a: int\n${line}` })).toThrow(`line 2: ${feature}`);
  });

  test.each([
    [{ cue: '#Port: int\na: #Prot' }, 'line 2: #Prot is not defined; did you mean #Port?'],
    [{ cue: 'a: {\nb: int' }, 'line 2: expected }'],
    [{ cue: 'a: =~"(?=x)"' }, 'line 1: "(?=x)" is not an RE2 pattern'],
    [{ cue: 'a: int @storeResource(1XB)' }, 'names no unit'],
    [{ cue: '#A: {}', topLevelKey: 'Other' }, 'does not define #Other'],
    [{ cue: '#A: {}\n#B: {}' }, 'does not say which describes the file'],
    [{ cue: `a: ${'('.repeat(100)}int${')'.repeat(100)}` }, 'limit of 64 levels'],
  ])('%j is refused', (source, message) => {
    expect(() => loadSchema(source)).toThrow(ConfigError);
    expect(() => loadSchema(source)).toThrow(message);
  });

  test('definitions that multiply are refused', () => {
    const levels = Array.from({ length: 40 }, (_, level) => `#L${level + 1}: {a: #L${level}, b: #L${level}}`);
    expect(() => loadSchema({ cue: ['#L0: int', ...levels].join('\n') })).toThrow(/a million constraints/);
  });
});

describe('JSON Schema', () => {
  const jsonSchema = {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    $defs: { port: { type: 'integer', minimum: 1, maximum: 65535, description: 'A TCP port.' } },
    additionalProperties: false,
    patternProperties: { '^x-': { type: 'boolean' } },
    properties: {
      'a/b c': { enum: ['x', 3], default: 'x' },
      net: { type: 'object', properties: { port: { $ref: '#/$defs/port' } } },
      ratio: { type: 'number', minimum: 0, exclusiveMinimum: true },
      name: { type: 'string', pattern: '(?i)^(a+)+$' },
      other: { type: 'string', pattern: '^b$' },
      ports: { type: 'array', items: { $ref: '#/$defs/port' } },
    },
  };
  const schema = loadSchema({ jsonSchema });

  test.each([
    ['a/b c', ['x', '3'], ['y']],
    ['net.port', ['80'], ['0', '1.5', 'http']],
    ['ratio', ['0.1', '2'], ['0']],
    ['name', ['AA'], [`${'a'.repeat(5000)}!`]],
    ['other', ['b'], ['a']],
    ['ports', ['[1, 2]'], ['[0]', '1']],
    ['x-fast', ['true'], ['2']],
    ['net.unlisted', ['any'], []],
    ['unlisted', [], ['any']],
  ])('%s takes only %j', (key, good, bad) => expect(passes(schema, key, [...good, ...bad])).toEqual(good));

  test('parameters are described through references', () => {
    expect(schema.parameters.get('net.port')).toMatchObject({
      description: 'A TCP port.',
      allowed: 'an integer from 1 to 65535',
    });
  });

  test("KubeBlocks' `spec` wrapper is no part of a key", () => {
    expect(
      loadSchema({ jsonSchema: { properties: { spec: { properties: { a: { type: 'integer' } } } } } }).has('a'),
    ).toBe(true);
  });

  test.each([
    [{ properties: { a: { type: 'int' } } }, /Schema is invalid: #\/properties\/a\/type/],
    [{ properties: { a: { $ref: 'other.json' } } }, /only "#\/…"/],
    [{ properties: { a: { $ref: '#' } } }, /leads back to itself/],
    [{ properties: {}, oneOf: [{}] }, /oneOf on an object/],
    [{ properties: { a: { pattern: '(' } } }, /not an RE2 pattern/],
    [{ properties: { a: { type: 'array', items: { $ref: '#/properties/a' } } } }, /leads back to itself/],
    ['text', /must be an object/],
  ])('%j is refused', (bad, message) => expect(() => loadSchema({ jsonSchema: bad })).toThrow(message));
});
