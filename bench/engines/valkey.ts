// Valkey with three Sentinels.
import { runInPod } from '../../test/support/pods.ts';
import {
  cli,
  membersOf,
  primaryOf,
  replicationSpec,
  sentinelCli,
  settingOf,
  startRedisWriter,
} from '../../test/support/redis.ts';
import type { BenchedEngine } from '../engine.ts';

const LEADING = /(PRIMARY|MASTER) MODE enabled/;
/** Keelson's defaults. The chart's are four times as long. */
const TIMEOUTS = ['down-after-milliseconds', '5000', 'failover-timeout', '15000'];

export const valkey: BenchedEngine = {
  title: 'Valkey with Sentinel',
  component: 'valkey',
  service: 'valkey-valkey',
  spec: (fields) => replicationSpec('valkey', { disableExporter: true, ...fields }),
  smallest: { resources: { requests: { memory: '16Mi' }, limits: { memory: '64Mi' } } },
  needsOperator: true,
  logs: { serving: /Ready to accept connections|Sentinel ID is/, leading: LEADING },
  async serves(cluster, members) {
    const reports = await Promise.all(
      (await membersOf(cluster, 'valkey')).map((pod) => cli(pod, 'info', 'replication')),
    );
    const count = (line: string) => reports.filter((report) => report.includes(line)).length;
    return count('role:master') === 1 && count('master_link_status:up') === members - 1;
  },
  leaderOf: (cluster) => primaryOf(cluster),
  async ledAt(pod) {
    const file = await settingOf(pod, 'logfile');
    if (!file) return undefined;
    const line = (await runInPod(pod, ['cat', file])).split('\n').findLast((text) => LEADING.test(text));
    const time = /^\S+ (\d+ \w+ \d+ [\d:.]+)/.exec(line ?? '')?.[1];
    if (!time) throw new Error(`${pod.name} has not logged that it leads`);
    return Date.parse(`${time} UTC`);
  },
  async alignTimeouts(cluster) {
    for (const pod of await membersOf(cluster, 'valkey-sentinel')) {
      const answer = await sentinelCli(pod, 'sentinel', 'set', `${cluster.name}-valkey`, ...TIMEOUTS);
      if (answer !== 'OK') throw new Error(`${pod.name} did not take the timeouts: ${answer}`);
    }
  },
  // A server that exits is back before Sentinel notices. One that hangs is replaced by Sentinel, under any operator.
  async crash(pod) {
    await cli(pod, 'client', 'pause', '10000', 'all');
  },
  startWriter: (cluster, member) => startRedisWriter(cluster, 'valkey', member),
  parameter: {
    name: 'maxmemory-policy',
    replicas: 3,
    values: ['allkeys-lru', 'noeviction'],
    isInEffect: async (pod, value) => (await settingOf(pod, 'maxmemory-policy')) === value,
  },
};
