import { expect, test } from 'vitest';
import { replicatedEngines } from './redis.ts';

const engine = (name) => replicatedEngines.find((one) => one.name === name);
const versionsOf = (name) =>
  engine(name)
    .definitions.flatMap(({ spec }) => spec.releases ?? [])
    .map(({ serviceVersion }) => serviceVersion);

test('Redis 6.2 is offered for data, but not as a Sentinel, which would publish the password', () => {
  expect(versionsOf('redis')).toContain('6.2.22');
  expect(versionsOf('redis-sentinel')).toEqual(versionsOf('redis').filter((version) => !version.startsWith('6.')));
  expect(versionsOf('falkordb-sent')).toEqual(versionsOf('falkordb'));
});

test('a custom name for the primary is refused, not ignored', () => {
  const check = (name) => engine('redis').check({ claims: [], env: [{ name }] });
  expect(check('CUSTOM_SENTINEL_MASTER_NAME')).toEqual([expect.stringMatching(/^env: CUSTOM_SENTINEL_MASTER_NAME/)]);
  expect(check('TZ')).toEqual([]);
});
