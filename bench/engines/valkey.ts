// Valkey with three Sentinels.
import { cli, primaryOf, replicationSpec, settingOf, startRedisWriter } from '../../test/support/redis.ts';
import type { BenchedEngine } from '../engine.ts';

export const valkey: BenchedEngine = {
  title: 'Valkey with Sentinel',
  component: 'valkey',
  service: 'valkey-valkey',
  spec: (fields) => replicationSpec('valkey', fields),
  smallest: { resources: { requests: { memory: '16Mi' }, limits: { memory: '64Mi' } } },
  needsOperator: true,
  logs: { serving: /Ready to accept connections|Sentinel ID is/, leading: /(PRIMARY|MASTER) MODE enabled/ },
  leaderOf: (cluster) => primaryOf(cluster),
  // A server that exits is back before Sentinel notices. One that hangs is replaced by Sentinel, under any operator.
  async crash(pod) {
    await cli(pod, 'client', 'pause', '10000', 'all');
  },
  startWriter: (cluster) => startRedisWriter(cluster),
  parameter: {
    name: 'maxmemory-policy',
    replicas: 3,
    values: ['allkeys-lru', 'noeviction'],
    fieldsFor: (value) => ({
      configs: [{ name: 'valkey-replication-config', variables: { 'maxmemory-policy': value } }],
    }),
    isInEffect: async (pod, value) => (await settingOf(pod, 'maxmemory-policy')) === value,
  },
};
