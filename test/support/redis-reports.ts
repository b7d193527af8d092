// Makes up what the servers and Sentinels of a replicated group report, for tests of the pure plans.
import type { Group, Member } from '../../src/engines/engine.ts';
import { type Address, NOWHERE } from '../../src/engines/redis/address.ts';
import { pictureOf } from '../../src/engines/redis/replication/picture.ts';
import type { Position } from '../../src/engines/redis/replication/position.ts';
import type { DataReport } from '../../src/engines/redis/replication/report.ts';
import { type SentinelReport, TIMINGS, type Watch } from '../../src/engines/redis/sentinel/report.ts';

export const server = (ordinal: number): Address => `10.0.0.${ordinal} 6379`;
export const sentinel = (ordinal: number): Address => `10.0.1.${ordinal} 26379`;

function groupOf(name: string, size: number, network: number, leaving: number[], fields: Partial<Group> = {}): Group {
  const members = Array.from({ length: size }, (_, ordinal): Member => {
    const metadata = { name: `${name}-${ordinal}` };
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata, status: { podIP: `10.0.${network}.${ordinal}` } };
    return { ...metadata, ordinal, id: ordinal, host: '', fate: leaving.includes(ordinal) ? 'leave' : 'stay', pod };
  });
  const accounts = { keelson: { username: 'keelson', password: 'secret' } };
  return { name, members, founding: false, parameters: {}, accounts, memory: {}, peers: [], ...fields };
}

export function at(offset: number, fields: Partial<Position> = {}): Position {
  return { history: 'now', parent: 'before', offset, time: 1000, exact: true, ...fields };
}

const report = (priority: string, fields: Partial<DataReport>): DataReport => ({
  steady: true,
  loading: false,
  linked: false,
  hasKeys: true,
  replicas: [],
  users: {},
  ...fields,
  settings: { 'replica-priority': priority, 'min-replicas-to-write': '0', ...fields.settings },
});

export const primary = (fields: Partial<DataReport> = {}) =>
  report('100', { position: at(Infinity, { time: Infinity }), ...fields });
export const replicaOf = (ordinal: number, fields: Partial<DataReport> = {}) =>
  report('100', { upstream: server(ordinal), linked: true, ...fields });
/** A replica that has kept running without its primary. */
export const orphan = (position: Position) => replicaOf(0, { linked: false, position });
/** A server that has just started. Without a position it is empty. */
export const started = (position?: Position) =>
  report('0', { upstream: NOWHERE, position, hasKeys: position !== undefined });

export interface Scene {
  /** By ordinal. One that is undefined does not answer. */
  readonly servers: readonly (DataReport | undefined)[];
  /** What each Sentinel knows, where it differs from db-0 leading all the others in epoch 1. Null for nothing. */
  readonly watches?: readonly (Partial<Watch> | null | undefined)[];
  readonly leaving?: number[];
  readonly leavingSentinels?: number[];
  readonly group?: Partial<Group>;
}

/** db-0 is remembered as the primary of epoch 1. */
export function sceneOf({ servers, watches, leaving = [], leavingSentinels = [], group: fields }: Scene) {
  const memory = { primary: 'db-0', epoch: '1', history: 'now' };
  const group = groupOf('db', servers.length, 0, leaving, { memory, ...fields });
  const reports = new Map(
    servers.flatMap((one, ordinal) => {
      const announced = { 'replica-announce-ip': `10.0.0.${ordinal}`, 'replica-announce-port': '6379' };
      return one ? [[`db-${ordinal}`, { ...one, settings: { ...announced, ...one.settings } }] as const] : [];
    }),
  );
  const ordinals = [...(watches ?? []).keys()];
  const sentinelReport = (ordinal: number, watch: Partial<Watch> | null): SentinelReport => {
    const usual: Watch = {
      primary: server(0),
      epoch: 1,
      primaryIsDown: false,
      failingOver: false,
      replicas: [...servers.keys()].slice(1).map(server),
      runIds: {},
      peers: Object.fromEntries(ordinals.filter((n) => n !== ordinal).map((n) => [`id${n}`, sentinel(n)])),
      settings: { quorum: '2', ...TIMINGS },
    };
    const known: SentinelReport['watches'] = watch ? { db: { ...usual, ...watch } } : {};
    return { steady: true, id: `id${ordinal}`, announced: sentinel(ordinal), users: {}, watches: known };
  };
  const sentinels = {
    group: groupOf('s', ordinals.length, 1, leavingSentinels),
    reports: new Map(
      watches?.flatMap((watch, n) => (watch === undefined ? [] : [[`s-${n}`, sentinelReport(n, watch)] as const])),
    ),
  };
  return { sentinels, picture: pictureOf(group, reports, watches && { heard: sentinels }) };
}
