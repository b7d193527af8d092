import { expect, test } from 'vitest';
import { checkChanges, needsRestart } from './change.ts';
import { loadSchema } from './schema.ts';
import { suggest } from './suggest.ts';

const schema = loadSchema({ cue: '#P: {syncLimit?: int, max_size?: int, "server.1"?: string, on?: bool, ...}' });

test('every problem is reported', () => {
  expect(checkChanges({ syncLimit: 'x', max_size: '1', dataDir: '/x' }, { schema, immutable: ['dataDir'] })).toEqual([
    'syncLimit: "x" is not allowed; use an integer',
    expect.stringMatching(/^dataDir: this parameter is immutable/),
  ]);
});

test('an immutable key may be restated, but not changed, removed or respelt', () => {
  const rules = { immutable: ['data_dir', 'unset'], current: new Map([['data_dir', '/a']]) };
  expect(checkChanges({ data_dir: '/a', unset: null }, rules)).toEqual([]);
  for (const changes of [{ data_dir: '/b' }, { data_dir: null }, { 'Data-Dir': '/b' }, { 'data_dir[0]': '/b' }]) {
    expect(checkChanges(changes, rules)).toHaveLength(1);
  }
});

test.each(['syncLimt', 'synclimit', 'syncLimti'])('in an open struct, %s is taken for a typo', (key) => {
  expect(checkChanges({ [key]: '1' }, { schema })).toEqual([
    `${key}: the schema has no such parameter; did you mean syncLimit?`,
  ]);
});

test('a key is no typo if it is further off, differs by a number, or is in the file', () => {
  const current = new Map([['syncLimt', '1']]);
  expect(checkChanges({ min_size: '1', 'server.2': 'x', syncLimt: '2' }, { schema, current })).toEqual([]);
});

test('a key that a closed schema does not know can still be removed', () => {
  expect(checkChanges({ old: null }, { schema: loadSchema({ cue: '#P: {a: int}' }) })).toEqual([]);
});

test('a schema may nest the keys under their section', () => {
  const rules = { schema: loadSchema({ cue: '#P: mysqld: {port?: int, ...}' }), section: 'mysqld' };
  expect(checkChanges({ port: '1', other: 'x' }, rules)).toEqual([]);
  expect(checkChanges({ port: 'x', prot: '1' }, rules)).toEqual([
    expect.stringContaining('use an integer'),
    expect.stringContaining('did you mean port?'),
  ]);
});

test('quotes and 1 for true pass only where the engine reads them', () => {
  const changes = { syncLimit: "'5'", on: '1' };
  expect(checkChanges(changes, { schema, format: 'ini' })).toEqual([]);
  expect(checkChanges(changes, { schema, format: 'xml' })).toHaveLength(2);
});

test.each([
  [['a'], {}, true],
  [[], {}, false],
  [['a'], { static: ['b'] }, false],
  [['a', 'b'], { static: ['b'] }, true],
  [['a'], { dynamic: ['a'] }, false],
  [['a', 'c'], { static: ['b'], dynamic: ['a'] }, true],
  [['a'], { static: ['a'], dynamic: ['a'] }, true],
])('changing %j under %j restarts: %s', (keys, rules, expected) => expect(needsRestart(keys, rules)).toBe(expected));

test('the nearest word is suggested, and a far one is not', () => {
  expect(suggest('zookeper', ['valkey', 'zookeeper', 'zookeepers'])).toBe('zookeeper');
  expect(suggest('mysql', ['valkey', 'zookeeper'])).toBeUndefined();
});
