// Turns a Cluster into the Components and Services that it stands for, or into problems that name their fields. Pure.
import { clusterSchema } from '../../api/cluster.ts';
import type { Service } from '../../api/core.ts';
import type { Topology } from '../../api/definitions.ts';
import type { Cluster } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { check, type Checked, invalid, valid } from '../../api/problems.ts';
import { backupProblems } from '../backup/cluster-terms.ts';
import type { Resolved } from '../component/resolve.ts';
import type { Catalogue } from '../definitions/catalogue.ts';
import { disagreements } from '../tls/wanted.ts';
import { type Existing, resolveEntry } from './entry.ts';
import { fitProblems } from './fit.ts';
import { withLentAccounts } from './lent-accounts.ts';
import { clusterServicesOf } from './services.ts';
import { type ResolvedSharding, resolveSharding } from './sharding.ts';
import { entriesOf, topologyOf } from './topology.ts';

export type { Existing };

export interface ResolvedCluster {
  readonly cluster: Cluster;
  readonly topology?: Topology;
  /** Those that are not shards. */
  readonly components: readonly Resolved[];
  readonly shardings: readonly ResolvedSharding[];
  readonly services: readonly Service[];
}

const REFUSED_ANNOTATIONS = ['apps.kubeblocks.io/pvc-name-prefix', 'kubeblocks.io/restore-from-backup'];

export function resolveCluster(
  cluster: Cluster,
  catalogue: Catalogue,
  existing: Existing = { components: [], claims: [] },
): Checked<ResolvedCluster> {
  const parsed = check(clusterSchema, { ...cluster, status: undefined });
  if (!parsed.ok) return parsed;
  const topology = topologyOf(cluster, catalogue, existing.components);
  if (!topology.ok) return topology;
  const entries = entriesOf(cluster, topology.value);
  if (!entries.ok) return entries;

  const problems = REFUSED_ANNOTATIONS.filter((key) => cluster.metadata.annotations?.[key]).map(
    (key) => `metadata.annotations: ${key} is not supported; remove it`,
  );
  const collect = <T>(field: string, result: Checked<T>): T[] => {
    if (!result.ok) problems.push(...result.problems.map((problem) => `${field}.${problem}`));
    return result.ok ? [result.value] : [];
  };
  const setting = { cluster, catalogue, existing, topology: topology.value?.name };
  const alone = entries.value.components.flatMap(({ spec, reference, field }) => {
    const before = existing.components.find(({ metadata }) => metadata.labels?.[LABEL.component] === spec.name);
    const resolved = resolveEntry(setting, spec, reference, before);
    const needsSharding = resolved.ok && resolved.value.engine.shard;
    return collect(
      field,
      needsSharding
        ? invalid(`componentDef: ${resolved.value.spec.compDef} runs only as the template of a sharding`)
        : resolved,
    );
  });
  const components = alone.flatMap((one) => {
    const { field = '' } = entries.value.components.find(({ spec }) => spec.name === one.shortName) ?? {};
    return collect(field, withLentAccounts(one, alone, existing));
  });
  const shardings = entries.value.shardings.flatMap(({ spec, reference, field }) =>
    collect(field, resolveSharding(setting, spec, reference, components)),
  );
  const pods = components.flatMap(({ instances }) => instances.map(({ name }) => name)).toSorted();
  const twin = pods.find((name, index) => name === pods[index + 1]);
  if (twin)
    problems.push(
      `spec.componentSpecs: two components would each have a pod named ${twin}; rename one, or its instance template`,
    );
  problems.push(...disagreements([...components, ...shardings.map(({ sample }) => sample)]));
  if (problems.length > 0) return invalid(...problems);
  const misfits = components.flatMap((one, index) =>
    fitProblems(one, components, existing.components).map(
      (problem) => `${entries.value.components[index]?.field}.${problem}`,
    ),
  );
  if (misfits.length > 0) return invalid(...misfits);

  const selectable = new Map([
    ...components.map((one) => [one.shortName, one] as const),
    ...shardings.map(({ name, sample }) => [name, sample] as const),
  ]);
  const unbacked = backupProblems(cluster, selectable);
  if (unbacked.length > 0) return invalid(...unbacked);
  const services = clusterServicesOf(cluster, selectable);
  return services.ok
    ? valid({ cluster, topology: topology.value, components, shardings, services: services.value })
    : services;
}
