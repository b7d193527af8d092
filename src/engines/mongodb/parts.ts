// The parts that a MongoDB component can play, each an engine of its own, and which go together. Pure.
import type { Outline } from '../engine.ts';
import { majorOf, whyNotOpened } from './versions.ts';

export const ENGINE = {
  'replica-set': 'mongodb',
  'config-server': 'mongo-config-server',
  shard: 'mongo-shard',
  router: 'mongo-mongos',
} as const;

export type Part = keyof typeof ENGINE;

const versionsOf = ({ spec }: Outline): string[] =>
  [spec, ...(spec.instances ?? [])].flatMap(({ serviceVersion }) => serviceVersion || []);

export function problemsAmong(own: Outline, all: readonly Outline[], before?: Outline): string[] {
  const unopened = versionsOf(own)
    .map((version) => before?.dataVersion && whyNotOpened(version, before.dataVersion))
    .find(Boolean);
  if (unopened) return [`serviceVersion: ${unopened}`];
  if (own.engine === ENGINE['replica-set']) return [];
  // The topology is what puts an upgrade in order.
  if (!own.topology)
    return ['componentDef: this is a part of a sharded cluster; set clusterDef to mongodb and topology to sharding'];

  const config = all.find(({ engine }) => engine === ENGINE['config-server']);
  if (!config) return [];
  const { serviceVersion: theirs = '', volumeClaimTemplates: claims = [] } = config.spec;
  const stray = versionsOf(own).find((version) => majorOf(version) !== majorOf(theirs));
  if (stray)
    return [
      `serviceVersion: ${stray} is not of the major version of ${config.name}, ${theirs}; give all parts the same, and change them together`,
    ];
  return own.spec.volumeClaimTemplates?.length && claims.length === 0
    ? [
        `volumeClaimTemplates: the shards' data is lost with the config servers'; give ${config.name} a template named "data" too`,
      ]
    : [];
}
