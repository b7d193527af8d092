// What a replicated server says of itself.
import { type Address, NOWHERE } from '../address.ts';
import type { Connection } from '../connection.ts';
import type { Group } from '../../engine.ts';
import { askServer, type ServerReport } from '../server.ts';
import { parseNote, type Position } from './position.ts';

export interface DataReport extends ServerReport {
  /** New with each start of the process. */
  readonly runId?: string;
  /** Whom it is set to follow. A primary has none. */
  readonly upstream?: Address;
  /** Whether it has a full copy and is receiving writes. */
  readonly linked: boolean;
  /** The addresses that its own replicas announce. */
  readonly replicas: readonly Address[];
  readonly hasKeys: boolean;
  /** Absent while it is linked, and when it has never had a place in any history. */
  readonly position?: Position;
  /** The epoch in which this process made it primary. It stands in until the group's memory has it. */
  readonly appointed?: number;
}

const OWN = [
  'min-replicas-to-write',
  'repl-diskless-load',
  'replica-priority',
  'replica-announce-ip',
  'replica-announce-port',
  'syslog-ident',
];

/** Sentinel promotes no replica with priority 0. Every pod starts with that, and keeps it until it has caught up. */
export const isEligible = ({ settings }: Pick<DataReport, 'settings'>): boolean => settings['replica-priority'] !== '0';

export async function askDataServer(connection: Connection, group: Group, signal: AbortSignal): Promise<DataReport> {
  const { info, report } = await askServer(connection, group, OWN, signal);
  return reportOf(info, report);
}

export function reportOf(info: ReadonlyMap<string, string>, common: Omit<ServerReport, 'steady'>): DataReport {
  const isPrimary = info.get('role') === 'master';
  const upstream: Address | undefined = isPrimary ? undefined : `${info.get('master_host')} ${info.get('master_port')}`;
  const linked = info.get('master_link_status') === 'up';
  const replicas = [...info].flatMap(([name, value]): Address[] => {
    const [, host, port] = (/^slave\d+$/.test(name) && /^ip=([^,]+),port=(\d+)/.exec(value)) || [];
    return host ? [`${host} ${port}`] : [];
  });
  return {
    ...common,
    steady: isPrimary || linked,
    runId: info.get('run_id'),
    upstream,
    linked,
    replicas: replicas.toSorted(),
    hasKeys: [...info.keys()].some((name) => /^db\d+$/.test(name)),
    position: linked ? undefined : positionOf(info, common, upstream),
  };
}

function positionOf(
  info: ReadonlyMap<string, string>,
  common: Pick<DataReport, 'settings'>,
  upstream: Address | undefined,
): Position | undefined {
  const live = { history: info.get('master_replid') ?? '', parent: info.get('master_replid2') ?? '', exact: true };
  const note = parseNote(common.settings['syslog-ident'] ?? '');
  // A primary is at the end of its history by definition.
  if (!upstream) return { ...live, offset: Infinity, time: Infinity, origin: note?.history };

  const offset = Number(info.get('master_repl_offset'));
  const hasJustStarted = upstream === NOWHERE && !isEligible(common);
  const downFor = Number(info.get('master_link_down_since_seconds'));
  // A log holds all that was noted, but does not restore the offset.
  if (info.get('aof_enabled') === '1' && (offset === 0 || hasJustStarted)) return note;
  // A snapshot from before the first replica has no offset. It counts as the very start of the noted history.
  if (offset === 0) return note && { ...note, offset, exact: true, partial: !note.exact || note.offset > 0 };

  // It has had no link since it started or led, so only the note can date its data.
  if (hasJustStarted || downFor < 0) {
    const noted = note?.history === live.history ? note : undefined;
    const isWhole = noted?.exact && offset >= noted.offset;
    return { ...live, offset, time: noted?.time ?? 0, partial: !isEligible(common) && !isWhole };
  }
  const time = Number(info.get('server_time_usec')) / 1e6 - downFor;
  // Rounded, or every probe would seem to bring news.
  return { ...live, offset, time: Math.floor(time / 4) * 4 };
}
