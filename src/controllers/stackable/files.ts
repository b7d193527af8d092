// The files in a role group's ConfigMap. Pure.
import { thrownBy } from '../../api/problems.ts';
import { editConfig } from '../../config/edit.ts';
import { FIXED_SETTINGS } from '../../engines/zookeeper/definitions.ts';
import { PORT } from '../../engines/zookeeper/servers.ts';
import { STACKABLE } from '../../engines/zookeeper/stackable.ts';
import { clientTls, quorumTls } from '../../engines/zookeeper/tls.ts';
import type { RoleGroup } from './groups.ts';
import { logFilesOf } from './logging.ts';
import type { Security } from './security.ts';

type Settings = Readonly<Record<string, string>>;
type FileName = 'zoo.cfg' | 'security.properties';

const DEFAULTS: Settings = {
  'admin.serverPort': String(PORT.admin),
  'autopurge.purgeInterval': '6',
  'autopurge.snapRetainCount': '3',
  dataDir: STACKABLE.data,
  'metricsProvider.className': 'org.apache.zookeeper.metrics.prometheus.PrometheusMetricsProvider',
  'metricsProvider.httpPort': String(PORT.metrics),
  preAllocSize: '16384',
  snapSizeLimitInKb: '102400',
  // While / has its open ACL, these would let anyone who reaches the admin port read or replace all the data.
  'admin.snapshot.enabled': 'false',
  'admin.restore.enabled': 'false',
  'fastleader.maxNotificationInterval': '1000',
};

const SECURITY_DEFAULTS: Settings = { 'networkaddress.cache.ttl': '5', 'networkaddress.cache.negative.ttl': '0' };

/** The port that serves plaintext, to everyone or only within the pod. */
export const plainPortOf = ({ clients }: Security): number =>
  clients === 'encrypted' ? STACKABLE.securePort : PORT.client;
export const clientPortOf = ({ clients }: Security): number =>
  clients === 'plain' ? PORT.client : STACKABLE.securePort;

function clientSettings(security: Security): Settings {
  const clientPort = String(plainPortOf(security));
  switch (security.clients) {
    case 'plain':
      return { clientPort };
    case 'encrypted':
      return { ...clientTls('want'), clientPort, 'client.portUnification': 'true' };
    case 'authenticated':
      // The admin server would show paths and sessions to a caller with no certificate.
      return {
        ...clientTls('need'),
        secureClientPort: String(STACKABLE.securePort),
        clientPort,
        clientPortAddress: '127.0.0.1',
        'admin.serverAddress': '127.0.0.1',
      };
  }
}

const overridesOf = ({ levels }: RoleGroup, file: FileName): Settings =>
  Object.fromEntries(levels.flatMap(({ configOverrides }) => Object.entries(configOverrides?.[file] ?? {})));

export const metricsPortOf = (group: RoleGroup): number =>
  Number(overridesOf(group, 'zoo.cfg')['metricsProvider.httpPort'] ?? PORT.metrics);

function render(settings: Settings): string {
  const sorted = Object.entries(settings).toSorted(([a], [b]) => (a < b ? -1 : 1));
  return editConfig('', { format: 'properties' }, Object.fromEntries(sorted));
}

export function filesOf(group: RoleGroup, security: Security): Record<string, string> {
  const { initLimit, syncLimit, tickTime } = group.config;
  const typed = { initLimit: String(initLimit), syncLimit: String(syncLimit), tickTime: String(tickTime) };
  const own = { ...DEFAULTS, ...quorumTls('peer'), ...clientSettings(security), ...typed };
  return {
    'zoo.cfg': render({ ...own, ...overridesOf(group, 'zoo.cfg') }),
    'security.properties': render({ ...SECURITY_DEFAULTS, ...overridesOf(group, 'security.properties') }),
    ...logFilesOf(group),
  };
}

/** ZooKeeper reads keys that begin like these as its membership. */
const MEMBERSHIP = /^(server\.|group|weight)/;

export function fileProblems(group: RoleGroup): string[] {
  const port = metricsPortOf(group);
  return [
    ...group.levels.flatMap(({ field, configOverrides = {} }) => [
      ...Object.keys(configOverrides['zoo.cfg'] ?? {})
        .filter((key) => FIXED_SETTINGS.includes(key.trim()) || MEMBERSHIP.test(key.trim()))
        .map((key) => `${field}.configOverrides.zoo.cfg.${key}: Keelson depends on this setting; remove it`),
      ...Object.entries(configOverrides).flatMap(([file, settings]) =>
        thrownBy(`${field}.configOverrides.${file}`, () => render(settings)),
      ),
    ]),
    ...(Number.isInteger(port) && port > 0 && port < 2 ** 16
      ? []
      : [`${group.field}.configOverrides.zoo.cfg.metricsProvider.httpPort: write a port number`]),
  ];
}
