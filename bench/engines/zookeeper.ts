// ZooKeeper, with the JVM settings that users get.
import {
  crashServer,
  fourLetters,
  leaderOf,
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
  leaderOf,
  crash: crashServer,
  startWriter: startZooKeeperWriter,
  parameter: {
    name: 'voters',
    replicas: 5,
    values: ['5', '3'],
    fieldsFor: (voters) => ({ configs: [{ name: 'zookeeper-dynamic-config', variables: { voters } }] }),
    // A server shows its membership only while it serves.
    isInEffect: async (pod, voters) =>
      (await fourLetters(pod, 'conf')).match(/:participant/g)?.length === Number(voters),
  },
};
