// ZooKeeper 3.8 and 3.9, on the official image.
import { amountOf } from '../../api/quantity.ts';
import type { Engine, Group } from '../engine.ts';
import { CONFIG, definitions, file } from './definitions.ts';
import { connect } from './driver.ts';
import { DEFAULT_VOTERS, formatServer, serverOf, wantedServers } from './servers.ts';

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

export const zookeeper: Engine = {
  name: 'zookeeper',
  definitions,
  defaults: {
    [CONFIG.static]: {
      'zoo.cfg': file('zoo.cfg'),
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
  environment: ({ resources, claims, secretOf }) => [
    { name: 'POD_NAME', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
    { name: 'LOG_HAS_CLAIM', value: String(claims.includes('snapshot-log')) },
    { name: 'ZK_SERVER_HEAP', value: String(heapOf(resources?.limits?.memory)) },
    { name: 'ZK_ADMIN_USER', valueFrom: { secretKeyRef: { name: secretOf('admin'), key: 'username' } } },
    { name: 'ZK_ADMIN_PASSWORD', valueFrom: { secretKeyRef: { name: secretOf('admin'), key: 'password' } } },
  ],
  readAtStart: ['memory', 'credentials'],
  check: ({ resources, claims }) => [
    ...(claims.includes('snapshot-log') && !claims.includes('data')
      ? ['volumeClaimTemplates: a transaction log is of no use without its snapshots; add a template named "data"']
      : []),
    ...(amountOf(resources?.limits?.memory ?? '1Gi') < 256 * MIB
      ? [`resources.limits.memory: ${resources?.limits?.memory} is too little for ZooKeeper; give it at least 256Mi`]
      : []),
  ],
  connect,
  client: (words) => ['env', ...CLIENT_SETTINGS, 'zkCli.sh', ...words],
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
  const leaving = group.members.filter(({ fate }) => fate === 'leave').map((member) => serverOf(member, 'participant'));
  return [...wantedServers(group), ...leaving].map((server) => `${formatServer(server)}\n`).join('');
}
