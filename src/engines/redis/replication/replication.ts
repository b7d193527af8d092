// A primary and any number of replicas, with or without Sentinel. A standalone server is a group of one.
import type { Engine } from '../../engine.ts';
import { NOWHERE } from '../address.ts';
import { archivist } from '../backup.ts';
import { advertised, DEFAULTS, serverEngine } from '../definitions.ts';
import { type Flavour, PORT } from '../flavours.ts';
import { Tuning } from '../settings.ts';
import { ReplicationDriver } from './driver.ts';

/** A pod cannot know what has happened since it last ran, so it starts as a replica that nobody may promote. */
const FIXED = `replicaof ${NOWHERE}
replica-priority 0
replica-announce-ip @POD_IP@
replica-announce-port ${PORT.server}
`;

const tuning = new Tuning(DEFAULTS);

export function replication(flavour: Flavour): Engine {
  const { name, title } = flavour;
  const ports = [{ name, port: PORT.server }];
  return {
    ...serverEngine(flavour, {
      name,
      description: `${title}, alone or as a primary with replicas.`,
      container: name,
      ports: [{ name, containerPort: PORT.server }],
      services: [
        { name, serviceName: name, roleSelector: 'primary', spec: { ports } },
        ...advertised(name, [{ name: `${name}-advertised`, port: PORT.server }]),
      ],
      config: `${name}-replication-config`,
      defaults: DEFAULTS,
      fixed: FIXED,
    }),
    archivist: archivist(false),
    connect: (link) => new ReplicationDriver(link, tuning, flavour.sentinel),
  };
}
