import { describe, expect, test } from 'vitest';
import { editConfig, readConfig } from './edit.ts';
import { ConfigError } from './error.ts';
import { MAX_SIZE } from './limits.ts';

const read = (format, text, section?) => Object.fromEntries(readConfig(text, { format, section }));
const edit = (format, text, changes, section?) => editConfig(text, { format, section }, changes);

describe('Hadoop XML', () => {
  const site = `<?xml version="1.0"?>
<?xml-stylesheet type="text/xsl" href="configuration.xsl"?>
<configuration>
    <!-- 😀 sessions -->
    <property>
        <name>zookeeper.session.timeout</name>
        <value>30000</value>
        <description>In ms, 30000 by default</description>
    </property>
</configuration>
`;

  test('one change alters one value', () => {
    expect(edit('xml', site, { 'zookeeper.session.timeout': '30001' })).toBe(site.replace('>30000<', '>30001<'));
  });

  test('a new property is laid out as the others are, and its markup stays text', () => {
    const added =
      '    <property>\n        <name>a</name>\n        <value>&lt;/value&gt;&amp;</value>\n    </property>\n';
    expect(edit('xml', site, { a: '</value>&' })).toBe(site.replace('</configuration>', `${added}$&`));
  });

  test.each([
    ['<value/>', '<value>2</value>'],
    ['<value>\n 1\n</value>', '<value>\n 2\n</value>'],
    ['<value><!-- why -->1</value>', '<value><!-- why -->2</value>'],
    ['<value><![CDATA[1]]></value>', '<value><![CDATA[2]]></value>'],
    ['', '<value>2</value>'],
  ])('the value %j becomes %j', (before, after) => {
    const file = (value) => `<configuration><property><name> a </name>${value}</property></configuration>`;
    expect(edit('xml', file(before), { a: '2' })).toBe(file(after));
  });

  test('an empty configuration takes its first property', () => {
    expect(read('xml', edit('xml', '<configuration/>', { 'a.b': '1' }))).toEqual({ 'a.b': '1' });
  });

  test('a final property wins over a later one', () => {
    const file = (first) =>
      `<configuration><property name="a" value="${first}" final="true"/><property name="a" value="9"/></configuration>`;
    expect(edit('xml', file(1), { a: '2' })).toBe(file(2));
  });

  test('an entity is left as its reference', () => {
    const text = `<!DOCTYPE configuration [<!ENTITY x SYSTEM "other.xml"><!ENTITY y "inner">]>
<configuration><property><name>a</name><value>&x;&y;&amp;</value></property></configuration>`;
    expect(read('xml', text)).toEqual({ a: '&x;&y;&' });
  });

  test('a file in another encoding gains only ASCII', () => {
    expect(edit('xml', '<?xml version="1.0" encoding="ISO-8859-1"?><configuration/>', { a: 'é' })).toContain(
      '>&#233;<',
    );
  });
});

describe('other XML', () => {
  const text = '<db>\n  <host>a</host>\n  <host tls="no">b</host>\n  <log>\n    <level>info</level>\n  </log>\n</db>\n';

  test('keys are paths, with indexes and attributes', () => {
    expect(read('xml', text)).toEqual({
      'db.host[0]': 'a',
      'db.host[1]': 'b',
      'db.host[1].@tls': 'no',
      'db.log.level': 'info',
    });
  });

  test('missing elements on the path are made', () => {
    expect(edit('xml', text, { 'db.log.file.size': '1', 'db.log.@on': '"' })).toBe(
      text
        .replace('<log>', '<log on="&quot;">')
        .replace('  </log>', '    <file>\n      <size>1</size>\n    </file>\n$&'),
    );
  });

  test('an element goes with its attributes', () => {
    expect(edit('xml', text, { 'db.host[1]': null })).toBe(text.replace('  <host tls="no">b</host>\n', ''));
  });

  test.each([
    ['db.host', /such as db.host\[0\]/],
    ['log.level', /starts with its root element, "db."/],
    ['db.a><b', /not an XML name/],
    ['db.log.level.x', /holds a value/],
    ['db.host[2]', /nothing in the file has that index/],
  ])('%s is refused', (key, message) => expect(() => edit('xml', text, { [key]: '1' })).toThrow(message));
});

describe('properties', () => {
  test('separators, continuations and escapes are read as Java reads them', () => {
    const text = '! no\\\na:1\nb 2\nc = x,\\\r\n   y\nd\\ e=\\u00e9\\n\nbare\nf=1  \n';
    expect(read('properties', text)).toEqual({ a: '1', b: '2', c: 'x,y', 'd e': 'é\n', bare: '', f: '1' });
  });

  test('a repeated key is set where it is in force, and removed everywhere', () => {
    expect(edit('properties', 'a=1\nb=2\na=3\n', { a: '4' })).toBe('a=1\nb=2\na=4\n');
    expect(edit('properties', 'a=1\nb=2\na=3\n', { a: null })).toBe('b=2\n');
  });

  test('a new line copies the separator, except in props-ultra', () => {
    expect(edit('props-plus', 'a = 1', { 'server.1': 'h:2888;2181' })).toBe('a = 1\nserver.1 = h:2888;2181');
    expect(edit('props-ultra', '--a = 1\n', { '--b': '2' })).toBe('--a = 1\n--b=2\n');
  });

  test('a line break is escaped', () => expect(edit('properties', '', { a: '1\nb=2' })).toBe('a=1\\nb=2\n'));
});

describe('INI', () => {
  const text =
    '!includedir /etc/my.d\n[mysqld]\nport = 3306 # usual\nskip-name-resolve\nmode = "a # b"\n\n[client]\nport = 1\n';

  test('a section narrows the keys to its own', () => {
    expect(read('ini', text, 'mysqld')).toEqual({ port: '3306', 'skip-name-resolve': '', mode: '"a # b"' });
    expect(edit('ini', text, { port: '1', 'a.b': '2' }, 'mysqld')).toBe(
      text.replace('3306', '1').replace('b"\n', 'b"\na.b = 2\n'),
    );
  });

  test('without one, keys name their section, which is made if missing', () => {
    expect(edit('ini', '[a]\nx=1', { 'b.y': '2', 'a.z': '3', top: '4' })).toBe('top=4\n[a]\nx=1\nz=3\n[b]\ny=2');
  });

  test.each(['1\n[client]', 'a#b', 'a\\', '"open'])('%j is refused', (value) => {
    expect(() => edit('ini', text, { port: value }, 'mysqld')).toThrow(/^port: /);
  });
});

describe('dotenv', () => {
  test('export, quotes and remarks survive', () => {
    expect(edit('dotenv', 'export A="1" # why\nB=\'x\ny\'\n', { A: '2', B: null })).toBe('export A="2" # why\n');
  });

  test('a shell would expand nothing in a value', () => {
    expect(edit('dotenv', '', { A: '$(id)', B: "'`id`\n" })).toBe("A='$(id)'\nB=\"'\\`id\\`\\n\"\n");
  });
});

describe('redis.conf', () => {
  const text =
    'Port 6379\nsave 900 1\nsave 60 100\nclient-output-buffer-limit normal 0 0 0\nclient-output-buffer-limit pubsub 8mb 2mb 60\n';

  test('save lines add up, and a directive that repeats is keyed by its subject', () => {
    expect(read('redis', text)).toEqual({
      port: '6379',
      save: '900 1 60 100',
      'client-output-buffer-limit normal': '0 0 0',
      'client-output-buffer-limit pubsub': '8mb 2mb 60',
    });
  });

  test.each(['', '""'])('save %j leaves no earlier line in force', (value) => {
    expect(edit('redis', text, { save: value })).toBe(text.replace('save 900 1\nsave 60 100', 'save ""'));
  });

  test('the subject may come in the key or in the value', () => {
    const expected = text.replace('0 0 0', '1mb 1mb 5');
    expect(edit('redis', text, { 'client-output-buffer-limit normal': '1mb 1mb 5' })).toBe(expected);
    expect(edit('redis', text, { 'client-output-buffer-limit': 'normal 1mb 1mb 5' })).toBe(expected);
  });

  test('a string is one argument, and a list is several', () => {
    expect(edit('redis', '', { requirepass: 'a "b"\nport 1', bind: '* -::*' })).toBe(
      'requirepass "a \\"b\\"\\x0aport 1"\nbind * -::*\n',
    );
    expect(() => edit('redis', '', { bind: '*\nport 1' })).toThrow(/one line/);
  });
});

describe('YAML', () => {
  test.each([
    ['a: 0755 # mode\nb: 1\n', { b: '18446744073709551615' }, 'a: 0755 # mode\nb: 18446744073709551615\n'],
    ["a: '1'\n", { a: "it's" }, "a: 'it''s'\n"],
    ['a: # none\n', { a: 'x: y' }, 'a: "x: y" # none\n'],
    ['a:\nb: 1\n', { 'a.x.y': '1' }, 'a:\n  x:\n    y: 1\nb: 1\n'],
    ['a:\n    x: 1 # one\n# end\n', { b: '3', 'a.y': '2' }, 'a:\n    x: 1 # one\n    y: 2\nb: 3\n# end\n'],
    ['a:\n  x: 1\nb: 1\n', { 'a.x': null }, 'a: {}\nb: 1\n'],
    ['a: {x: 1, y: 2}\n', { 'a.x': null, 'a.z': 'p,q' }, 'a: {y: 2, z: "p,q"}\n'],
    ['a:\n- 1\n- k: v\n# next\nb: 1\n', { a: '["x"]' }, 'a: ["x"]\n# next\nb: 1\n'],
    ['a: |\n  one\n  two\nb: 1\n', { a: 'x' }, 'a: "x"\nb: 1\n'],
    ['node.name: a\n', { 'node.role': 'b' }, 'node.name: a\nnode.role: b\n'],
    ['# old Mac\ra: 1\r', { a: '2', b: '3' }, '# old Mac\ra: 2\rb: 3\r'],
    ['---\n# empty\n', { a: '1' }, '---\n# empty\na: 1\n'],
  ])('%j with %j', (text, changes, expected) => expect(edit('yaml', text, changes)).toBe(expected));

  test('a list reads as JSON, and an alias as its name', () => {
    expect(read('yaml', 'a: &x\n  - 1\n  - "2"\n  - k: v\nb: *x\n')).toEqual({ a: '[1,"2",{"k":"v"}]', b: '*x' });
  });

  test('an anchor that is in use cannot be removed', () => {
    expect(() => edit('yaml', 'a: &x 1\nb: *x\n', { a: null })).toThrow(/\*x has no anchor/);
  });
});

describe('JSON', () => {
  test.each([
    ['{"a": "1", "b": 1}', { a: '2', b: '2' }, '{"a": "2", "b": 2}'],
    ['{\n  "a": 1 // one\n}', { 'b.c': 'x' }, '{\n  "a": 1, // one\n  "b": {"c": "x"}\n}'],
    ['{\n  "a": 1, // one\n  "b": 2\n}', { b: null }, '{\n  "a": 1 // one\n}'],
    ['{"a": 1, "b": 2, "c": 3}', { b: null, c: null }, '{"a": 1}'],
    ['{"a": 1}', { a: '1, "b": 2' }, '{"a": "1, \\"b\\": 2"}'],
    ['', { a: '[1, 2]' }, '{"a": [1, 2]}\n'],
  ])('%j with %j', (text, changes, expected) => expect(edit('json', text, changes)).toBe(expected));

  test('a 64-bit integer is exact', () => {
    expect(read('json', '{"a": {"b": 18446744073709551615}}')).toEqual({ 'a.b': '18446744073709551615' });
  });
});

describe('TOML', () => {
  test.each([
    ['a = 1.0 # one\nb = "1GB"\n', { b: '1024' }, 'a = 1.0 # one\nb = "1024"\n'],
    ['[log]\n[db]\nx = 1\n', { 'log.file.size': '1', top: 'a' }, 'top = "a"\n[log]\nfile.size = 1\n[db]\nx = 1\n'],
    ['a = { x = 1, y = 2 }\n', { 'a.y': null, 'a.z': 'true' }, 'a = { x = 1, z = true }\n'],
    ['[[s]]\nx = 1\n[[s]]\nx = 2\n', { 's[1].x': '3' }, '[[s]]\nx = 1\n[[s]]\nx = 3\n'],
    ['a = [\n  1,\n]\nb = 1979-05-27\n', { a: null, b: '2020-01-01' }, 'b = 2020-01-01\n'],
  ])('%j with %j', (text, changes, expected) => expect(edit('toml', text, changes)).toBe(expected));
});

describe('refusals', () => {
  test.each([
    ['xml', '<a>\n<b></a>'],
    ['yaml', 'a: 1\n b: 2'],
    ['yaml', 'a: 1\n---\nb: 2'],
    ['json', '{\n"a" 1}'],
    ['toml', 'a = 1\na = 2'],
    ['ini', 'a=1\n[open'],
    ['dotenv', 'A=1\nB="open'],
    ['redis', 'port 1\r\ndir "open'],
    ['properties', 'a=1\nb=c:\\users'],
  ])('broken %s is refused with its line', (format, text) => {
    expect(() => read(format, text)).toThrow(ConfigError);
    expect(() => read(format, text)).toThrow(/^line [12]: /);
  });

  test('a group cannot be set or removed whole', () => {
    expect(() => edit('yaml', 'a:\n  b: 1\n', { a: null })).toThrow(
      'a: this is a group of keys; name one inside it, such as a.b',
    );
    expect(() => edit('json', '{}', { a: '1', 'a.b': '2' })).toThrow(/both a value and a group/);
  });

  test('a key with space around it, which an engine would take for another, is refused', () => {
    expect(() => edit('redis', 'dir /a\n', { 'dir  ': '/b' })).toThrow(/no space around it/);
  });

  test('an edit that would alter another key is refused', () => {
    expect(() => edit('properties', 'a=1\\', { b: '2' })).toThrow(/"a" would read back differently/);
  });

  test.each([100, 20_000])('nesting %i deep is refused', (depth) => {
    const nested = (open, middle, close) => open.repeat(depth) + middle + close.repeat(depth);
    const files = {
      xml: nested('<a>', '', '</a>'),
      json: `{"a": ${nested('[', '', ']')}}`,
      yaml: nested('{a: ', '1', '}'),
      toml: `a = ${nested('[', '', ']')}`,
    };
    for (const [format, text] of Object.entries(files))
      expect(() => read(format, text), format).toThrow(/limit of 64 levels/);
  });

  test('a file past the size limit is refused', () => {
    expect(() => read('properties', '#'.repeat(MAX_SIZE + 1))).toThrow(/limit of 4 MiB/);
  });
});
