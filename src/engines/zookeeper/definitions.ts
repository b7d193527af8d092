// The definitions that the ZooKeeper driver publishes, under the names that KubeBlocks' addon uses.
import { readFileSync } from 'node:fs';
import type { PodSpec } from '../../api/core.ts';
import { ComponentDefinition, ComponentVersion, ParametersDefinition } from '../../api/kinds.ts';
import { builtIn, builtInName, restricted } from '../built-in.ts';
import type { Definition } from '../engine.ts';
import { tlsFilesAt } from '../tls.ts';
import { DEFAULT_VOTERS, PORT } from './servers.ts';

export const VERSIONS = ['3.8.4', '3.8.6', '3.9.2', '3.9.4', '3.9.5'];
export const MAX_SERVERS = 99;
export const CONFIG = { static: 'zookeeper-config', dynamic: 'zookeeper-dynamic-config' } as const;

export const file = (name: string): string => readFileSync(new URL(`./${name}`, import.meta.url), 'utf8');

const mode = (question: string) => ({ exec: { command: ['bash', '/keelson/config/mode.sh', question] } });
const { pod, container } = restricted(1000);

/** What a server's pod has in any layout. */
export const SERVER = {
  pod,
  container: {
    ...container,
    name: 'zookeeper',
    command: ['bash', '/keelson/config/start.sh'],
    // A change of role label makes the kubelet probe at once, so a slow period does not delay readiness.
    readinessProbe: { ...mode('serving'), periodSeconds: 5, timeoutSeconds: 5 },
    lifecycle: { preStop: mode('hand-over') },
  },
};

/** Where the scripts expect to be, and what they need. */
export const OWN_MOUNTS = [
  { name: 'keelson-config', mountPath: '/keelson/config' },
  { name: 'dynamic-config', mountPath: '/keelson/dynamic' },
  { name: 'tmp', mountPath: '/tmp' },
];

const runtime: PodSpec = {
  ...SERVER.pod,
  containers: [
    {
      ...SERVER.container,
      ports: (['client', 'quorum', 'election', 'admin', 'metrics'] as const).map((name) => ({
        name,
        containerPort: PORT[name],
      })),
      volumeMounts: [
        { name: 'data', mountPath: '/data' },
        { name: 'snapshot-log', mountPath: '/datalog' },
        ...OWN_MOUNTS,
      ],
    },
  ],
};

const ports = (['client', 'quorum', 'admin'] as const).map((name) => ({ name, port: PORT[name] }));

/** Settings that the start script owns, that would lock Keelson out, or that keep the data and the membership safe. */
export const FIXED_SETTINGS = [
  'dataDir',
  'dataLogDir',
  'dynamicConfigFile',
  'standaloneEnabled',
  'reconfigEnabled',
  'db.autocreate',
  'electionPortBindRetry',
  'clientPort',
  'clientPortAddress',
  'secureClientPort',
  'secureClientPortAddress',
  'sslQuorum',
  'peerType',
  'skipACL',
  'localSessionsEnabled',
  'enforce.auth.enabled',
  'sessionRequireClientSASLAuth',
  'DigestAuthenticationProvider.superDigest',
];

const VOTERS = `#Ensemble: {
  // Members with an ordinal below this vote; the others observe. Five voters survive two failures.
  voters?: string & =~"^[1-9][0-9]?$" | *"${DEFAULT_VOTERS}"
}
`;

/** The definitions that any layout has. */
export function definitionsOf(
  engine: string,
  versions: string[],
  spec: Partial<ComponentDefinition['spec']> & { runtime: PodSpec },
): Definition[] {
  const name = builtInName(engine);
  const containers = [...spec.runtime.containers, ...(spec.runtime.initContainers ?? [])];
  return [
    builtIn(engine, ComponentDefinition, name, {
      provider: 'Keelson',
      serviceKind: 'zookeeper',
      replicasLimit: { minReplicas: 1, maxReplicas: MAX_SERVERS },
      podManagementPolicy: 'Parallel',
      roles: [
        { name: 'leader', updatePriority: 3, participatesInQuorum: true, isExclusive: true },
        { name: 'follower', updatePriority: 2, participatesInQuorum: true },
        { name: 'observer', updatePriority: 1 },
      ],
      systemAccounts: [{ name: 'admin', initAccount: true }],
      configs: [
        { name: CONFIG.static, volumeName: 'keelson-config', restartOnFileChange: true, externalManaged: true },
        { name: CONFIG.dynamic, volumeName: 'dynamic-config', externalManaged: true },
      ],
      exporter: { scrapePath: '/metrics', scrapePort: 'metrics' },
      ...spec,
    }),
    builtIn(engine, ComponentVersion, name, {
      compatibilityRules: [{ compDefs: [name], releases: versions }],
      releases: versions.map((version) => ({
        name: version,
        serviceVersion: version,
        images: Object.fromEntries(containers.map((one) => [one.name, `docker.io/library/zookeeper:${version}`])),
      })),
    }),
    builtIn(engine, ParametersDefinition, `${name}-ensemble`, {
      componentDef: name,
      templateName: CONFIG.dynamic,
      fileName: 'ensemble.cfg',
      fileFormatConfig: { format: 'properties' },
      parametersSchema: { cue: VOTERS, topLevelKey: 'Ensemble' },
      dynamicParameters: ['voters'],
    }),
  ];
}

export const definitions: Definition[] = [
  // It comes first, as a parameter that no file knows goes to the first.
  builtIn('zookeeper', ParametersDefinition, 'zookeeper', {
    componentDef: builtInName('zookeeper'),
    templateName: CONFIG.static,
    fileName: 'zoo.cfg',
    fileFormatConfig: { format: 'properties' },
    parametersSchema: { cue: file('zookeeper-parameters.cue'), topLevelKey: 'ZooKeeper' },
    immutableParameters: [...FIXED_SETTINGS, 'admin.serverPort', 'metricsProvider.httpPort'],
  }),
  ...definitionsOf('zookeeper', VERSIONS, {
    description: 'Apache ZooKeeper, scaled by dynamic reconfiguration.',
    runtime,
    services: [
      { name: 'default', roleSelector: 'leader', spec: { ports } },
      { name: 'readable', serviceName: 'readable', spec: { ports } },
    ],
    tls: tlsFilesAt('tls', '/keelson/tls'),
  }),
];
