// ZooKeeper, with the JVM settings that users get.
import {
  crashServer,
  fourLetters,
  leaderOf,
  modesOf,
  startZooKeeperWriter,
  SUDDEN_DEATH,
  zookeeperSpec,
} from '../../test/support/zookeeper.ts';
import type { BenchedEngine } from '../engine.ts';

export const zookeeper: BenchedEngine = {
  title: 'ZooKeeper',
  component: 'zookeeper',
  spec: (fields) => zookeeperSpec({ env: [{ name: 'SERVER_JVMFLAGS', value: SUDDEN_DEATH }], ...fields }),
  smallest: { resources: { requests: { memory: '128Mi' }, limits: { memory: '256Mi' } } },
  logs: { serving: /Peer state changed: \w+ - broadcast/, leading: /Have quorum of supporters/ },
  async serves(cluster, members) {
    const modes = Object.values(await modesOf(cluster));
    return modes.includes('leader') && modes.filter(Boolean).length === members;
  },
  leaderOf,
  crash: crashServer,
  startWriter: (cluster, member) =>
    startZooKeeperWriter(cluster, member ? [Number(member.split('-').at(-1))] : undefined),
  parameter: {
    name: 'voters',
    replicas: 5,
    values: ['5', '3'],
    keelsonOnly: true,
    // A server shows its membership only while it serves.
    isInEffect: async (pod, voters) =>
      (await fourLetters(pod, 'conf')).match(/:participant/g)?.length === Number(voters),
  },
};
