// The definitions that the HBase drivers publish.
import type { PodSpec } from '../../api/core.ts';
import { ClusterDefinition, ComponentDefinition, ComponentVersion, ParametersDefinition } from '../../api/kinds.ts';
import { builtIn, builtInName, restricted } from '../built-in.ts';
import type { Definition } from '../engine.ts';
import { CONFIG, type Daemon, file, MASTER, REGION_SERVER, SITE_FILE } from './daemons.ts';
import { DYNAMIC, IMMUTABLE } from './parameters.ts';
import { ZOOKEEPER } from './zookeeper-address.ts';

const VERSION = '2.6.4';
/** Apache publishes no image of HBase. */
const IMAGE = `oci.stackable.tech/sdp/hbase:${VERSION}-stackable26.7.0`;

export const DIRECTORY = { config: '/keelson/config', hadoop: '/keelson/hadoop' } as const;
export const LEAST_MEMORY = '1Gi';

const script = (name: string, word: string) => ['bash', `${DIRECTORY.config}/${name}`, word];

function runtimeOf({ name, ports }: Daemon): PodSpec {
  const { pod, container } = restricted(1000);
  return {
    ...pod,
    // A region server that is evicted has its regions moved, and flushes those that are left.
    terminationGracePeriodSeconds: name === 'master' ? 30 : 300,
    containers: [
      {
        ...container,
        name,
        command: script('start.sh', name),
        ports: Object.entries(ports).map(([port, containerPort]) => ({ name: port, containerPort })),
        resources: { requests: { memory: LEAST_MEMORY } },
        readinessProbe: {
          exec: { command: script('check.sh', name) },
          periodSeconds: 2,
          timeoutSeconds: 10,
          // A master that has handed over must not be taken for broken, and be replaced, while it starts again.
          failureThreshold: name === 'master' ? 30 : 3,
        },
        lifecycle: name === 'master' ? undefined : { preStop: { exec: { command: script('check.sh', 'drained') } } },
        volumeMounts: [
          { name: 'config', mountPath: DIRECTORY.config },
          { name: 'hadoop-config', mountPath: DIRECTORY.hadoop },
          { name: 'tmp', mountPath: '/tmp' },
        ],
      },
    ],
  };
}

function definitionsOf(daemon: Daemon, own: Partial<ComponentDefinition['spec']>): Definition[] {
  const { engine } = daemon;
  return [
    builtIn(engine, ComponentDefinition, engine, {
      provider: 'Keelson',
      serviceKind: 'hbase',
      runtime: runtimeOf(daemon),
      podManagementPolicy: 'Parallel',
      configs: [{ name: CONFIG, volumeName: 'config', restartOnFileChange: true, externalManaged: true }],
      serviceRefDeclarations: [
        {
          name: ZOOKEEPER,
          optional: true,
          serviceRefDeclarationSpecs: [{ serviceKind: 'zookeeper', serviceVersion: '^3\\.' }],
        },
      ],
      vars: [{ name: 'CLUSTER_NAME', valueFrom: { clusterVarRef: { clusterName: 'Required' } } }],
      exporter: { scrapePath: '/prometheus', scrapePort: 'ui' },
      ...own,
    }),
    builtIn(engine, ComponentVersion, engine, {
      compatibilityRules: [{ compDefs: [builtInName(engine)], releases: [VERSION] }],
      releases: [{ name: VERSION, serviceVersion: VERSION, images: { [daemon.name]: IMAGE } }],
    }),
    builtIn(engine, ParametersDefinition, engine, {
      componentDef: builtInName(engine),
      templateName: CONFIG,
      fileName: SITE_FILE,
      fileFormatConfig: { format: 'xml' },
      parametersSchema: { cue: file('hbase-parameters.cue'), topLevelKey: 'HBase' },
      dynamicParameters: DYNAMIC,
      immutableParameters: IMMUTABLE,
    }),
  ];
}

const servers = [REGION_SERVER, MASTER].map(({ name, engine }) => ({ name, compDef: builtInName(engine) }));
/** A master does not finish starting without a region server, nor a region server without a master. */
const together = servers.map(({ name }) => name).join();

const topologies = builtIn(MASTER.engine, ClusterDefinition, 'hbase', {
  topologies: [
    {
      name: 'cluster',
      default: true,
      components: [...servers, { name: ZOOKEEPER, compDef: builtInName('zookeeper') }],
      orders: { provision: [ZOOKEEPER, together], terminate: [REGION_SERVER.name, MASTER.name, ZOOKEEPER] },
    },
    { name: 'external-zookeeper', components: servers, orders: { terminate: [REGION_SERVER.name, MASTER.name] } },
  ],
});

export const masterDefinitions: Definition[] = [
  topologies,
  ...definitionsOf(MASTER, {
    description: 'Masters of Apache HBase: one is active, and the others stand by.',
    replicasLimit: { minReplicas: 1, maxReplicas: 9 },
    roles: [
      { name: 'active', updatePriority: 2, isExclusive: true },
      { name: 'standby', updatePriority: 1 },
    ],
    services: [
      {
        name: 'default',
        roleSelector: 'active',
        spec: { ports: Object.entries(MASTER.ports).map(([name, port]) => ({ name, port })) },
      },
    ],
  }),
];

export const regionServerDefinitions: Definition[] = definitionsOf(REGION_SERVER, {
  description: 'Region servers of Apache HBase, whose regions move away before they stop.',
  replicasLimit: { minReplicas: 1, maxReplicas: 128 },
});
