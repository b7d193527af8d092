// The family's cluster mode: an engine whose components are the shards of one cluster.
import { readFileSync } from 'node:fs';
import { LIMITS } from '../../../api/fields.ts';
import { ShardingDefinition } from '../../../api/kinds.ts';
import { builtIn, builtInName } from '../../built-in.ts';
import type { Engine } from '../../engine.ts';
import { archivist } from '../backup.ts';
import { advertised, DEFAULTS, serverEngine } from '../definitions.ts';
import { type Flavour, majorOf, PORT } from '../flavours.ts';
import { Tuning } from '../settings.ts';
import { clientOf } from '../tls.ts';
import { ANNOUNCED, BUS, connect } from './driver.ts';
import { shard } from './sharder.ts';

const CONFIG = `${DEFAULTS}
# A primary that has been silent this many milliseconds is replaced, and one that is cut off stops taking writes.
cluster-node-timeout 5000
`;

const FIXED = {
  'cluster-enabled': 'yes',
  'cluster-config-file': 'nodes.conf',
  'cluster-port': BUS.port,
  'cluster-announce-ip': '@POD_IP@',
  'cluster-announce-port': PORT.server,
  'cluster-announce-bus-port': BUS.port,
  // A member belongs to its shard, also once that has no slots.
  'cluster-allow-replica-migration': 'no',
};

const shardingName = ({ name }: Flavour): string => `${name}-cluster`;

export function clusterEngine(flavour: Flavour): Engine {
  const name = shardingName(flavour);
  const config = `${name}-config`;
  // Before Redis 7, a node's bus port follows its client port, so it could not be held.
  const versions = flavour.versions.filter((version) => flavour.name !== 'redis' || majorOf(version) >= 7);
  const server = serverEngine(
    { ...flavour, versions },
    {
      name,
      description: `One shard of a ${flavour.title} cluster.`,
      container: name,
      ports: [
        { name: flavour.name === 'falkordb' ? 'cluster' : name, containerPort: PORT.server },
        { name: 'cluster-bus', containerPort: BUS.port },
      ],
      services: advertised(flavour.name, [
        { name: `${flavour.name}-advertised`, port: PORT.server },
        { name: BUS.advertised, port: BUS.port },
      ]),
      config,
      defaults: CONFIG,
      fixed: Object.entries(FIXED)
        .map(([directive, value]) => `${directive} ${value}\n`)
        .join(''),
      immutable: [...new Set([...Object.keys(FIXED), ...ANNOUNCED])].filter((key) => key !== 'cluster-enabled'),
    },
  );
  const sharding = builtIn(name, ShardingDefinition, name, {
    template: { compDef: builtInName(`^${name}-\\d+`) },
    shardsLimit: { minShards: 3, maxShards: LIMITS.shards },
    provisionStrategy: 'Parallel',
    // Each shard keeps a primary throughout, and their hand-overs take turns.
    updateStrategy: 'Parallel',
    systemAccounts: [{ name: 'default', shared: true }],
    lifecycleActions: { shardRemove: { timeoutSeconds: 3600, nonBlocking: true } },
  });
  const hold = readFileSync(new URL('./redis-cluster-hold.sh', import.meta.url), 'utf8');
  const tuning = new Tuning(CONFIG);
  return {
    ...server,
    definitions: [...server.definitions, sharding],
    defaults: { [config]: { ...server.defaults[config], 'hold.sh': hold } },
    archivist: archivist(true),
    connect: (link) => connect(flavour, tuning, link),
    shard: (dial, warn) => shard(flavour, dial, warn),
    // Without -c, a key of another shard gets a redirection and no answer.
    client: (words) => clientOf(flavour, ['-c', ...words]),
  };
}
