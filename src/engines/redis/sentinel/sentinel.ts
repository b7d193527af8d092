// The Sentinels that replace a failed primary, and that tell clients where it is.
import { ParametersDefinition } from '../../../api/kinds.ts';
import { builtIn } from '../../built-in.ts';
import type { Engine } from '../../engine.ts';
import { INTERNAL_ACCOUNT } from '../connections.ts';
import { advertised, commonVariables, definitionName, MOUNTS, script, security, versioned } from '../definitions.ts';
import { type Flavour, majorOf, majorsOf, PORT } from '../flavours.ts';
import { file } from '../parameters.ts';
import { clientOf } from '../tls.ts';
import { connect } from './driver.ts';
import { TIMINGS } from './report.ts';

const CONFIG = 'sentinel-config';

const SCHEMA = `#Failover: {
  // Milliseconds of silence after which a Sentinel takes a server for failed.
  "down-after-milliseconds"?: int & >=1000 & <=3600000 | *${TIMINGS['down-after-milliseconds']}
  // Milliseconds that each stage of a failover may take. A failed one is tried again after twice this.
  "failover-timeout"?: int & >=1000 & <=3600000 | *${TIMINGS['failover-timeout']}
  // How many replicas are moved to a new primary at a time.
  "parallel-syncs"?: int & >=1 & <=32 | *${TIMINGS['parallel-syncs']}
}
`;

export function sentinel(flavour: Flavour): Engine {
  const { sentinel: name, title, sentinelSince = 0 } = flavour;
  const offered = { ...flavour, versions: flavour.versions.filter((version) => majorOf(version) >= sentinelSince) };
  const container = {
    ...security.container,
    name,
    command: script('start.sh'),
    ports: [{ name, containerPort: PORT.sentinel }],
    readinessProbe: { tcpSocket: { port: PORT.sentinel }, periodSeconds: 1 },
    volumeMounts: MOUNTS,
  };
  const components = versioned(offered, name, {
    description: `Sentinel for ${title}.`,
    serviceKind: name,
    runtime: { ...security.pod, containers: [container] },
    replicasLimit: { minReplicas: 1, maxReplicas: 15 },
    services: [
      { name, serviceName: name, spec: { ports: [{ name, port: PORT.sentinel }] } },
      ...advertised('sentinel', [{ name: 'sentinel-advertised', port: PORT.sentinel }]),
    ],
    systemAccounts: ['default', INTERNAL_ACCOUNT].map((account) => ({ name: account, initAccount: true })),
    configs: [{ name: CONFIG, volumeName: 'config', externalManaged: true }],
  });
  const parameters = majorsOf(offered).map((major) =>
    builtIn(name, ParametersDefinition, definitionName(name, major), {
      componentDef: definitionName(name, major),
      templateName: CONFIG,
      fileName: 'failover.cfg',
      fileFormatConfig: { format: 'properties' },
      parametersSchema: { cue: SCHEMA, topLevelKey: 'Failover' },
      dynamicParameters: Object.keys(TIMINGS),
    }),
  );
  const failover = Object.entries(TIMINGS).map(([key, value]) => `${key}=${value}\n`);
  return {
    name,
    definitions: [...components, ...parameters],
    defaults: {
      [CONFIG]: {
        'failover.cfg': failover.join(''),
        'prepare.sh': file('redis-prepare.sh'),
        'start.sh': file('redis-sentinel-start.sh'),
      },
    },
    generate: () => ({}),
    environment: (pod) => commonVariables(flavour, pod),
    readAtStart: [],
    addsAccounts: true,
    check: () => [],
    // A Sentinel has no CONFIG command, so a new certificate takes a restart.
    tls: { allOrNone: true },
    client: (words) => clientOf(flavour, ['-p', String(PORT.sentinel), ...words]),
    connect: (link) => connect(link, flavour.name),
  };
}
