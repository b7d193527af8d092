// The definitions that the ZooKeeper driver publishes, under the names that KubeBlocks' addon uses.
import { readFileSync } from 'node:fs';
import type { PodSpec } from '../../api/core.ts';
import { ComponentDefinition, ComponentVersion, ParametersDefinition } from '../../api/kinds.ts';
import { builtIn, restricted } from '../built-in.ts';
import type { Definition } from '../engine.ts';
import { DEFAULT_VOTERS, PORT } from './servers.ts';

const NAME = 'zookeeper-keelson';
const VERSIONS = ['3.8.4', '3.8.6', '3.9.2', '3.9.4', '3.9.5'];
export const CONFIG = { static: 'zookeeper-config', dynamic: 'zookeeper-dynamic-config' } as const;

export const file = (name: string): string => readFileSync(new URL(`./${name}`, import.meta.url), 'utf8');

const mode = (question: string) => ({ exec: { command: ['bash', '/keelson/config/mode.sh', question] } });
const { pod, container } = restricted(1000);

const runtime: PodSpec = {
  ...pod,
  containers: [
    {
      ...container,
      name: 'zookeeper',
      command: ['bash', '/keelson/config/start.sh'],
      ports: (['client', 'quorum', 'election', 'admin', 'metrics'] as const).map((name) => ({
        name,
        containerPort: PORT[name],
      })),
      // A change of role label makes the kubelet probe at once, so a slow period does not delay readiness.
      readinessProbe: { ...mode('serving'), periodSeconds: 5, timeoutSeconds: 5 },
      lifecycle: { preStop: mode('hand-over') },
      volumeMounts: [
        { name: 'data', mountPath: '/data' },
        { name: 'snapshot-log', mountPath: '/datalog' },
        { name: 'config', mountPath: '/keelson/config' },
        { name: 'dynamic-config', mountPath: '/keelson/dynamic' },
        { name: 'tmp', mountPath: '/tmp' },
      ],
    },
  ],
};

const ports = (['client', 'quorum', 'admin'] as const).map((name) => ({ name, port: PORT[name] }));

/** Settings that the start script owns, that would lock Keelson out, or that keep the data and the membership safe. */
const IMMUTABLE = [
  'dataDir',
  'dataLogDir',
  'dynamicConfigFile',
  'standaloneEnabled',
  'reconfigEnabled',
  'db.autocreate',
  'electionPortBindRetry',
  'clientPort',
  'clientPortAddress',
  'peerType',
  'skipACL',
  'admin.serverPort',
  'metricsProvider.httpPort',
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

export const definitions: Definition[] = [
  builtIn('zookeeper', ComponentDefinition, NAME, {
    provider: 'Keelson',
    description: 'Apache ZooKeeper, scaled by dynamic reconfiguration.',
    serviceKind: 'zookeeper',
    runtime,
    replicasLimit: { minReplicas: 1, maxReplicas: 99 },
    podManagementPolicy: 'Parallel',
    roles: [
      { name: 'leader', updatePriority: 3, participatesInQuorum: true, isExclusive: true },
      { name: 'follower', updatePriority: 2, participatesInQuorum: true },
      { name: 'observer', updatePriority: 1 },
    ],
    services: [
      { name: 'default', roleSelector: 'leader', spec: { ports } },
      { name: 'readable', serviceName: 'readable', spec: { ports } },
    ],
    systemAccounts: [{ name: 'admin', initAccount: true }],
    configs: [
      { name: CONFIG.static, volumeName: 'config', restartOnFileChange: true, externalManaged: true },
      { name: CONFIG.dynamic, volumeName: 'dynamic-config', externalManaged: true },
    ],
    exporter: { scrapePath: '/metrics', scrapePort: 'metrics' },
  }),
  builtIn('zookeeper', ComponentVersion, NAME, {
    compatibilityRules: [{ compDefs: [NAME], releases: VERSIONS }],
    releases: VERSIONS.map((version) => ({
      name: version,
      serviceVersion: version,
      images: { zookeeper: `docker.io/library/zookeeper:${version}` },
    })),
  }),
  builtIn('zookeeper', ParametersDefinition, NAME, {
    componentDef: NAME,
    templateName: CONFIG.static,
    fileName: 'zoo.cfg',
    fileFormatConfig: { format: 'properties' },
    parametersSchema: { cue: file('zookeeper-parameters.cue'), topLevelKey: 'ZooKeeper' },
    immutableParameters: IMMUTABLE,
  }),
  builtIn('zookeeper', ParametersDefinition, `${NAME}-ensemble`, {
    componentDef: NAME,
    templateName: CONFIG.dynamic,
    fileName: 'ensemble.cfg',
    fileFormatConfig: { format: 'properties' },
    parametersSchema: { cue: VOTERS, topLevelKey: 'Ensemble' },
    dynamicParameters: ['voters'],
  }),
];
