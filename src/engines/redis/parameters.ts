// The servers' parameters: which apply live, which are Keelson's, and when two spellings mean one value.
import { readFileSync } from 'node:fs';
import { loadSchema } from '../../config/schema.ts';

export const file = (name: string): string => readFileSync(new URL(`./${name}`, import.meta.url), 'utf8');

export const SCHEMA = { cue: file('redis-parameters.cue'), topLevelKey: 'Server' };
const { parameters } = loadSchema(SCHEMA);

const READ_AT_START = new Set(['databases', 'io-threads', 'tcp-backlog']);

/** Any other parameter, in the schema or not, takes a restart. */
export const DYNAMIC: readonly string[] = [...parameters.keys()].filter((name) => !READ_AT_START.has(name));

/** Settings that the start script or the driver owns, under each name that some version knows them by. */
export const IMMUTABLE: readonly string[] = [
  'port',
  'bind',
  'unixsocket',
  ...['port', 'cert-file', 'key-file', 'ca-cert-file', 'replication', 'cluster'].map((rest) => `tls-${rest}`),
  'protected-mode',
  'daemonize',
  'include',
  'syslog-ident',
  'cluster-enabled',
  'dir',
  'dbfilename',
  'appendfilename',
  'appenddirname',
  'aof-use-rdb-preamble',
  'aclfile',
  'requirepass',
  'user',
  'masteruser',
  'masterauth',
  'primaryuser',
  'primaryauth',
  ...['replica', 'slave'].flatMap((word) =>
    ['of', '-priority', '-announce-ip', '-announce-port', '-read-only'].map((rest) => word + rest),
  ),
];

export const serverDefaultOf = (name: string): string => String(parameters.get(name)?.default ?? '');

const UNITS: Record<string, number> = { '': 1, b: 1, k: 1e3, m: 1e6, g: 1e9, kb: 2 ** 10, mb: 2 ** 20, gb: 2 ** 30 };

function canonical(name: string, value: string): string {
  if (name === 'notify-keyspace-events') return [...new Set(value.replace('A', 'g$lshzxetd'))].toSorted().join('');
  const [, digits, unit = ''] = /^(\d+)([kmg]?b?)$/.exec(value.toLowerCase()) ?? [];
  return digits ? String(BigInt(digits) * BigInt(UNITS[unit] ?? 1)) : value.toLowerCase();
}

/** A server reads `1gb` back as `1073741824`, and `KEA` as `AKE`. */
export const sameValue = (name: string, a: string, b: string): boolean => canonical(name, a) === canonical(name, b);
