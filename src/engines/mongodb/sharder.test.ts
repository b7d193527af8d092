import { describe, expect, test } from 'vitest';
import { sketch } from '../../../test/support/mongodb-reports.ts';
import type { Shard } from '../sharder.ts';
import type { Catalog, Remains } from './catalog.ts';
import { holdingOf, planShards } from './sharder.ts';

const primary = { state: 'primary' } as const;
const shardOf = (name: string, fate: Shard['fate'] = 'stay', memory = { clusterId: 'ours' }) => ({
  ...sketch([primary], {}, { name, memory }),
  fate,
});

function peersOf(
  remains?: Partial<Remains> | 'unlisted',
  catalog: Partial<Catalog> = {},
  version = '8.0',
  router = '8.0',
) {
  const shards = new Map<string, { remains?: Remains }>([['a', {}]]);
  if (remains !== 'unlisted')
    shards.set('b', {
      remains: remains && { chunks: 0, jumbo: [], unbalanced: [], collections: [], databases: [], ...remains },
    });
  const leadership = {
    compatibility: { version },
    catalog: { clusterId: 'ours', balancer: 'on', shards, ...catalog },
  } as const;
  return [
    { name: 'config', engine: 'mongo-config-server', heard: sketch([primary], leadership, { name: 'config' }) },
    {
      name: 'mongos',
      engine: 'mongo-mongos',
      heard: sketch([{ state: 'router', series: router }], {}, { name: 'mongos' }),
    },
  ];
}

const leave = (...given: Parameters<typeof peersOf>) =>
  planShards([shardOf('a'), shardOf('b', 'leave')], peersOf(...given));

describe('a drain', () => {
  test('waits for the chunks, then moves collections, then databases, and then completes', () => {
    const rest = { collections: ['app.placed'], databases: ['app'] };
    expect(leave().command).toEqual({ removeShard: 'b' });
    expect(leave({ chunks: 3, ...rest })).toEqual({ kind: 'wait', message: 'Waiting for the balancer to empty b' });
    expect(leave(rest).command).toEqual({ moveCollection: 'app.placed', toShard: 'a' });
    expect(leave({ databases: ['app'] }).command).toEqual({ movePrimary: 'app', to: 'a' });
    expect(leave({})).toMatchObject({ message: 'Completing the removal of b', command: { removeShard: 'b' } });
  });

  test.each([
    [{}, { balancer: 'off' }, /The balancer is stopped/],
    [{}, { balancer: 'windowed' }, /only within its activeWindow/],
    [{ jumbo: ['app.big'] }, {}, /A jumbo chunk of app.big cannot leave b/],
    [{ unbalanced: ['app.still'] }, {}, /Balancing is disabled for app.still/],
  ] as const)('names what holds it up: %o %o', (remains, catalog, message) => {
    expect(leave({ chunks: 1, ...remains }, catalog).message).toMatch(message);
  });

  test('begins only once every shard that stays has been added', () => {
    expect(planShards([shardOf('a'), shardOf('b', 'leave'), shardOf('c')], peersOf()).command).toEqual({
      addShard: 'c/c-0.headless:27017',
      name: 'c',
    });
  });

  test('is called off when the shard is to stay, and is taken no further once it is overdue', () => {
    expect(planShards([shardOf('a'), shardOf('b')], peersOf({ chunks: 1 })).message).toBe('Keeping b after all');
    expect(planShards([shardOf('a'), shardOf('b', 'hold')], peersOf({ databases: ['app'] })).kind).toBe('done');
  });
});

describe('a shard holds nothing', () => {
  const leaver = shardOf('b', 'leave');

  test('only once its removal has completed', () => {
    expect(holdingOf(leaver, peersOf({ chunks: 2, databases: ['app'] }))).toEqual({
      kind: 'data',
      amount: '2 chunks and 1 database',
    });
    expect(holdingOf(leaver, peersOf({})).kind).toBe('data');
    expect(holdingOf(leaver, peersOf()).kind).toBe('unknown');
    expect(holdingOf(leaver, peersOf('unlisted')).kind).toBe('nothing');
  });

  test('not on the word of config servers that are silent, or that have lost their data', () => {
    expect(holdingOf(leaver, []).kind).toBe('unknown');
    expect(holdingOf(leaver, peersOf('unlisted', { clusterId: 'new' })).kind).toBe('unknown');
  });
});

test('the compatibility version is raised through a router, once the routers too run the new program', () => {
  const shards = [shardOf('a'), shardOf('b')];
  expect(planShards(shards, peersOf(undefined, {}, '7.0', '7.0')).kind).toBe('done');
  expect(planShards(shards, peersOf(undefined, {}, '7.0'))).toMatchObject({
    reason: 'Upgrade',
    member: { name: 'mongos-0' },
  });
});
