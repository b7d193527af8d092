// TLS in this family: a server speaks it on its usual ports, to clients, replicas and the cluster bus, and nothing else.
import type { EnvVar } from '../../api/core.ts';
import { TLS_KEY } from '../../api/tls.ts';
import type { Driver, Link, Provisions } from '../engine.ts';
import { hasLoaded, tlsFilesAt } from '../tls.ts';
import type { Connections } from './connections.ts';
import { type Flavour, PORT } from './flavours.ts';

const DIRECTORY = '/etc/pki/tls';
const pathOf = (file: keyof typeof TLS_KEY): string => `${DIRECTORY}/${TLS_KEY[file]}`;

export const TLS_FILES = tlsFilesAt('tls', DIRECTORY);

/** The exporter's way in, so that it needs neither the key nor a certificate that names localhost. */
export const SOCKET_MOUNT = { name: 'socket', mountPath: '/keelson/socket' };

const hasTls = ({ certificates }: Provisions): boolean => certificates?.includes('server') ?? false;

export const tlsVariables = (pod: Provisions): EnvVar[] =>
  hasTls(pod)
    ? [
        { name: 'TLS_DIRECTORY', value: DIRECTORY },
        { name: 'CLI_TLS', value: `--tls --cacert ${pathOf('ca')} --cert ${pathOf('cert')} --key ${pathOf('key')}` },
      ]
    : [];

export const exporterVariables = (pod: Provisions): EnvVar[] =>
  hasTls(pod) ? [{ name: 'REDIS_ADDR', value: `unix://${SOCKET_MOUNT.mountPath}/server.sock` }] : [];

/** The command that runs the image's client, with TLS if its container has that. */
export const clientOf = ({ program }: Flavour, words: readonly string[]): string[] => [
  'sh',
  '-c',
  `exec ${program}-cli $CLI_TLS "$@"`,
  'sh',
  ...words,
];

/** Setting any of the three files, even to what it is, has a server read all again. Open connections stay. */
export function reloadThrough(connections: Connections, { dial }: Link): NonNullable<Driver['reloadCertificates']> {
  return async (group, { pod }, signal) => {
    const certificate = group.certificates?.server;
    if (!pod || !certificate) return false;
    const connection = await connections.to(group, pod, signal);
    await connection.call(['CONFIG', 'SET', 'tls-cert-file', pathOf('cert')], signal);
    return hasLoaded(await dial(pod, PORT.server, signal), certificate, signal);
  };
}
