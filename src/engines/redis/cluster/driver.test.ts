import { beforeEach, describe, expect, test, vi } from 'vitest';
import { sketchShard } from '../../../../test/support/redis-cluster-reports.ts';
import type { Driver, Move } from '../../engine.ts';
import type { Command, Connection } from '../connection.ts';
import { valkey } from '../flavours.ts';
import { Tuning } from '../settings.ts';
import { NodeConnections } from './connections.ts';
import { connect } from './driver.ts';
import type { ShardReport } from './probe.ts';

vi.mock('../accounts.ts', () => ({ readUsers: async () => ({}), accountsMove: () => ({ kind: 'done' }) }));

const idOf = (index: number) => String(index).repeat(40);
const HISTORY = 'a'.repeat(40);
const lines = (fields: object) =>
  Object.entries(fields)
    .map(([name, value]) => `${name}:${value}`)
    .join('\r\n');

/** Answers as a node of a cluster of one shard would. */
class Server {
  follows: number | undefined;
  info: Record<string, string | number> = {};
  epoch = 1;
  note = '';
  /** The primary's slots, as this node has them. */
  slots = '0-16383';
  jobs: string[][] = [];
  readonly heard: string[] = [];
  readonly index: number;

  constructor(index: number) {
    this.index = index;
    this.follows = index === 0 ? undefined : 0;
  }

  async call(command: Command) {
    const words = command.join(' ');
    this.heard.push(words);
    if (words.startsWith('CLUSTER FAILOVER')) this.follows = undefined;
    const role = this.follows === undefined ? 'master' : 'slave';
    const link = { master_host: `10.0.0.${this.follows}`, master_port: 6379, master_link_status: 'up' };
    const server = { role, loading: 0, tcp_port: 6379, valkey_version: '9.1.0', aof_enabled: 1, db0: 'keys=1' };
    const answers: Record<string, unknown> = {
      INFO: lines({ ...server, ...(role === 'slave' && link), ...this.info }),
      ROLE: [role],
      'CONFIG GET syslog-ident': ['syslog-ident', this.note],
      'CLUSTER INFO': lines({ cluster_state: 'ok', cluster_current_epoch: this.epoch }),
      'CLUSTER NODES': servers.map((other) => this.#lineOf(other)).join('\n'),
      'CLUSTER LINKS': servers.map(({ index }) => ['direction', 'from', 'node', idOf(index)]),
      'CLUSTER GETSLOTMIGRATIONS': this.jobs,
    };
    return answers[words] ?? [];
  }

  #lineOf({ index, follows }: Server) {
    const flags = `${index === this.index ? 'myself,' : ''}${follows === undefined ? 'master -' : `slave ${idOf(follows)}`}`;
    return `${idOf(index)} 10.0.0.${index}:6379@16379 ${flags} 0 0 1 connected ${follows === undefined ? this.slots : ''}`;
  }
}

const { group } = sketchShard('s', [{}, {}, {}]);
let servers: [Server, Server, Server];
let driver: Driver<ShardReport>;

beforeEach(() => {
  servers = [new Server(0), new Server(1), new Server(2)];
  vi.spyOn(NodeConnections.prototype, 'to').mockImplementation(
    async (_, pod) => servers[Number(pod?.metadata.name.at(-1))] as unknown as Connection,
  );
  const tuning = new Tuning('');
  vi.spyOn(tuning, 'move').mockReturnValue({ kind: 'done' });
  driver = connect(valkey, tuning, { dial: vi.fn<() => never>(), changed() {} });
  vi.useFakeTimers({ toFake: ['performance'] });
  return () => vi.useRealTimers();
});

const probe = (index: number, thorough = false) =>
  driver.probe(group.members[index]!.pod!, group, new AbortController().signal, thorough);
const reports = async () =>
  new Map(await Promise.all(group.members.map(async ({ name, ordinal }) => [name, await probe(ordinal)] as const)));
const run = (move: Move) => (move.kind === 'step' ? move.run() : Promise.reject(new Error(`no step: ${move.kind}`)));
const timesHeard = (words: string) =>
  servers.flatMap(({ heard }) => heard.filter((one) => one.startsWith(words))).length;

describe("a node's table", () => {
  test('is not read by an idle probe, whatever the traffic', async () => {
    const first = await probe(0);
    servers[0].info = { master_repl_offset: 99, total_commands_processed: 7 };
    expect(await probe(0)).toEqual(first);
    expect(timesHeard('CLUSTER NODES')).toBe(1);
  });

  test.each([
    ['the epoch changes', () => servers[0].epoch++, false],
    ['a migration has run', () => servers[0].jobs.push(['name', 'job', 'state', 'success']), false],
    ['it has been kept for its time', () => vi.advanceTimersByTime(5000), false],
    ['the probe is thorough', () => {}, true],
  ])('is read again when %s', async (_, change, thorough) => {
    await probe(0);
    servers[0].slots = '0-99';
    change();
    expect((await probe(0, thorough)).slots).toEqual([[0, 99]]);
  });
});

describe('when a primary has restarted', () => {
  const down = { master_link_status: 'down', master_link_down_since_seconds: 1, server_time_usec: 101e6 };
  const next = async () => driver.converge(group, await reports());

  beforeEach(() => {
    servers[0].info = { tcp_port: 6378 };
    servers[0].note = `running 100 ${HISTORY} ${'0'.repeat(40)} 50`;
    servers[1].info = { ...down, master_replid: HISTORY, slave_repl_offset: 60 };
    servers[2].info = { ...down, master_replid: HISTORY, slave_repl_offset: 10 };
  });

  test('a replica that has passed its note is promoted', async () => {
    await run(await next());
    expect(servers[1].heard).toContain('CLUSTER FAILOVER FORCE');
  });

  test('its note counts for a log, but a snapshot counts only as far as it reaches', async () => {
    servers[1].info.slave_repl_offset = 40;
    expect(await next()).toMatchObject({ reason: 'Admit' });
    Object.assign(servers[0].info, { aof_enabled: 0, master_replid2: HISTORY, second_repl_offset: 31 });
    expect(await next()).toMatchObject({ reason: 'Failover' });
    servers[0].info.second_repl_offset = 46;
    expect(await next()).toMatchObject({ reason: 'Admit' });
  });

  test('no replica is forced over one that the cluster has elected since the plan was made', async () => {
    const move = await next();
    servers[2].follows = undefined;
    await expect(run(move)).rejects.toThrow('has changed');
    expect(timesHeard('CLUSTER FAILOVER')).toBe(0);
  });
});

describe('a hand-over', () => {
  test.each([
    ['an atomic migration runs', () => servers[0].jobs.push(['name', 'job', 'state', 'replicating'])],
    ['the heir has not heard of the last move', () => (servers[0].slots = '0-99')],
  ])('calls no election while %s', async (_, change) => {
    const move = driver.handOver(group, await reports());
    change();
    const clock = setInterval(() => vi.advanceTimersByTime(1000), 1);
    await expect(run(move).finally(() => clearInterval(clock))).rejects.toThrow('slots are being moved');
    expect(timesHeard('CLUSTER FAILOVER')).toBe(0);
  });

  test('goes ahead once the migration has ended', async () => {
    servers[0].jobs.push(['name', 'job', 'state', 'success']);
    await run(driver.handOver(group, await reports()));
    expect(servers[1].heard).toContain('CLUSTER FAILOVER');
  });
});
