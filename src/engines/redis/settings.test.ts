import { expect, test } from 'vitest';
import { sameValue } from './parameters.ts';
import { Tuning } from './settings.ts';

const tuning = new Tuning('appendonly yes\n');
const groupOf = (parameters, remembered?) => ({
  parameters,
  memory: { parameters: remembered },
  members: [{ name: 'a' }],
});

test.each([
  ['maxmemory', '1GB', '1073741824', true],
  ['maxmemory', '1g', '1073741824', false],
  ['notify-keyspace-events', 'KEA', 'AKE', true],
  ['notify-keyspace-events', 'Ex', 'ex', false],
])('%s: %s and %s are compared as values', (name, a, b, same) => expect(sameValue(name, a, b)).toBe(same));

test("a parameter that is removed goes back to Keelson's default, and one that is null to the server's", () => {
  const readings = { appendonly: 'no', hz: '50' };
  expect(tuning.changes(groupOf({}, 'appendonly hz'), {}, readings)).toEqual({ appendonly: 'yes', hz: '10' });
  expect(tuning.changes(groupOf({ appendonly: null }), {}, readings)).toEqual({});
});

test('a removed parameter is remembered until every member is seen without it', () => {
  const memory = (reports) => tuning.memory(groupOf({}, 'hz'), new Map(reports));
  expect(memory([])).toEqual({ parameters: 'hz' });
  expect(memory([['a', { settings: { hz: '50' } }]])).toEqual({ parameters: 'hz' });
  expect(memory([['a', { settings: { hz: '10' } }]])).toEqual({});
});

test("a parameter that a server's version lacks is tried, so that it is refused, but is not reset", () => {
  const readings = { 'aof-timestamp-enabled': null };
  expect(tuning.changes(groupOf({ 'aof-timestamp-enabled': 'yes' }), {}, readings)).toEqual({
    'aof-timestamp-enabled': 'yes',
  });
  expect(tuning.changes(groupOf({}, 'aof-timestamp-enabled'), {}, readings)).toEqual({});
});

test('maxmemory follows the lower limit during a resize, unless it is a parameter', () => {
  const limit = (memory) => ({ resources: { limits: { memory } } });
  const member = { ...limit('8Ki'), pod: { spec: { containers: [limit('4Ki')] } } };
  expect(tuning.changes(groupOf({}), member, { maxmemory: '0' })).toEqual({ maxmemory: '3072' });
  expect(tuning.changes(groupOf({ maxmemory: '0' }), member, { maxmemory: '0' })).toEqual({});
});
