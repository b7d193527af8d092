// Which components a Cluster has, and in what order they are created, updated and deleted.
import type { ComponentSpec, ShardingSpec } from '../../api/cluster.ts';
import type { Topology } from '../../api/definitions.ts';
import type { Cluster, Component } from '../../api/kinds.ts';
import { ANNOTATION } from '../../api/labels.ts';
import { type Checked, choices, invalid, valid } from '../../api/problems.ts';
import { type Catalogue, clusterDefinitionOf, whyMissing } from '../definitions/catalogue.ts';
import { stagesOf } from '../definitions/check.ts';

export interface Entry<Spec> {
  readonly spec: Spec;
  /** What picks its definition. */
  readonly reference: string;
  /** Where its problems are reported. */
  readonly field: string;
}

/** A Cluster keeps the ClusterDefinition that it started with, whatever is installed or removed under the same plain name. */
export function definitionNameOf(
  { spec: { clusterDef } }: Cluster,
  catalogue: Catalogue,
  components: readonly Component[],
): string | undefined {
  const kept = components[0]?.metadata.annotations?.[ANNOTATION.clusterDefinition];
  return clusterDef && (kept ?? clusterDefinitionOf(catalogue, clusterDef)?.metadata.name ?? clusterDef);
}

/** A Cluster keeps the topology that it started with: another has other components, and would drop some of these. */
export function topologyOf(
  cluster: Cluster,
  catalogue: Catalogue,
  components: readonly Component[] = [],
): Checked<Topology | undefined> {
  const { spec } = cluster;
  const definitionName = definitionNameOf(cluster, catalogue, components);
  if (!definitionName)
    return spec.topology ? invalid('spec.topology: needs a clusterDef to be looked up in') : valid(undefined);
  const definition = catalogue.clusterDefinitions.get(definitionName);
  if (!definition) return invalid(`spec.clusterDef: ${whyMissing(catalogue, 'ClusterDefinition', definitionName)}`);
  const { topologies = [] } = definition.spec;
  const present = components[0]?.metadata.annotations?.[ANNOTATION.topology];
  const wanted = spec.topology || present;
  if (present && wanted !== present) return invalid(`spec.topology: cannot be changed from "${present}"`);
  const topology = topologies.find(({ name, default: isDefault }) => (wanted ? name === wanted : isDefault));
  if (topology) return valid(topology);
  return invalid(
    `spec.topology: ${spec.clusterDef} has no ${wanted ? `topology "${wanted}"` : 'default'}; ${choices(topologies.map(({ name }) => name))}`,
  );
}

function slotOf(topology: Topology | undefined, component: string) {
  const slots = topology?.components ?? [];
  return (
    slots.find(({ name }) => name === component) ??
    slots.find(({ name, template }) => template && component.startsWith(name))
  );
}

export function entriesOf(
  { spec: { componentSpecs = [], shardings: shardingSpecs = [] } }: Cluster,
  topology: Topology | undefined,
): Checked<{ components: Entry<ComponentSpec>[]; shardings: Entry<ShardingSpec>[] }> {
  const problems: string[] = [];
  const { components: slots = [], shardings: shardingSlots = [] } = topology ?? {};
  const notInTopology = (field: string, what: string, name: string, offered: readonly { name: string }[]) =>
    problems.push(
      `${field}.name: the topology "${topology?.name}" has no ${what} "${name}"; ${choices(offered.map((slot) => slot.name))}`,
    );

  const written = componentSpecs.map((spec, index) => {
    const field = `spec.componentSpecs[${index}]`;
    const slot = slotOf(topology, spec.name);
    if (topology && !slot) notInTopology(field, 'component', spec.name, slots);
    else if (!slot && !spec.componentDef) problems.push(`${field}.componentDef: is required without a clusterDef`);
    const clash = shardingSpecs.find(({ name }) => spec.name === name || spec.name.startsWith(`${name}-`));
    if (clash)
      problems.push(
        `${field}.name: "${spec.name}" could be taken for the sharding "${clash.name}" or one of its shards`,
      );
    return { spec, field, reference: spec.componentDef || (slot?.compDef ?? '') };
  });
  const implied = slots
    .filter(({ name, template }) => !template && !componentSpecs.some((spec) => spec.name === name))
    .map(({ name, compDef }) => ({
      spec: { name, replicas: 1 },
      field: `spec.componentSpecs[${name}]`,
      reference: compDef,
    }));

  const shardings = shardingSpecs.map((spec, index) => {
    const field = `spec.shardings[${index}]`;
    const slot = shardingSlots.find(({ name }) => name === spec.name);
    if (topology && !slot) notInTopology(field, 'sharding', spec.name, shardingSlots);
    else if (!slot && !spec.shardingDef && !spec.template.componentDef)
      problems.push(`${field}.shardingDef: is required without a clusterDef or a template.componentDef`);
    return { spec, field, reference: spec.shardingDef || (slot?.shardingDef ?? '') };
  });
  for (const { name } of shardingSlots) {
    if (!shardingSpecs.some((spec) => spec.name === name))
      problems.push(`spec.shardings: the topology "${topology?.name}" needs a sharding named "${name}"`);
  }
  if (written.length + implied.length + shardings.length === 0)
    problems.push('spec.componentSpecs: list at least one component');
  return problems.length > 0 ? invalid(...problems) : valid({ components: [...written, ...implied], shardings });
}

/** The names among `components` that come in an earlier stage than `component`. One that is in no stage waits for none. */
export function predecessors(
  topology: Topology | undefined,
  order: 'provision' | 'update' | 'terminate',
  component: string,
  components: readonly string[],
): string[] {
  const stages = stagesOf(topology?.orders?.[order]);
  const stageOf = (name: string) => stages.findIndex((stage) => stage.includes(slotOf(topology, name)?.name ?? name));
  return components.filter((other) => stageOf(other) >= 0 && stageOf(other) < stageOf(component));
}
