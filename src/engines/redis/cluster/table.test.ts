import { expect, test } from 'vitest';
import { acquainted, sketchShard } from '../../../../test/support/redis-cluster-reports.ts';
import { knowledgeOf, reportOf } from './report.ts';
import { amendmentsOf, rosterOf } from './roster.ts';
import { stateOf } from './shard.ts';
import { parseTable } from './table.ts';

const id = (letter: string) => letter.padStart(40, letter);
const [a, b, c, d] = [id('a'), id('b'), id('c'), id('d')];
const LINES = [
  `${a} 10.0.0.1:6379@16379,a.example myself,master - 0 0 3 connected 0-99 101 [100-<-${b}] [7->-${b}]`,
  `${b} fd00::2:6379@16379,,tls-port=0,shard-id=${c} master,fail? - 5 6 2 connected 100 102-16383`,
  `${c} :0@0 slave,noaddr ${a} 0 0 3 disconnected`,
  `${d} 10.0.0.4:6379@16379 handshake - 0 0 0 connected`,
];
const table = parseTable(`${LINES.join('\n')}\n`);

test('a node is read with its slots, and with those that are open in either direction', () => {
  expect(table.myself).toMatchObject({ id: a, hostname: 'a.example', epoch: 3, reachable: true });
  expect(table.myself.slots.flat()).toEqual([0, 99, 101, 101]);
  expect(table.myself.open).toEqual([
    { slot: 100, way: 'in', peer: b },
    { slot: 7, way: 'out', peer: b },
  ]);
});

test('suspected and addressless nodes are unreachable, and one in handshake is not yet a node', () => {
  expect(table.entries.get(b)).toMatchObject({ address: { ip: 'fd00::2' }, hostname: '', reachable: false });
  expect(table.entries.get(c)).toMatchObject({ follows: a, reachable: false });
  expect(table.entries.has(d)).toBe(false);
});

test('CRLF and blank lines make no difference', () => {
  expect(parseTable(LINES.join('\r\n\r\n'))).toEqual(table);
});

test('an answer that is not understood is an error, never an empty table', () => {
  expect(() => parseTable('')).toThrow('did not list the node itself');
  expect(() => parseTable(`${LINES[0]}\nnonsense`)).toThrow('not understood: nonsense');
});

test('a report does not grow with the cluster', () => {
  const others = Array.from(
    { length: 6000 },
    (_, n) => `${String(n).padStart(40, '0')} 10.1.0.1:6379@16379 master - 0 0 1 connected ${200 + n}`,
  );
  const condition = { held: false, hasKeys: true, healthy: true, method: 'keys' } as const;
  const report = reportOf(knowledgeOf(parseTable([LINES[0], ...others].join('\n'))), condition);
  expect(report.known).toBe(6001);
  expect(JSON.stringify(report).length).toBeLessThan(600);
});

const rosterWith = (...sketches: Parameters<typeof sketchShard>[1]) =>
  rosterOf(acquainted(sketchShard('s', [{ id: a }, ...sketches])).map(({ group, reports }) => stateOf(group, reports)));

test('a node is told of those that it lacks, and of those that have moved', () => {
  const { meet } = amendmentsOf(table, rosterWith({ id: b }, { id: d }));
  expect(meet.map(({ ip }) => ip)).toEqual(['s-1', 's-2']);
});

test('a departed node is forgotten, unless it owns slots or could be a member that is silent', () => {
  expect(amendmentsOf(table, rosterWith()).forget).toEqual([c]);
  expect(amendmentsOf(table, rosterWith({ silent: 'down' })).forget).toEqual([]);
});
