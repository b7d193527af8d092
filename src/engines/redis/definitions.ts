// Builds the definitions, files and variables that every kind of component in this family has in common.
import type { Container, EnvVar } from '../../api/core.ts';
import type { ServiceDefinition } from '../../api/definitions.ts';
import { ComponentDefinition, ComponentVersion, ParametersDefinition } from '../../api/kinds.ts';
import { builtIn, builtInName, memoryProblems, restricted } from '../built-in.ts';
import type { Definition, Engine } from '../engine.ts';
import { METRICS_ACCOUNT } from './accounts.ts';
import { INTERNAL_ACCOUNT } from './connections.ts';
import { type Flavour, majorOf, majorsOf, PORT } from './flavours.ts';
import { DYNAMIC, file, IMMUTABLE, SCHEMA } from './parameters.ts';
import { clientOf, exporterVariables, SOCKET_MOUNT, TLS_FILES, tlsVariables } from './tls.ts';

const EXPORTER = { name: 'metrics', image: 'docker.io/oliver006/redis_exporter:v1.80.1' };
const LEAST_MEMORY = '64Mi';
/** With KubeBlocks, this variable changes the name by which Sentinel knows the primary. */
const CUSTOM_NAME = 'CUSTOM_SENTINEL_MASTER_NAME';

/** All three images have this user. */
export const security = restricted(999);

export const script = (name: string, ...parameters: string[]) => ['sh', `/keelson/config/${name}`, ...parameters];

export const definitionName = (engine: string, major: number): string => builtInName(`${engine}-${major}`);

/** A ComponentDefinition for each major version, and the ComponentVersion that gives them their images. */
export function versioned(flavour: Flavour, engine: string, spec: ComponentDefinition['spec']): Definition[] {
  const imagesOf = (version: string) =>
    spec.runtime.containers.map(({ name }) => [name, name === EXPORTER.name ? EXPORTER.image : flavour.image(version)]);
  return [
    ...majorsOf(flavour).map((major) =>
      builtIn(engine, ComponentDefinition, definitionName(engine, major), {
        provider: 'Keelson',
        podManagementPolicy: 'Parallel',
        volumes: [{ name: 'data', needSnapshot: true }],
        tls: TLS_FILES,
        ...spec,
      }),
    ),
    builtIn(engine, ComponentVersion, engine, {
      compatibilityRules: majorsOf(flavour).map((major) => ({
        compDefs: [definitionName(engine, major)],
        releases: flavour.versions.filter((version) => majorOf(version) === major),
      })),
      releases: flavour.versions.map((version) => ({
        name: version,
        serviceVersion: version,
        images: Object.fromEntries(imagesOf(version)) as Record<string, string>,
      })),
    }),
  ];
}

/** The Services that give each pod an outside address, if a Cluster names one of them. */
export function advertised(
  prefix: string,
  ports: NonNullable<ServiceDefinition['spec']>['ports'],
): ServiceDefinition[] {
  const optIn = (name: string, type: 'NodePort' | 'LoadBalancer') => ({
    name,
    serviceName: name,
    podService: true,
    disableAutoProvision: true,
    // A member is reached at this address while it is still joining.
    spec: { type, ports, publishNotReadyAddresses: true },
  });
  return [optIn(`${prefix}-advertised`, 'NodePort'), optIn(`${prefix}-lb-advertised`, 'LoadBalancer')];
}

export const MOUNTS = [
  { name: 'data', mountPath: '/data' },
  { name: 'config', mountPath: '/keelson/config' },
  { name: 'tmp', mountPath: '/tmp' },
];

type Provided = Parameters<Engine['environment']>[0];

const password = (name: string, secret: string): EnvVar => ({
  name,
  valueFrom: { secretKeyRef: { name: secret, key: 'password' } },
});

export const commonVariables = ({ program }: Flavour, { secretOf, ...pod }: Provided): EnvVar[] => [
  { name: 'PROGRAM', value: program },
  { name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } },
  // Under this name it also logs in the command-line client of whoever enters the container.
  password('REDISCLI_AUTH', secretOf('default')),
  password('KEELSON_PASSWORD', secretOf(INTERNAL_ACCOUNT)),
  ...tlsVariables(pod),
];

/** One way of running data servers: replicated, or as a shard. */
export interface Mode {
  /** Of the Engine. Its ComponentDefinitions add the major version. */
  readonly name: string;
  readonly description: string;
  /** The name of the server's container. */
  readonly container: string;
  readonly ports: Container['ports'];
  readonly services: readonly ServiceDefinition[];
  /** The name of its entry in `configs`. */
  readonly config: string;
  /** The config file before any parameter. */
  readonly defaults: string;
  /** Directives that are read last, so that nothing overrides them. `@POD_IP@` stands for the pod's address. */
  readonly fixed: string;
  /** Further parameters that cannot be set. */
  readonly immutable?: readonly string[];
}

export const DEFAULTS = file('redis-defaults.conf');

/** An Engine but for its driver. */
export function serverEngine(flavour: Flavour, mode: Mode): Omit<Engine, 'connect'> {
  const fileName = `${flavour.program}.conf`;
  const parameters = majorsOf(flavour).map((major) => {
    const name = definitionName(mode.name, major);
    return builtIn(mode.name, ParametersDefinition, name, {
      componentDef: name,
      templateName: mode.config,
      fileName,
      fileFormatConfig: { format: 'redis' },
      parametersSchema: SCHEMA,
      dynamicParameters: [...DYNAMIC],
      immutableParameters: [...IMMUTABLE, ...(mode.immutable ?? [])],
    });
  });
  return {
    name: mode.name,
    definitions: [...versioned(flavour, mode.name, serverSpec(flavour, mode)), ...parameters],
    defaults: {
      [mode.config]: {
        [fileName]: mode.defaults,
        'fixed.conf': mode.fixed,
        'prepare.sh': file('redis-prepare.sh'),
        'start.sh': file('redis-start.sh'),
        'check.sh': file('redis-check.sh'),
      },
    },
    generate: () => ({}),
    environment: (pod) =>
      pod.container === EXPORTER.name
        ? [
            { name: 'REDIS_USER', value: METRICS_ACCOUNT },
            password('REDIS_PASSWORD', pod.secretOf(METRICS_ACCOUNT)),
            ...exporterVariables(pod),
          ]
        : [
            ...commonVariables(flavour, pod),
            password('METRICS_PASSWORD', pod.secretOf(METRICS_ACCOUNT)),
            ...(flavour.modules ? [{ name: 'MODULES', value: flavour.modules }] : []),
            ...(pod.resources?.limits?.memory
              ? [{ name: 'MEMORY_LIMIT', valueFrom: { resourceFieldRef: { resource: 'limits.memory' } } }]
              : []),
          ],
    readAtStart: [],
    addsAccounts: true,
    // Sentinel and the cluster's redirections send clients to pods' addresses.
    tls: { reloads: true, namesPodAddresses: true, allOrNone: true },
    client: (words) => clientOf(flavour, words),
    check: (pod) => [
      ...memoryProblems(pod, flavour.title, LEAST_MEMORY),
      ...(pod.env?.some(({ name }) => name === CUSTOM_NAME)
        ? [
            `env: ${CUSTOM_NAME} is not supported; remove it, and have clients ask Sentinel for CLUSTER-COMPONENT, the component's full name`,
          ]
        : []),
    ],
  };
}

function serverSpec(flavour: Flavour, mode: Mode): ComponentDefinition['spec'] {
  const server: Container = {
    ...security.container,
    name: mode.container,
    command: script('start.sh'),
    ports: mode.ports,
    // A change of role label makes the kubelet probe at once, so a slow period does not delay readiness.
    readinessProbe: { exec: { command: script('check.sh', 'ready') }, periodSeconds: 5, timeoutSeconds: 5 },
    lifecycle: { preStop: { exec: { command: script('check.sh', 'stop') } } },
    volumeMounts: [...MOUNTS, SOCKET_MOUNT, { name: `${flavour.name}-config-extra`, mountPath: '/keelson/extra' }],
  };
  const exporter: Container = {
    ...security.container,
    name: EXPORTER.name,
    // CONFIG GET would show it the password for replication.
    env: [{ name: 'REDIS_EXPORTER_CONFIG_COMMAND', value: '-' }],
    volumeMounts: [SOCKET_MOUNT],
    ports: [{ name: 'http-metrics', containerPort: PORT.metrics }],
    resources: { requests: { cpu: '10m', memory: '32Mi' }, limits: { memory: '128Mi' } },
  };
  return {
    description: mode.description,
    serviceKind: flavour.name,
    runtime: { ...security.pod, terminationGracePeriodSeconds: 60, containers: [server, exporter] },
    replicasLimit: { minReplicas: 1, maxReplicas: 32 },
    roles: [
      { name: 'primary', updatePriority: 2, isExclusive: true },
      { name: 'secondary', updatePriority: 1 },
    ],
    services: [...mode.services],
    systemAccounts: ['default', INTERNAL_ACCOUNT, METRICS_ACCOUNT].map((name) => ({ name, initAccount: true })),
    configs: [{ name: mode.config, volumeName: 'config', restartOnFileChange: true, externalManaged: true }],
    exporter: { containerName: EXPORTER.name, scrapePath: '/metrics', scrapePort: 'http-metrics' },
  };
}
