// ZooKeeper 3.8 and 3.9, on the official image.
import { amountOf } from '../../api/quantity.ts';
import { memoryProblems } from '../built-in.ts';
import type { Engine, Group } from '../engine.ts';
import { archivist } from './backup.ts';
import { CONFIG, definitions, file } from './definitions.ts';
import { connect } from './driver.ts';
import { DEFAULT_VOTERS, formatServer, PORT, serverOf, wantedServers } from './servers.ts';
import { clientTls, quorumTls } from './tls.ts';

const MIB = 2 ** 20;
const HEAP_WITHOUT_LIMIT = 1000;
/** What the JVM takes besides its heap: classes, compiled code, threads and buffers. */
const OVERHEAD_MIB = 192;

/** The client shares the server's memory limit, and would otherwise bury its answers in its own log. */
const CLIENT_SETTINGS = [
  'ZK_CLIENT_HEAP=64',
  'ZOO_LOG_LEVEL=WARN',
  'CLIENT_JVMFLAGS=-Dlogback.configurationFile=/keelson/config/logback.xml',
];

const LOCAL_CLIENT = 'exec zkCli.sh -server "127.0.0.1:${ZK_LOCAL_PORT:-2181}" "$@"';

/** Clients and other servers get only TLS. `ssl.clientAuth` is a parameter. */
const TLS_SETTINGS = {
  ...quorumTls('server'),
  ...clientTls('none'),
  secureClientPort: PORT.client,
  clientPort: PORT.local,
  clientPortAddress: '127.0.0.1',
};

/** What the scripts read. Another value would put the data where no claim is. */
const OWN_VARIABLES = ['ZOO_DATA_DIR', 'ZK_LOG_DIR'];

export const zookeeper: Engine = {
  name: 'zookeeper',
  definitions,
  defaults: {
    [CONFIG.static]: {
      'zoo.cfg': file('zoo.cfg'),
      'tls.cfg': Object.entries(TLS_SETTINGS)
        .map(([key, value]) => `${key}=${value}\n`)
        .join(''),
      'logback.xml': file('zookeeper-logback.xml'),
      'security.properties': file('zookeeper-security.properties'),
      'start.sh': file('zookeeper-start.sh'),
      'mode.sh': file('zookeeper-mode.sh'),
    },
    [CONFIG.dynamic]: { 'ensemble.cfg': `voters=${DEFAULT_VOTERS}\n` },
  },
  generate: (group) => ({
    [CONFIG.dynamic]: { 'zoo.cfg.dynamic': firstMemberList(group), founding: String(group.founding) },
  }),
  environment: ({ resources, claims, certificates, secretOf }) => [
    { name: 'ZK_LOCAL_PORT', value: String(certificates?.includes('server') ? PORT.local : PORT.client) },
    { name: 'POD_NAME', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
    { name: 'LOG_HAS_CLAIM', value: String(claims.includes('snapshot-log')) },
    { name: 'ZK_SERVER_HEAP', value: String(heapOf(resources?.limits?.memory)) },
    { name: 'ZK_ADMIN_USER', valueFrom: { secretKeyRef: { name: secretOf('admin'), key: 'username' } } },
    { name: 'ZK_ADMIN_PASSWORD', valueFrom: { secretKeyRef: { name: secretOf('admin'), key: 'password' } } },
  ],
  readAtStart: ['memory', 'credentials'],
  tls: { reloads: true, checksHosts: true },
  check: ({ resources, claims, env = [] }) => [
    ...env.filter(({ name }) => OWN_VARIABLES.includes(name)).map(({ name }) => `env: ${name} cannot be set`),
    ...(claims.includes('snapshot-log') && !claims.includes('data')
      ? ['volumeClaimTemplates: a transaction log is of no use without its snapshots; add a template named "data"']
      : []),
    ...memoryProblems({ resources, claims }, 'ZooKeeper', '256Mi'),
  ],
  connect,
  client: (words) => ['env', ...CLIENT_SETTINGS, 'bash', '-c', LOCAL_CLIENT, 'bash', ...words],
  archivist: archivist(),
};

function heapOf(limit: string | number | undefined): number {
  if (limit === undefined) return HEAP_WITHOUT_LIMIT;
  const mebibytes = amountOf(limit) / MIB;
  return Math.floor(Math.min(mebibytes * 0.75, mebibytes - OVERHEAD_MIB));
}

/**
 * What a server with an empty disk starts from. It only has to lead to the ensemble, whose committed list then replaces
 * it; members that are leaving are on it because one of them may be the leader. Joiners listed as voters cannot form a
 * quorum of their own, as an empty server that is not a founder does not vote.
 */
function firstMemberList(group: Group): string {
  const leaving = group.members
    .filter(({ fate }) => fate === 'leave')
    .map((member) => serverOf(member, 'participant', group.certificates));
  return [...wantedServers(group), ...leaving].map((server) => `${formatServer(server)}\n`).join('');
}
