// Elections from what servers print, so that the reading of a position is tested along with its use.
import { describe, expect, test } from 'vitest';
import { sceneOf, server } from '../../../../test/support/redis-reports.ts';
import { elect } from './election.ts';
import { memoryOf } from './picture.ts';
import { reportOf } from './report.ts';

const NOW = 1_000_000;
const id = (name) => String(name).repeat(40);
const note = (state, history, offset, age = 3) => `${state} ${NOW - age} ${id(history)} ${id(0)} ${offset}`;
const at = (history, offset) => ({ master_replid: id(history), master_repl_offset: offset });
const unlogged = { aof_enabled: 0 };

function answer(priority, noted, fields: Record<string, string | number | undefined>) {
  const info = {
    role: 'slave',
    master_host: '127.0.0.1',
    master_port: 1,
    master_link_down_since_seconds: -1,
    master_replid2: id(0),
    ...at('f', 0),
    aof_enabled: 1,
    server_time_usec: NOW * 1e6,
    db0: 'keys=1',
    ...fields,
  };
  const lines = Object.entries(info).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  const settings = { 'replica-priority': priority, 'syslog-ident': noted };
  return reportOf(new Map(lines), { loading: false, users: {}, settings });
}

const following = { master_host: '10.0.0.0', master_port: 6379 };
const restarted = (noted, fields = {}) => answer('0', noted, fields);
const empty = restarted('', { db0: undefined });
const leading = (history, noted = '') => answer('100', noted, { role: 'master', ...at(history, 5) });
const orphan = (history, offset) =>
  answer('100', '', { ...following, ...at(history, offset), master_link_down_since_seconds: 60 });

/** db-0 is remembered as the primary of history 3. */
function pictureOf(servers, { memory = {}, ...more } = {}) {
  const group = { memory: { primary: 'db-0', epoch: '1', history: id(3), ...memory } };
  return sceneOf({ servers, group, ...more }).picture;
}
const winner = (servers, more?) => elect(pictureOf(servers, more)).member?.name ?? 'nobody';
const crashed = restarted(note('running', 3, 900, 60));

describe('a primary that was replaced long ago', () => {
  const memory = { earlier: `${id(2)} ${id(1)}` };

  describe.each([
    ['still leads', leading(1)],
    ['has been told to follow, and has no copy yet', restarted('', { ...following, ...at(1, 5) })],
    ['has restarted with a fresh note', restarted(note('stopped', 1, 5))],
  ])('and %s', (_, deposed) => {
    test('loses to the remembered history, whether or not its own is still remembered', () => {
      expect(winner([crashed, deposed], { memory })).toBe('db-0');
      expect(winner([crashed, deposed])).toBe('db-0');
    });
    test('loses to any later history when the last primary is empty', () =>
      expect(winner([empty, deposed, orphan(2, 5)], { memory })).toBe('db-2'));
    test('loses after failovers that the operator did not see', () => {
      const watches = [{ epoch: 3, primary: server(2) }];
      expect(winner([empty, deposed, restarted(note('running', 5, 9, 60))], { memory, watches })).toBe('db-2');
    });
    test('leads if nobody else has data', () => expect(winner([empty, deposed], { memory })).toBe('db-1'));
  });
});

describe('a later history that was never seen beats the remembered one', () => {
  const later = restarted(note('running', 5, 9));

  test('if Sentinel has failed over, or may have', () => {
    expect(winner([crashed, later, empty], { watches: [{ epoch: 3, primary: server(2) }] })).toBe('db-1');
    expect(winner([crashed, later], { watches: [undefined] })).toBe('db-1');
  });
  test('if the last primary began it', () => expect(winner([later, crashed])).toBe('db-0'));
  test('if it was promoted from the remembered one', () =>
    expect(winner([crashed, leading(4, note('stopped', 3, 950))])).toBe('db-1'));
});

test('the eight histories before the latest are remembered, in order', () => {
  const earlier = '21abcdef'.split('').map(id).join(' ');
  const memory = memoryOf(pictureOf([leading(4)], { memory: { earlier } }));
  expect(memory).toMatchObject({ history: id(4), earlier: '321abcde'.split('').map(id).join(' ') });
  expect(memoryOf(pictureOf([leading(4)], { memory }))).toEqual(memory);
});

describe('a snapshot does not borrow the note of data that it lacks', () => {
  const noted = note('running', 3, 900);

  test.each([
    ['has no offset', {}],
    ['has an earlier offset', at(3, 100)],
    ['is of another history', at(1, 5000)],
  ])('when it %s', (_, place) => {
    const old = restarted(noted, { ...unlogged, ...place });
    expect(winner([old, orphan(3, 900)])).toBe('db-1');
    expect(winner([old, undefined])).toBe('nobody');
  });
  test('but one from a clean stop vouches for the absent', () =>
    expect(winner([restarted(note('stopped', 3, 900), { ...unlogged, ...at(3, 900) }), undefined])).toBe('db-0'));
  test('and one without an offset still beats a replica of an earlier history', () =>
    expect(winner([restarted(noted, unlogged), orphan(2, 900)], { memory: { earlier: id(2) } })).toBe('db-0'));
});

describe('an election does not wait', () => {
  test('for a member that has never answered', () => {
    const before = memoryOf(pictureOf([leading(3)]));
    const after = (added) => ({ memory: memoryOf(pictureOf([leading(3), added], { memory: before })) });
    expect(winner([crashed, undefined], after(undefined))).toBe('db-0');
    expect(winner([crashed, undefined], after(empty))).toBe('nobody');
  });
  test('for a silent member that is being removed, unless it led or may have the only copy', () => {
    expect(winner([crashed, undefined], { leaving: [1] })).toBe('db-0');
    expect(winner([undefined, crashed], { leaving: [0] })).toBe('nobody');
    expect(winner([empty, undefined], { leaving: [1] })).toBe('nobody');
  });
});
