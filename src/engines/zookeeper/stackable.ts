// The same ZooKeeper driver in Stackable's layout: its paths, its ports and its containers.
// The pods get their config files from a ConfigMap that the ZookeeperCluster controller writes.
import type { PodSpec } from '../../api/core.ts';
import { ANNOTATION } from '../../api/labels.ts';
import { builtInName } from '../built-in.ts';
import type { Engine } from '../engine.ts';
import { tlsFilesAt } from '../tls.ts';
import { archivist } from './backup.ts';
import { CONFIG, definitionsOf, file, MAX_SERVERS, OWN_MOUNTS, SERVER, VERSIONS } from './definitions.ts';
import { connect } from './driver.ts';
import { zookeeper } from './zookeeper.ts';

const NAME = 'stackable-zookeeper';

export const STACKABLE = {
  definition: builtInName(NAME),
  securePort: 2282,
  data: '/stackable/data',
  config: '/stackable/config',
  log: '/stackable/log',
  logConfig: '/stackable/log_config',
} as const;

export const EVERY_SERVER_VOTES = { name: CONFIG.dynamic, variables: { voters: String(MAX_SERVERS) } };

const COPIED_CONFIG = '/stackable/rwconfig';
const TLS = { server: '/stackable/server_tls', peer: '/stackable/quorum_tls' };

const sharedMounts = [
  { name: 'config', mountPath: STACKABLE.config },
  { name: 'rwconfig', mountPath: COPIED_CONFIG },
  { name: 'log', mountPath: STACKABLE.log },
  ...OWN_MOUNTS,
];

/** What the start script reads. Snapshots and transaction logs share a folder, as they do on Stackable's claims. */
const layout = {
  ZOO_DATA_DIR: STACKABLE.data,
  ZOOCFGDIR: COPIED_CONFIG,
  ZK_CONFIG_FILE: `${COPIED_CONFIG}/zoo.cfg`,
  ZK_LOG_DIR: STACKABLE.data,
  ZK_FILE_FLAGS: '',
  ZK_SERVER_TLS_DIR: TLS.server,
  ZK_PEER_TLS_DIR: TLS.peer,
};

const runtime: PodSpec = {
  ...SERVER.pod,
  initContainers: [
    {
      securityContext: SERVER.container.securityContext,
      name: 'prepare',
      command: ['bash', '/keelson/config/prepare.sh'],
      resources: { requests: { cpu: '100m', memory: '64Mi' }, limits: { cpu: '400m', memory: '64Mi' } },
      volumeMounts: sharedMounts,
    },
  ],
  containers: [
    {
      ...SERVER.container,
      env: Object.entries(layout).map(([name, value]) => ({ name, value })),
      volumeMounts: [
        { name: 'data', mountPath: STACKABLE.data },
        { name: 'log-config', mountPath: STACKABLE.logConfig },
        ...sharedMounts,
      ],
    },
  ],
  volumes: [{ name: 'log', emptyDir: { sizeLimit: '33Mi' } }],
};

export const stackableZookeeper: Engine = {
  ...zookeeper,
  archivist: archivist(''),
  name: NAME,
  definitions: definitionsOf(
    NAME,
    // 3.8.4 goes on checking clients against the CA that it started with.
    VERSIONS.filter((version) => version !== '3.8.4'),
    {
      description: 'Apache ZooKeeper for a ZookeeperCluster. Write one of those, not a Cluster.',
      runtime,
      disableDefaultHeadlessService: true,
      tls: tlsFilesAt('server-tls', TLS.server),
      peerTls: tlsFilesAt('quorum-tls', TLS.peer),
    },
  ).map((one) => ({
    ...one,
    metadata: { ...one.metadata, annotations: { [ANNOTATION.translatedFrom]: 'ZookeeperCluster' } },
  })),
  defaults: {
    ...zookeeper.defaults,
    [CONFIG.static]: {
      'prepare.sh': file('stackable-prepare.sh'),
      'start.sh': file('zookeeper-start.sh'),
      'mode.sh': file('zookeeper-mode.sh'),
      'logback.xml': file('zookeeper-logback.xml'),
    },
  },
  environment: (pod) => (pod.container === SERVER.container.name ? zookeeper.environment(pod) : []),
  // Servers always talk TLS to each other, so they can change what they serve to clients one by one.
  tls: { reloads: true, togglesLive: true },
  connect: (link) => connect(link, STACKABLE.securePort),
};
