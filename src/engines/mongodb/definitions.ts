// The definitions that the MongoDB driver publishes, under the names that KubeBlocks' addon uses.
import { readFileSync } from 'node:fs';
import type { Container } from '../../api/core.ts';
import type { ServiceDefinition } from '../../api/definitions.ts';
import {
  ClusterDefinition,
  ComponentDefinition,
  ComponentVersion,
  ParametersDefinition,
  ShardingDefinition,
} from '../../api/kinds.ts';
import { builtIn, builtInName, restricted } from '../built-in.ts';
import type { Definition } from '../engine.ts';
import { tlsFilesAt } from '../tls.ts';
import { KEY, PORT, ROOT } from './access.ts';
import { ENGINE, type Part } from './parts.ts';
import { DYNAMIC } from './settings.ts';
import { VERSIONS } from './versions.ts';

export const CONFIG = { files: 'mongodb-config', group: 'mongodb-group' } as const;
export const file = (name: string): string => readFileSync(new URL(`./${name}`, import.meta.url), 'utf8');

const SCHEMA = file('mongodb-parameters.cue');
const MONGOD = { container: 'mongodb', file: 'mongodb.conf', schema: 'Mongod' };
const MONGOS = { container: 'mongos', file: 'mongos.conf', schema: 'Mongos' };
export const programOf = (part: Part) => (part === 'router' ? MONGOS : MONGOD);

const serving = (name: string, port = PORT) => ({ ports: [{ name, port, targetPort: name }] });
const spec = serving('mongodb');

const PARTS: Record<Part, { description: string; command: string[]; services: ServiceDefinition[] }> = {
  'replica-set': {
    description: 'A MongoDB replica set.',
    command: ['mongod'],
    services: [
      { name: 'default', serviceName: 'mongodb', roleSelector: 'primary', spec },
      { name: 'readonly', serviceName: 'mongodb-ro', roleSelector: 'secondary', spec },
      { name: 'everypod', spec },
    ],
  },
  'config-server': {
    description: 'The config servers of a sharded MongoDB cluster.',
    command: ['mongod', '--configsvr'],
    services: [{ name: 'default', roleSelector: 'primary', spec }],
  },
  shard: { description: 'One shard of a sharded MongoDB cluster.', command: ['mongod', '--shardsvr'], services: [] },
  router: {
    description: 'The routers of a sharded MongoDB cluster.',
    command: ['mongos'],
    services: [
      { name: 'everypod', serviceName: 'mongos', podService: true, spec: serving('mongos') },
      { name: 'internal', serviceName: 'internal', spec: serving('mongos', 27018) },
    ],
  },
};

const security = restricted(999);
const nameOf = (part: Part): string => builtInName(ENGINE[part]);

function containerOf(part: Part): Container {
  const { container: name } = programOf(part);
  return {
    ...security.container,
    name,
    command: ['bash', '/keelson/config/start.sh', ...PARTS[part].command],
    ports: [{ name, containerPort: PORT }],
    // A change of role label makes the kubelet probe at once, so a slow period delays only a router, which has no role.
    readinessProbe: {
      exec: { command: ['bash', '/keelson/config/ready.sh'] },
      periodSeconds: part === 'router' ? 2 : 5,
      timeoutSeconds: 5,
    },
    volumeMounts: [
      ...(part === 'router' ? [] : [{ name: 'data', mountPath: '/data/db' }]),
      { name: 'config', mountPath: '/keelson/config' },
      { name: 'group', mountPath: '/keelson/group' },
      { name: 'tmp', mountPath: '/tmp' },
    ],
  };
}

const REPLICATED = {
  volumes: [{ name: 'data', needSnapshot: true }],
  replicasLimit: { minReplicas: 1, maxReplicas: 50 },
  roles: [
    { name: 'primary', updatePriority: 2, participatesInQuorum: true, isExclusive: true },
    { name: 'secondary', updatePriority: 1, participatesInQuorum: true },
  ],
};

export function definitionsOf(part: Part): Definition[] {
  const [engine, name, program] = [ENGINE[part], nameOf(part), programOf(part)];
  return [
    builtIn(engine, ComponentDefinition, name, {
      provider: 'Keelson',
      description: PARTS[part].description,
      serviceKind: 'mongodb',
      runtime: { ...security.pod, terminationGracePeriodSeconds: 60, containers: [containerOf(part)] },
      podManagementPolicy: 'Parallel',
      ...(part === 'router' ? { replicasLimit: { minReplicas: 1, maxReplicas: 128 } } : REPLICATED),
      services: PARTS[part].services,
      systemAccounts: [
        { name: ROOT, initAccount: true },
        { name: KEY, initAccount: true, passwordConfig: { length: 32 } },
      ],
      tls: tlsFilesAt('tls', '/etc/pki/tls'),
      configs: [
        { name: CONFIG.files, volumeName: 'config', restartOnFileChange: true, externalManaged: true },
        { name: CONFIG.group, volumeName: 'group' },
      ],
    }),
    builtIn(engine, ComponentVersion, name, {
      compatibilityRules: [{ compDefs: [name], releases: VERSIONS }],
      releases: VERSIONS.map((version) => ({
        name: version,
        serviceVersion: version,
        images: { [program.container]: `docker.io/library/mongo:${version}` },
      })),
    }),
    builtIn(engine, ParametersDefinition, name, {
      componentDef: name,
      templateName: CONFIG.files,
      fileName: program.file,
      fileFormatConfig: { format: 'yaml' },
      parametersSchema: { cue: SCHEMA, topLevelKey: program.schema },
      dynamicParameters: DYNAMIC,
      immutableParameters: IMMUTABLE,
    }),
    ...(part === 'replica-set' ? [topologies] : part === 'shard' ? [sharding] : []),
  ];
}

/** What the start script gives, and what would let strangers in or lock Keelson out. */
const IMMUTABLE = [
  'net.port',
  'net.bindIp',
  'net.bindIpAll',
  'net.tls.mode',
  'storage.dbPath',
  'replication.replSetName',
  'sharding.clusterRole',
  'sharding.configDB',
  'security.authorization',
  'security.keyFile',
  'setParameter.enableLocalhostAuthBypass',
];

const sharding = builtIn(ENGINE.shard, ShardingDefinition, nameOf('shard'), {
  template: { compDef: nameOf('shard') },
  shardsLimit: { minShards: 1, maxShards: 128 },
  provisionStrategy: 'Parallel',
  updateStrategy: 'Parallel',
  lifecycleActions: { shardRemove: { timeoutSeconds: 3600, nonBlocking: true } },
});

const topologies = builtIn(ENGINE['replica-set'], ClusterDefinition, 'mongodb', {
  topologies: [
    { name: 'replicaset', default: true, components: [{ name: 'mongodb', compDef: nameOf('replica-set') }] },
    {
      name: 'sharding',
      components: [
        { name: 'mongos', compDef: nameOf('router') },
        { name: 'config-server', compDef: nameOf('config-server') },
      ],
      shardings: [{ name: 'shard', shardingDef: nameOf('shard') }],
      orders: {
        provision: ['config-server', 'mongos,shard'],
        // The order of an upgrade, as MongoDB prescribes it.
        update: ['config-server', 'shard', 'mongos'],
        terminate: ['mongos,shard', 'config-server'],
      },
    },
  ],
});
