// A role group's logging: logback's file, what `prepare` prints, and the Vector agent. Pure.
import { readFileSync } from 'node:fs';
import type { Container, EnvVar } from '../../api/core.ts';
import { type ContainerLogging, LOG_LEVELS, type LogLevel, type ZookeeperCluster } from '../../api/stackable.ts';
import { STACKABLE } from '../../engines/zookeeper/stackable.ts';
import type { RoleGroup } from './groups.ts';
import { ROLE } from './metadata.ts';

const VECTOR_IMAGE = 'docker.io/timberio/vector:0.55.0-debian';

const asset = (name: string): string => readFileSync(new URL(`./stackable-${name}`, import.meta.url), 'utf8');

const settingsOf = ({ config }: RoleGroup, container: 'zookeeper' | 'prepare' | 'vector'): ContainerLogging =>
  config.logging?.containers?.[container] ?? {};

export const customLogConfigOf = (group: RoleGroup): string | undefined =>
  settingsOf(group, 'zookeeper').custom?.configMap;
export const hasVector = ({ config }: RoleGroup): boolean => config.logging?.enableVectorAgent === true;

/** Neither logback nor Vector has FATAL, and both say OFF for NONE. */
const spelt = (level: LogLevel = 'INFO'): string => (level === 'FATAL' ? 'ERROR' : level === 'NONE' ? 'OFF' : level);

/** The least level that passes both the root logger and this output's threshold. */
function effective(settings: ContainerLogging, output: 'console' | 'file'): LogLevel {
  const levels = [settings.loggers?.ROOT?.level ?? 'INFO', settings[output]?.level ?? 'INFO'];
  return LOG_LEVELS.findLast((level) => levels.includes(level)) ?? 'INFO';
}

export function logFilesOf(group: RoleGroup): Record<string, string> {
  return {
    ...(!customLogConfigOf(group) && { 'logback.xml': logbackOf(settingsOf(group, 'zookeeper')) }),
    ...(hasVector(group) && { 'vector.yaml': asset('vector.yaml') }),
  };
}

function logbackOf({ console, file, loggers: { ROOT: root, ...loggers } = {} }: ContainerLogging): string {
  const values: Record<string, string> = {
    CONSOLE: spelt(console?.level),
    FILE: spelt(file?.level),
    ROOT: spelt(root?.level),
    LOGGERS: Object.entries(loggers)
      .map(([name, { level }]) => `  <logger name="${name}" level="${spelt(level)}"/>\n`)
      .join(''),
  };
  return asset('logback.xml').replaceAll(/@(CONSOLE|FILE|ROOT|LOGGERS)@/g, (_, key: string) => values[key] ?? '');
}

/** `prepare` says one line, at INFO. This names the outputs that it reaches. */
export function prepareOutputsOf(group: RoleGroup): EnvVar {
  const settings = settingsOf(group, 'prepare');
  const passes = (output: 'console' | 'file') =>
    LOG_LEVELS.indexOf(effective(settings, output)) <= LOG_LEVELS.indexOf('INFO');
  const outputs = settings.custom ? ['console'] : (['console', 'file'] as const).filter(passes);
  return { name: 'PREPARE_LOGS_TO', value: outputs.join() };
}

/** Stackable's image holds Vector. The official one does not, so then it comes from its makers' image. */
export function vectorOf({ metadata, spec }: ZookeeperCluster, group: RoleGroup, image = VECTOR_IMAGE): Container {
  const settings = settingsOf(group, 'vector');
  const values = {
    CLUSTER_NAME: metadata.name,
    ROLE_NAME: ROLE,
    ROLE_GROUP_NAME: group.name,
    LOG_DIR: STACKABLE.log,
    DATA_DIR: `${STACKABLE.log}/_vector-state`,
    VECTOR_CONFIG_YAML: `${STACKABLE.config}/vector.yaml`,
    VECTOR_LOG: spelt(effective(settings, 'console')).toLowerCase(),
    VECTOR_FILE_LOG_LEVEL: spelt(effective(settings, 'file')).toLowerCase(),
  };
  const aggregator = { name: spec.clusterConfig?.vectorAggregatorConfigMapName, key: 'ADDRESS' };
  return {
    name: 'vector',
    image,
    command: ['vector'],
    env: [
      ...Object.entries(values).map(([name, value]) => ({ name, value })),
      { name: 'NAMESPACE', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } },
      { name: 'VECTOR_AGGREGATOR_ADDRESS', valueFrom: { configMapKeyRef: aggregator } },
    ],
    resources: { requests: { cpu: '250m', memory: '128Mi' }, limits: { cpu: '500m', memory: '128Mi' } },
    volumeMounts: [
      { name: 'config', mountPath: STACKABLE.config },
      { name: 'log', mountPath: STACKABLE.log },
    ],
  };
}

/** A ConfigMap of the user's that a group's pods cannot start without. */
export interface Dependency {
  readonly field: string;
  readonly name: string;
  readonly key: string;
}

export function dependenciesOf({ spec }: ZookeeperCluster, group: RoleGroup): Dependency[] {
  const custom = customLogConfigOf(group);
  const aggregator = hasVector(group) && spec.clusterConfig?.vectorAggregatorConfigMapName;
  const field = `${group.field}.config.logging.containers.zookeeper.custom.configMap`;
  return [
    ...(custom ? [{ field, name: custom, key: 'logback.xml' }] : []),
    ...(aggregator
      ? [{ field: 'spec.clusterConfig.vectorAggregatorConfigMapName', name: aggregator, key: 'ADDRESS' }]
      : []),
  ];
}

export function loggingProblems({ spec }: ZookeeperCluster, group: RoleGroup): string[] {
  const lacksAggregator = hasVector(group) && !spec.clusterConfig?.vectorAggregatorConfigMapName;
  return [
    ...(lacksAggregator
      ? ['spec.clusterConfig.vectorAggregatorConfigMapName: is required once a group sets enableVectorAgent']
      : []),
    ...group.levels.flatMap(({ field, config }) =>
      Object.entries(config?.logging?.containers ?? {}).flatMap(([container, settings]) =>
        containerProblems(container, settings).map(
          (problem) => `${field}.config.logging.containers.${container}.${problem}`,
        ),
      ),
    ),
  ];
}

function containerProblems(container: string, { custom, console, file, loggers }: ContainerLogging): string[] {
  if (custom && container === 'vector') return ['custom: not supported; replace vector.yaml with an object override'];
  if (custom && (console ?? file ?? loggers)) return ['custom: give it or levels, not both'];
  // Logback would expand `${…}` in a name, and XML has its own marks.
  const isKnown = (name: string) => name === 'ROOT' || (container === 'zookeeper' && /^[\w.$-]+$/.test(name));
  const advice = container === 'zookeeper' ? 'write the name of a Java package or class' : 'it has only ROOT';
  return Object.keys(loggers ?? {}).flatMap((name) => (isKnown(name) ? [] : [`loggers.${name}: ${advice}`]));
}
