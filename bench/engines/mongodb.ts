// A MongoDB replica set.
import {
  crashServer,
  primaryOf,
  replicaSetSpec,
  settingOf,
  startMongoWriter,
  statesOf,
} from '../../test/support/mongodb.ts';
import type { BenchedEngine } from '../engine.ts';

export const mongodb: BenchedEngine = {
  title: 'MongoDB',
  component: 'mongodb',
  service: 'mongodb-mongodb',
  spec: replicaSetSpec,
  smallest: { resources: { requests: { memory: '128Mi' }, limits: { memory: '384Mi' } } },
  needsOperator: true,
  logs: { serving: /Waiting for connections/, leading: /Transition to primary complete/ },
  async serves(cluster, members) {
    const states = Object.values(await statesOf(cluster));
    return states.includes('PRIMARY') && states.filter((state) => state === 'SECONDARY').length === members - 1;
  },
  leaderOf: primaryOf,
  crash: crashServer,
  startWriter: (cluster, member) => startMongoWriter(cluster, undefined, member),
  parameter: {
    name: 'systemLog.verbosity',
    replicas: 3,
    values: ['1', '0'],
    isInEffect: async (pod, value) => (await settingOf(pod, 'logLevel')) === Number(value),
  },
};
