// Asks one node how it is. Its table grows with the cluster, so that is read only when there is a reason to.
import type { Group } from '../../engine.ts';
import { type Connection, type Info, parseInfo } from '../connection.ts';
import { type Flavour, PORT } from '../flavours.ts';
import { parseNote, type Position } from '../replication/position.ts';
import { askServer, type ServerReport } from '../server.ts';
import { readTable } from './connections.ts';
import { methodOf, readJobs } from './move-atomically.ts';
import { type Knowledge, knowledgeOf, type NodeReport, reportOf } from './report.ts';

export type ShardReport = NodeReport & ServerReport;

/**
 * Some changes, such as a slot opened by hand, show only in the table. So it is kept for about this long for each node
 * in it, and a cluster of any size has about one table read in that time.
 */
const KEPT_MS_PER_NODE = 1000;
/** The lines of INFO and CLUSTER INFO that change with the table, and not with traffic. */
const SIGNS =
  /^(role|master_(host|port|link_status)|tcp_port|cluster_(state|slots_\w+|known_nodes|size|\w+_epoch|\w*nodes_p?fail))$/;

export class Prober {
  readonly #flavour: Flavour;
  readonly #settings: readonly string[];
  /** By connection, so that nothing outlives the server that said it. */
  readonly #kept = new WeakMap<Connection, { signs: string; until: number; knowledge: Knowledge }>();

  constructor(flavour: Flavour, settings: readonly string[]) {
    this.#flavour = flavour;
    this.#settings = [...settings, 'syslog-ident'];
  }

  async ask(connection: Connection, group: Group, signal: AbortSignal, thorough = false): Promise<ShardReport> {
    const [{ info, report }, cluster] = await Promise.all([
      askServer(connection, group, this.#settings, signal),
      connection.call(['CLUSTER', 'INFO'], signal).then(parseInfo),
    ]);
    // Half-read data could be taken for none.
    if (report.loading) throw new Error('it is loading its data');
    const method = methodOf(this.#flavour, info);
    const link = linkOf(info);
    const jobs = link ? [] : await readJobs(connection, method, signal);
    const migrating = jobs.find(({ running }) => running)?.way;
    const held = Number(info.get('tcp_port')) !== PORT.server;

    // The table is read last, so that it is never older than the signs under which it is kept.
    const lines = [...info, ...cluster].filter(([name]) => SIGNS.test(name));
    const signs = JSON.stringify([lines, jobs, report.settings]);
    const isTroubled = held || migrating !== undefined || (link !== undefined && link !== 'up');
    const knowledge = await this.#knowledge(connection, signs, thorough || isTroubled, signal);
    const node = reportOf(knowledge, {
      held,
      hasKeys: [...info.keys()].some((name) => /^db\d+$/.test(name)),
      healthy: cluster.get('cluster_state') === 'ok',
      link,
      source: link && sourceOf(info),
      position:
        link === 'lost' ? reachOf(info) : held && !link ? loadedOf(info, report.settings['syslog-ident']) : undefined,
      method,
      migrating,
    });
    return { ...report, ...node };
  }

  async #knowledge(connection: Connection, signs: string, afresh: boolean, signal: AbortSignal): Promise<Knowledge> {
    const kept = this.#kept.get(connection);
    if (!afresh && kept?.signs === signs && performance.now() < kept.until) return kept.knowledge;
    this.#kept.delete(connection);
    const knowledge = knowledgeOf(await readTable(connection, signal));
    // Spread out, or tables that were read together would all fall due together.
    const until = performance.now() + knowledge.known * KEPT_MS_PER_NODE * (0.5 + Math.random());
    this.#kept.set(connection, { signs, until, knowledge });
    return knowledge;
  }
}

export const sourceOf = (info: Info): string => `${info.get('master_host')}:${info.get('master_port')}`;

function linkOf(info: Info): NodeReport['link'] {
  if (info.get('role') === 'master') return undefined;
  if (info.get('master_link_status') === 'up') return 'up';
  return info.get('master_link_down_since_seconds') === '-1' ? 'never' : 'lost';
}

/** How far a replica had got when it lost its link. */
function reachOf(info: Info): Position {
  const time = Number(info.get('server_time_usec')) / 1e6 - Number(info.get('master_link_down_since_seconds'));
  return {
    history: info.get('master_replid') ?? '',
    parent: info.get('master_replid2') ?? '',
    offset: Number(info.get('slave_repl_offset')),
    // Rounded, or every probe would seem to bring news.
    time: Math.floor(time / 4) * 4,
    exact: true,
  };
}

/** How far a restarted primary's files reach, at the least. A log holds all that was noted; a snapshot may not. */
function loadedOf(info: Info, noted: string | null | undefined): Position | undefined {
  const note = parseNote(noted ?? '');
  if (!note || info.get('aof_enabled') === '1') return note;
  return info.get('master_replid2') === note.history
    ? { ...note, offset: Number(info.get('second_repl_offset')) - 1 }
    : undefined;
}
