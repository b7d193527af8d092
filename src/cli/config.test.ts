import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';

const SITE = `\uFEFF<?xml version="1.0"?>
<?xml-stylesheet type="text/xsl" href="configuration.xsl"?>
<configuration>
  <property>
    <name>zookeeper.session.timeout</name>
    <value>30000</value>
  </property>
</configuration>
`;
const FILES = {
  'hbase-site.xml': SITE,
  'hbase.cue': '#HBase: {\n  "zookeeper.session.timeout"?: int & >=1000\n  ...\n}\n',
  'hbase.json': '\uFEFF{"properties": {"zookeeper.session.timeout": {"type": "integer", "minimum": 1000}}}',
  'hbase.yaml': 'properties:\r  zookeeper.session.timeout:\r    type: integer\r',
  'mac.cue': '// Lines end in CR.\rport?: int\r"zookeeper.session.timeout"?: int\r',
  'my.cnf': '[mysqld]\nport=1\nold=2\n',
  'latin.properties': Buffer.from('a=\xe9\n', 'latin1'),
};

const directory = mkdtempSync(join(tmpdir(), 'keelson-config-'));
for (const [name, content] of Object.entries(FILES)) writeFileSync(join(directory, name), content);
afterAll(() => rmSync(directory, { recursive: true }));

function keelson(line, input?) {
  const main = join(import.meta.dirname, 'main.ts');
  return spawnSync(process.execPath, [main, 'config', ...line.split(' ')], { cwd: directory, encoding: 'utf8', input });
}

test.each(['hbase.cue', 'hbase.json', 'hbase.yaml', 'mac.cue'])(
  'set changes one value of hbase-site.xml, and %s refuses a bad one',
  (schema) => {
    const set = (value) => keelson(`set hbase-site.xml zookeeper.session.timeout=${value} --schema ${schema}`);
    expect(set('30001')).toMatchObject({ status: 0, stdout: SITE.replace('30000', '30001') });
    expect(set('abc')).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining('"abc" is not allowed'),
    });
    expect(readFileSync(join(directory, 'hbase-site.xml'), 'utf8')).toBe(SITE);
  },
);

test('set takes a section and keys to remove', () => {
  expect(keelson('set my.cnf port=a=b --unset old --section mysqld').stdout).toBe('[mysqld]\nport=a=b\n');
});

test('get prints one value, or all', () => {
  expect(keelson('get hbase-site.xml zookeeper.session.timeout').stdout).toBe('30000\n');
  expect(keelson('get - --format yaml', 'a: {b: 1, c: "x\\ny"}').stdout).toBe('a.b=1\na.c="x\\ny"\n');
});

test.each([
  ['get my.cnf mysqld.prot', 'did you mean mysqld.port?'],
  ['get hbase.cue', 'give --format'],
  ['get my.cnf --format hcl', '"hcl" is not a format'],
  ['set my.cnf port', '"port" is not KEY=VALUE'],
  ['set latin.properties b=1', 'not valid for encoding utf-8'],
])('%s fails with its cause', (line, cause) => {
  expect(keelson(line)).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining(cause) });
});
